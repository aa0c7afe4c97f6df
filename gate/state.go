package gate

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
)

// The side state, by the first byte of its keys.
const (
	prefixCosigned    = 'c' // the witnesses' latest checkpoints
	prefixDisclosure  = 'd' // index → sealed action
	prefixIdempotency = 'i' // the run's end, the run, blinded key → index, blinded request
	prefixDataKey     = 'k' // a check value of the data key
	prefixSnapshot    = 'l' // the ledger, as of some index
	prefixPolicy      = 'p' // digest → text
	prefixSession     = 's' // blinded agent and session → run
	prefixToken       = 't' // hash → credential
)

// stateKey joins a prefix and numbers, so that keys sort as the numbers do.
func stateKey(prefix byte, numbers ...uint64) []byte {
	key := append(make([]byte, 0, 64), prefix)
	for _, n := range numbers {
		key = binary.BigEndian.AppendUint64(key, n)
	}
	return key
}

func hashKey(prefix byte, h receipt.Hash) []byte { return append(stateKey(prefix), h[:]...) }

// A signed is a receipt that is ready for the log.
type signed struct {
	*receipt.Receipt
	entry []byte
	leaf  receipt.Hash
}

func (g *Gate) sign(r *receipt.Receipt) (signed, error) {
	r.Origin = g.cfg.Origin
	entry, err := g.signer.Sign(r)
	return signed{r, entry, tile.LeafHash(entry)}, err
}

// stage appends s, if the ledger accepts it. The ledger cannot take it back, so
// once stage has succeeded the update must too.
func (g *Gate) stage(tx *log.Tx, s signed) (index uint64, err error) {
	if err := g.ledger.Apply(s.Receipt, s.leaf); err != nil {
		return 0, err
	}
	if index, err = tx.Append(s.entry); err != nil {
		panic(err) // a receipt is far below the log's limit; a panic stops the log
	}
	return index, nil
}

// record signs r on the sequencer, and stages it.
func (g *Gate) record(tx *log.Tx, r *receipt.Receipt) (index uint64, err error) {
	s, err := g.sign(r)
	if err != nil {
		return 0, err
	}
	return g.stage(tx, s)
}

// update runs fn in log order with g.mu held, and returns once all that it
// staged or saw is on disk.
func (g *Gate) update(ctx context.Context, fn func(tx *log.Tx, now receipt.Time) error) ([]*tile.Proof, error) {
	if err := g.alarm(); err != nil {
		return nil, err
	}
	commit, err := g.log.Update(ctx, func(tx *log.Tx) error {
		g.mu.Lock()
		defer g.mu.Unlock()
		now := g.clock.now()
		if err := fn(tx, now); err != nil {
			return err
		}
		g.snapshot(tx)
		g.tidy(tx, now)
		return nil
	})
	if v, ok := errors.AsType[*ledger.Violation](err); ok {
		if v.Rule == ledger.RuleRunLive {
			return nil, errRunEnded
		}
		return nil, ErrConflict.with("%s", v.Detail)
	} else if err != nil {
		return nil, err
	}
	return commit.Proofs, nil
}

// view is update for a fn that only reads.
func (g *Gate) view(ctx context.Context, fn func(now receipt.Time) error) error {
	_, err := g.log.Update(ctx, func(*log.Tx) error {
		g.mu.Lock()
		defer g.mu.Unlock()
		return fn(g.clock.now())
	})
	return err
}

func logged(proof *tile.Proof) api.Logged {
	return api.Logged{Index: proof.Index, Proof: string(proof.Bytes())}
}

// prove returns the proof of a durable entry under the latest checkpoint.
func (g *Gate) prove(index uint64) (*tile.Proof, error) {
	head, err := g.log.Checkpoint()
	if err != nil {
		return nil, err
	}
	return g.log.Prove(index, head)
}

// snapshot saves the ledger now and then, so that a start need only replay the
// entries since. The larger the ledger, the rarer its snapshots: they add at
// most bytesPerEntry to each entry.
func (g *Gate) snapshot(tx *log.Tx) {
	const minInterval, bytesPerEntry = 16384, 128
	if g.ledger.Size < g.nextSnapshot {
		return
	}
	snapshot, err := g.ledger.Snapshot()
	if err != nil {
		panic(err) // numbers, strings and maps always encode
	}
	tx.Set(stateKey(prefixSnapshot), snapshot)
	g.nextSnapshot = g.ledger.Size + uint64(max(minInterval, len(snapshot)/bytesPerEntry))
}

// tidy drops side state that nothing can use any more.
func (g *Gate) tidy(tx *log.Tx, now receipt.Time) {
	if now < g.nextTidy {
		return
	}
	g.nextTidy = now.Add(10 * time.Minute)
	// Only the log's time is sure to survive a restart.
	past := g.ledger.Now
	tx.DeleteRange(stateKey(prefixIdempotency), stateKey(prefixIdempotency, uint64(past)))
	for hash, c := range g.credentials {
		if c.spent(g.ledger, past) {
			tx.Delete(hashKey(prefixToken, hash))
			delete(g.credentials, hash)
		}
	}
	maps.DeleteFunc(g.answered, func(index uint64, _ chan struct{}) bool { return g.ledger.Request(index, past) == nil })
}

// load rebuilds the gate's memory: the ledger from its snapshot and the
// entries after it, then the policy and the credentials.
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

	rules, err := loadRules(g.log.Get, g.ledger.Policy)
	if err != nil {
		return err
	}
	g.rules.Store(rules)
	return g.loadCredentials()
}
