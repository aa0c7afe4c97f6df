package gather

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/witness/client"
	"github.com/gatelog/gatelog/witness/quorum"
)

// checkTimeout is how long a witness that hangs can hold up a step of Check.
const checkTimeout = 5 * time.Second

// ErrRolledBack reports a history of this log that its storage does not have.
// To sign anything more could fork the log.
var ErrRolledBack = errors.New("the log may have been rolled back")

type alarm struct {
	error
	vkey string // of the witness that raised it; empty if Config.Saved did
}

func (a *alarm) Unwrap() error { return a.error }

func (a *alarm) Hint() string {
	const restore = "put back the log's latest data, or start a new log under a new key"
	if a.vkey == "" {
		return restore
	}
	return restore + "; only if that witness is at fault, remove it from the trust file"
}

// Alarm returns an [ErrRolledBack] once a witness has turned out to be ahead of
// the log or on another root. Nothing is gathered after that, and the log should
// sign nothing. It takes no lock.
//
// A refusal is not signed, so a faulty witness can raise the alarm falsely. It
// therefore lasts until that witness leaves the policy or the process ends; the
// next [Gatherer.Check] asks again.
func (g *Gatherer) Alarm() error {
	if a := g.alarm.Load(); a != nil {
		return a
	}
	return nil
}

// raise needs g.mu.
func (g *Gatherer) raise(w *quorum.Witness, err error) {
	if slices.ContainsFunc(g.alarms, func(a *alarm) bool { return a.vkey == w.VKey }) {
		return
	}
	g.cfg.Logger.Error("refusing to sign", "witness", w.Name, "err", err)
	g.setAlarms(append(g.alarms, &alarm{fmt.Errorf("witness %s: %w", text.Quote(w.Name), err), w.VKey}))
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
	seen, err := client.Latest(ctx, g.cfg.HTTP, m.URL, g.cfg.Log.Tree().Origin)
	published := false
	if err == nil {
		cosignature, _ := m.Cosignature(seen.Note)
		if published = cosignature != nil; published {
			err = g.checkOurs(seen.Checkpoint)
		}
	}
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
