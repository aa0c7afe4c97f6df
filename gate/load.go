package gate

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
)

// load rebuilds the gate's memory: the ledger from its snapshot and the
// entries after it, then the side state.
func (g *Gate) load() error {
	if snapshot, err := g.log.Get(stateKey(prefixSnapshot)); err == nil {
		if g.ledger, err = ledger.Restore(snapshot); err != nil {
			return err
		}
	} else if !errors.Is(err, log.ErrNotFound) {
		return err
	}
	size := g.log.Tree().Size
	err := g.log.Entries(g.ledger.Size, size, func(index uint64, entry []byte) error {
		r, err := receipt.Parse(entry)
		if err == nil {
			err = g.ledger.Apply(&r.Receipt, tile.LeafHash(entry))
		}
		if err != nil {
			return fmt.Errorf("%w: entry %d: %w", log.ErrCorrupt, index, err)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case size == 0 || g.ledger.Size != size:
		return fmt.Errorf("%w: it has %d entries, and the gate's state covers %d", log.ErrCorrupt, size, g.ledger.Size)
	case g.ledger.Genesis.ReceiptKey != g.cfg.Keys.Receipt.Public():
		return errors.New("the receipt key is not the one that the log's genesis names")
	}
	// Under another key no session or idempotency record would be found, and nothing would say so.
	if check, err := g.log.Get(stateKey(prefixDataKey)); err != nil || !bytes.Equal(check, g.vault.checkValue()) {
		return errors.Join(errors.New("the data key is not the one that this gate was set up with"), err)
	}
	if behind := g.ledger.Now.Sub(receipt.TimeOf(g.cfg.Now())); behind > time.Minute {
		g.cfg.Logger.Warn("the clock is behind the log, so receipts go on from the log's time", "behind", behind)
	}
	g.clock = clockFrom(g.ledger.Now, g.cfg.Now)

	for index, q := range g.ledger.Requests {
		if g.ledger.Request(index, g.ledger.Now) != nil && q.Run != 0 && g.ledger.State(q, g.ledger.Now).Open() {
			agent := g.actorOf(q).Agent
			g.asked[agent] = append(g.asked[agent], index)
		}
	}
	if g.rules, err = loadRules(g.log.Get, g.ledger.Policy); err != nil {
		return err
	}
	if g.catalog, err = g.loadCatalog(g.ledger.Resources); err != nil {
		return err
	}
	return errors.Join(g.loadCredentials(), g.loadAmounts())
}
