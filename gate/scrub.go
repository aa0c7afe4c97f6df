package gate

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/receipt/ledger"
)

// DefaultScrubInterval is the default of [Config.ScrubInterval].
const DefaultScrubInterval = 6 * time.Hour

// A checker makes one pass over the log and the state.
type checker struct {
	*Gate
	// rest is called between steps, when no scan holds the store.
	rest func(context.Context) error
	// found is told of each damaged record of the side state, or with a nil key of
	// a part that cannot be read. It returns nil to go on.
	found func(key []byte, damage error) error

	ledger   *ledger.Ledger // replayed from the entries
	verified uint64         // how many entries have passed
}

// scrub checks all that is stored, soon after the start and then periodically,
// until it finds damage or the gate stops.
func (g *Gate) scrub() {
	const firstWait, restFactor = 5 * time.Second, 9 // a tenth of one core
	interval := cmp.Or(g.cfg.ScrubInterval, DefaultScrubInterval)
	for wait := min(firstWait, interval); g.sleep(wait) == nil; wait = interval {
		working := time.Now()
		c := &checker{Gate: g, found: func(_ []byte, damage error) error { return damage }}
		c.rest = func(context.Context) error {
			defer func() { working = time.Now() }()
			return g.sleep(restFactor * time.Since(working))
		}
		err := c.pass(context.Background())
		if !errors.Is(g.notice(err), log.ErrCorrupt) && err != nil && g.log.Err() == nil {
			g.cfg.Logger.Warn("the scrub did not finish, and will start again", "in", interval, "cause", err)
		}
	}
}

func (c *checker) pass(ctx context.Context) error {
	// Only on the sequencer is the ledger that of a known, durable size.
	var copies []ledgerCopy
	if _, err := c.log.Update(ctx, func(*log.Tx) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		running, err := copyOf("the ledger in memory", c.Gate.ledger)
		copies = append(copies, running)
		return err
	}); err != nil {
		return err
	}
	stored, err := c.storedLedger()
	if err != nil {
		return err
	}
	// A snapshot of a later commit is left to the next pass.
	size := copies[0].size
	if err := c.replay(ctx, size, append(copies, stored...)); err != nil {
		return err
	}
	return c.checkState(ctx)
}

// sleep fails if the gate stops or finds damage first.
func (g *Gate) sleep(d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-g.Done():
	case <-g.log.Quarantined():
	}
	return cmp.Or(g.log.Err(), g.log.Damage())
}
