package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestDemoLeavesOnlyGenuineReceipts(t *testing.T) {
	w := newWorld(t)
	w.ok("gatelog demo --out demo")
	files, err := os.ReadDir(w.path("demo/receipts"))
	check(t, err)
	var proofs []string
	for _, file := range files {
		if name := file.Name(); strings.HasSuffix(name, ".tlog-proof") {
			proofs = append(proofs, "demo/receipts/"+name)
		}
	}
	verdicts := "\n" + w.ok("gatelog-verify receipt --trust demo/trust.txt", proofs...)
	// Every file is a valid proof, or an action that was checked against one.
	if valid, actions := strings.Count(verdicts, "\nVALID "), strings.Count(verdicts, "\n  action       tool"); valid+actions != len(files) {
		t.Errorf("%d proofs and %d actions verify, of %v", valid, actions, files)
	}
	if left, err := os.ReadDir(w.dir); err != nil || len(left) != 1 {
		t.Errorf("beside its evidence the demo left %v, error %v", left, err)
	}
}
