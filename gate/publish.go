package gate

import (
	"bytes"
	"cmp"

	"github.com/gatelog/gatelog/log/publish"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/verify"
)

// Publisher returns what copies the log to [Config.Published], at the paths at which the gate
// serves it, or nil without one. It reads only what is on disk, and no decision waits for it.
func (g *Gate) Publisher(entries, policies bool) *publish.Publisher {
	if g.cfg.Published == nil {
		return nil
	}
	p := &publish.Publisher{Log: g.log, Target: g.cfg.Published, Heads: g.heads, Examine: g.witnesses.Examine, Entries: entries, Logger: g.cfg.Logger}
	if policies {
		p.Files = g.policyFiles
	}
	return p
}

func (g *Gate) heads() ([]publish.Head, error) {
	// What is published is kept for good, so nothing is while the log is in doubt.
	if err := cmp.Or(g.Quarantine(), g.alarm()); err != nil {
		return nil, err
	}
	cosigned, ok := g.witnesses.Latest()
	newest, err := g.Checkpoint()
	heads := []publish.Head{{Path: tile.CheckpointPath, Signed: newest}}
	if ok {
		heads = append(heads, publish.Head{Path: verify.CosignedPath, Signed: cosigned})
	}
	return heads, err
}

func (g *Gate) policyFiles() (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, g.log.Scan(stateKey(prefixPolicy), stateKey(prefixPolicy+1), func(key, text []byte) error {
		files[verify.PolicyPath(receipt.Hash(key[1:]))] = bytes.Clone(text)
		return nil
	})
}
