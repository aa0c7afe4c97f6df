package gather

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/witness/quorum"
)

// checkTimeout is how long a witness that hangs can hold up a step of Check.
const checkTimeout = 5 * time.Second

// ErrRolledBack reports a history of this log that its storage does not have.
// To sign anything more could fork the log.
var ErrRolledBack = errors.New("the log may have been rolled back")

type alarm struct {
	error
	vkey     string // of the witness that raised it, if one did
	grounds  grounds
	evidence []byte // the signed checkpoint; nil for a refusal
}

// grounds are what an alarm rests on, weakest first.
type grounds int

const (
	refused  grounds = iota // a witness's unsigned answer
	cosigned                // a checkpoint with that witness's signature, but not the log's
	proven                  // a checkpoint with the log's own signature
)

func (a *alarm) Unwrap() error { return a.error }

func (a *alarm) Hint() string {
	const restore = "if its data is an old copy, put the newest back or start a new log with new keys"
	if a.grounds == proven {
		return restore + "; the log's own key signed what it lacks, so removing a witness will not help"
	}
	return restore + "; if the witness is at fault, remove it from the trust file"
}

// standsUnder reports whether the alarm holds under a policy.
func (a *alarm) standsUnder(p *quorum.Policy) bool {
	return a.grounds == proven || slices.ContainsFunc(p.Witnesses, func(w *quorum.Witness) bool { return w.VKey == a.vkey })
}

// Alarm returns an [ErrRolledBack] once the log has turned out to lack a history
// that others have seen. Nothing is gathered after that, and the log should sign
// nothing. It takes no lock.
//
// A checkpoint with the log's own signature is proof: it is saved, and that alarm
// never ends. Any other could be a faulty witness's, so it ends when that witness
// leaves the policy. If nothing signs it, it also ends with the process; the next
// [Gatherer.Check] asks again.
func (g *Gatherer) Alarm() error {
	if a := g.alarm.Load(); a != nil {
		return a
	}
	return nil
}

// raise keeps the best-founded alarm of each witness; w may be nil. It needs g.mu.
func (g *Gatherer) raise(w *quorum.Witness, a alarm) {
	if w != nil {
		a.error, a.vkey = fmt.Errorf("witness %s: %w", text.Quote(w.Name), a.error), w.VKey
	}
	known := slices.ContainsFunc(g.alarms, func(old *alarm) bool { return old.vkey == a.vkey && old.grounds >= a.grounds })
	if known || !a.standsUnder(g.policy) {
		return
	}
	g.cfg.Logger.Error("refusing to sign", "err", a.error)
	if a.evidence != nil {
		g.unsaved = urgent
	}
	alarms := append(slices.DeleteFunc(g.alarms, func(old *alarm) bool { return old.vkey == a.vkey }), &a)
	slices.SortStableFunc(alarms, func(a, b *alarm) int { return cmp.Compare(b.grounds, a.grounds) })
	g.setAlarms(alarms)
}

func (g *Gatherer) setAlarms(alarms []*alarm) {
	if g.alarms = alarms; len(alarms) > 0 {
		g.alarm.Store(alarms[0])
	} else {
		g.alarm.Store(nil)
	}
	g.notify()
}

func (g *Gatherer) checkSize(seen uint64) error {
	if size := g.cfg.Log.Tree().Size; seen > size {
		return fmt.Errorf("%w: it was cosigned at size %d, and has only %d entries", ErrRolledBack, seen, size)
	}
	return nil
}

// checkOurs returns nil if cp is a state that the log has been in.
func (g *Gatherer) checkOurs(cp tile.Checkpoint) error {
	if origin := g.cfg.Log.Tree().Origin; cp.Origin != origin {
		return fmt.Errorf("the checkpoint is of %s, and this log is %s", text.Quote(cp.Origin), text.Quote(origin))
	}
	if err := g.checkSize(cp.Size); err != nil {
		return err
	}
	root, err := g.cfg.Log.RootAt(cp.Size)
	if err == nil && root != cp.Root {
		return fmt.Errorf("%w: it was cosigned with another root at size %d", ErrRolledBack, cp.Size)
	}
	return err
}

// Check asks every online witness what it has seen, and returns [Gatherer.Alarm].
// A witness that cannot be reached is no error: it is asked once it answers.
// Call Check before Start, and before the log signs anything.
func (g *Gatherer) Check(ctx context.Context) error {
	g.mu.Lock()
	members, saved := g.members, g.held.newest(func(*holding) bool { return true })
	g.mu.Unlock()

	// Both steps must end before ctx does, or a witness that hangs would fail the check.
	step := checkTimeout
	if deadline, ok := ctx.Deadline(); ok {
		step = min(step, time.Until(deadline)/5*2)
	}

	// First, all that can be learned without a new signature.
	members = each(ctx, step, members, func(ctx context.Context, m *member) bool { return g.ask(ctx, m, saved) })
	if len(members) > 0 && ctx.Err() == nil {
		cp, err := g.sign()
		if err != nil {
			return err
		}
		each(ctx, step, members, func(ctx context.Context, m *member) bool { return g.submit(ctx, m, cp) != nil })
	}
	if err := g.Alarm(); err != nil {
		return err
	}
	return ctx.Err()
}

// each calls fn for all members at once, and returns those for which it is false.
func each(ctx context.Context, timeout time.Duration, members []*member, fn func(context.Context, *member) bool) (rest []*member) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var wg sync.WaitGroup
	done := make([]bool, len(members))
	for i, m := range members {
		wg.Go(func() { done[i] = fn(ctx, m) })
	}
	wg.Wait()
	for i, m := range members {
		if !done[i] {
			rest = append(rest, m)
		}
	}
	return rest
}

// ask returns false if only the log's current checkpoint can show where m is.
func (g *Gatherer) ask(ctx context.Context, m *member, saved *holding) bool {
	seen, published, err := g.look(ctx, m)
	if _, unreachable := errors.AsType[*url.Error](err); unreachable || published && err != nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.report(m, err)
		return true
	}
	if saved == nil {
		return published
	}

	// What a witness publishes may lag, but its answer to a submission does not.
	err = g.submit(ctx, m, saved.base)
	g.mu.Lock()
	defer g.mu.Unlock()
	return !errors.Is(err, errPassed) || published && seen.Size == m.size
}
