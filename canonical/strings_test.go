package canonical_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/gatelog/gatelog/canonical"
)

func TestStrings(t *testing.T) {
	v, err := canonical.FromJSON([]byte(`["\u0061\n", {"b": [-1e30, 0.5, "c", {"d": "e"}, "f"], "g": null}, 7, "h"]`))
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"outer=a\n", "=b", "b=c", "=d", "d=e", "b=f", "=g", "outer=h"}
	for stop := 1; stop <= len(want)+1; stop++ {
		var got []string
		err := v.Strings("outer", func(member, s string) bool {
			got = append(got, member+"="+s)
			return len(got) < stop
		})
		if err != nil || !slices.Equal(got, want[:min(stop, len(want))]) {
			t.Errorf("stopping at %d: got %q, %v", stop, got, err)
		}
	}
}

func TestStringsRefusesWhatItCannotRead(t *testing.T) {
	for name, v := range map[string]canonical.Value{
		"empty":       {},
		"short":       {0x62, 'a'},
		"trailing":    {0x01, 0x61, 'a'},
		"bytes":       {0x41, 'a'},
		"tagged text": {0xc0, 0x61, 'a'},
		"number key":  {0xa1, 0x01, 0x01},
		"not UTF-8":   canonical.String("\xff"),
		"deep":        append(bytes.Repeat([]byte{0x81}, canonical.MaxDepth+1), 0x01),
	} {
		if v.Strings("", func(string, string) bool { return true }) == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
