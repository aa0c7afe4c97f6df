package ledger_test

import (
	"bytes"
	"testing"

	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
	"github.com/gatelog/gatelog/vectors/seed"
)

// FuzzApply has receipts of any shape meet a ledger, and the snapshot of the result be read back.
func FuzzApply(f *testing.F) {
	seed.Files(f, "/entries/")
	f.Fuzz(func(t *testing.T, bundle []byte) {
		entries, _ := tile.ParseBundle(bundle)
		l := new(ledger.Ledger)
		for _, entry := range entries {
			r, err := receipt.Parse(entry)
			if err != nil {
				break
			}
			before := must(l.Snapshot())
			if err := l.Apply(&r.Receipt, tile.LeafHash(entry)); err != nil && !bytes.Equal(must(l.Snapshot()), before) {
				t.Errorf("a receipt that was refused (%v) changed the ledger", err)
			}
		}
		if after := must(l.Snapshot()); !bytes.Equal(must(must(ledger.Restore(after)).Snapshot()), after) {
			t.Error("the snapshot does not read back")
		}
	})
}
