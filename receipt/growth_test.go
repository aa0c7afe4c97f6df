package receipt_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/canonical"
	"github.com/gatelog/gatelog/receipt"
)

func TestNumbersShareOneAllowance(t *testing.T) {
	for count, fits := range map[int]bool{1: true, 10: true, 11: false, receipt.MaxFields: false} {
		var members []string
		for i := range count {
			members = append(members, fmt.Sprintf(`"%d":1e1000`, i))
		}
		var args receipt.Values
		err := canonical.DecodeJSON([]byte("{"+strings.Join(members, ",")+"}"), &args)
		if !fits {
			if !strings.Contains(fmt.Sprint(err), "limit of 2 times") {
				t.Errorf("%d arguments: %v", count, err)
			}
			continue
		}
		if err != nil {
			t.Fatalf("%d arguments: %v", count, err)
		}
		action, err := receipt.NewAction("tool", "", args, args)
		if err != nil {
			t.Fatal(err)
		}
		disclosure, err := action.Disclosure()
		if err == nil {
			_, err = receipt.ParseDisclosure(disclosure)
		}
		if err != nil {
			t.Errorf("the disclosure of %d arguments: %v", count, err)
		}
	}
}
