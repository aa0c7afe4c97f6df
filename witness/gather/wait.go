package gather

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/witness/quorum"
)

// Wait returns a checkpoint that includes the entry at index and meets the
// online quorum. It starts gathering at once, and keeps trying until ctx ends;
// its error then says which witnesses failed, and why.
func (g *Gatherer) Wait(ctx context.Context, index uint64) (tile.Signed, error) {
	if size := g.cfg.Log.Tree().Size; index >= size {
		return tile.Signed{}, fmt.Errorf("a log of size %d has no entry %d", size, index)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	h, err := g.await(ctx, index+1)
	if err != nil {
		return tile.Signed{}, err
	}
	return h.signed(g.policy), nil
}

// await waits for the online quorum at a size or above. It needs g.mu.
func (g *Gatherer) await(ctx context.Context, size uint64) (*holding, error) {
	g.waiting++
	defer func() { g.waiting-- }()
	g.wanted = max(g.wanted, size)
	for first := true; ; first = false {
		if err := g.Alarm(); err != nil {
			return nil, err
		}
		if h := g.held.newest(g.online); h != nil && h.base.Size >= size {
			return h, nil
		}
		if first {
			g.advance()
			g.notify() // cuts backoffs short
		}
		if g.round == nil || !g.policy.OnlineRequired() {
			// Either the log's own signature will do, or the log may be why there is no round.
			if cp, err := g.sign(); err != nil || !g.policy.OnlineRequired() {
				return &holding{base: cp}, err
			}
		}
		if g.ctx.Err() != nil {
			return nil, ErrClosed
		}
		if ctx.Err() != nil {
			return nil, g.unmet(ctx, size)
		}
		g.sleep(ctx, nil)
	}
}

// A QuorumError reports a wait that ended before the online quorum was met. It
// matches the context's error, and each witness's.
type QuorumError struct {
	Quorum  string
	Missing []WitnessStatus // the online witnesses that held it up; each has an Err
	cause   error
}

var errNoAnswer = errors.New("no answer yet")

func (g *Gatherer) unmet(ctx context.Context, size uint64) error {
	e := &QuorumError{Quorum: g.policy.Describe(), cause: ctx.Err()}
	for _, m := range g.members {
		s := g.status(m.Witness)
		// One that has cosigned the open round is only waiting for the others.
		if m.err == nil && (!s.Time.IsZero() && s.Size >= size || !g.settled() && m.done == g.round) {
			continue
		}
		if s.Err == nil {
			s.Err = errNoAnswer
		}
		e.Missing = append(e.Missing, s)
	}
	return e
}

func (e *QuorumError) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "not cosigned in time by %s", e.Quorum)
	for _, s := range e.Missing {
		fmt.Fprintf(&b, "; witness %s: %v", s.Name, s.Err)
	}
	return b.String()
}

func (e *QuorumError) Unwrap() []error {
	errs := []error{e.cause}
	for _, s := range e.Missing {
		errs = append(errs, s.Err)
	}
	return errs
}

// Latest returns the newest checkpoint that meets the full quorum, with all its
// cosignatures. If the quorum is none, that is the log's own newest.
func (g *Gatherer) Latest() (tile.Signed, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	h := g.held.newest(g.full)
	if !g.policy.Required() && (h == nil || h.base.Size < g.cfg.Log.Tree().Size) {
		cp, err := g.sign()
		return cp, err == nil
	}
	if h == nil {
		return tile.Signed{}, false
	}
	return h.signed(g.policy), true
}

// WitnessStatus says how far one witness has got.
type WitnessStatus struct {
	Name string
	URL  string    // empty if the witness is offline
	Size uint64    // of the newest checkpoint for which its cosignature is held
	Time time.Time // in that cosignature; zero if there is none
	Err  error     // its alarm, or why the last call to it failed
}

// Status describes each witness, in the policy's order.
func (g *Gatherer) Status() []WitnessStatus {
	g.mu.Lock()
	defer g.mu.Unlock()
	all := make([]WitnessStatus, len(g.policy.Witnesses))
	for i, w := range g.policy.Witnesses {
		all[i] = g.status(w)
	}
	return all
}

func (g *Gatherer) status(w *quorum.Witness) WitnessStatus {
	s := WitnessStatus{Name: w.Name, URL: w.URL}
	if h := g.held.newest(cosignedBy(w)); h != nil {
		s.Size, s.Time = h.base.Size, h.cosignatures[w.VKey].Time
	}
	for _, m := range g.members {
		if m.VKey == w.VKey && !errors.Is(m.err, errPassed) {
			s.Err = m.err
		}
	}
	for _, a := range g.alarms {
		if a.vkey == w.VKey {
			s.Err = a.error
		}
	}
	return s
}
