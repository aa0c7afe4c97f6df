package index

import (
	"bytes"
	"testing"

	"github.com/gatelog/gatelog/canonical"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/vectors/seed"
)

func FuzzSkim(f *testing.F) {
	seed.Entries(f)
	f.Fuzz(func(t *testing.T, entry []byte) {
		skimmed := new(skimmer).skim(entry)
		parsed, err := receipt.Parse(entry)
		if skimmed != nil && err == nil && !bytes.Equal(must(canonical.Marshal(skimmed)), must(canonical.Marshal(&parsed.Receipt))) {
			t.Errorf("skimmed %+v, parsed %+v", skimmed, parsed.Receipt)
		}
	})
}
