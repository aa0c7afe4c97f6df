package gate

import (
	"errors"
	"fmt"

	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/receipt"
)

// A Finding is one piece of damage. It matches [log.ErrCorrupt].
type Finding struct {
	// Index is the first receipt that it affects, if it has a place in the log.
	Index *uint64 `json:"index,omitzero"`
	Cause string  `json:"cause"`
}

// FindingOf describes an error that reports damage.
func FindingOf(damage error) Finding {
	if at, ok := errors.AsType[*log.CorruptError](damage); ok {
		return Finding{&at.Index, at.Err.Error()}
	}
	if f, ok := errors.AsType[Finding](damage); ok {
		return f
	}
	return Finding{Cause: damage.Error()}
}

func (f Finding) Error() string {
	if f.Index == nil {
		return f.Cause
	}
	return fmt.Sprintf("at index %d, %s", *f.Index, f.Cause)
}

func (f Finding) Unwrap() error { return log.ErrCorrupt }

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %s", log.ErrCorrupt, fmt.Sprintf(format, args...))
}

func corruptAt(index uint64, format string, args ...any) error {
	return &log.CorruptError{Index: index, Err: corrupt(format, args...)}
}

// parseEntry reads an entry of the gate's own log, where only receipts can be.
func parseEntry(index uint64, entry []byte) (*receipt.Unverified, error) {
	r, err := receipt.Parse(entry)
	if err != nil {
		return nil, corruptAt(index, "the entry is no receipt: %v", err)
	}
	return r, nil
}

// notice returns err, having put the gate in quarantine if it reports damage.
func (g *Gate) notice(err error) error {
	if errors.Is(err, log.ErrCorrupt) {
		g.log.Quarantine(err)
	}
	return err
}

// Quarantine returns nil, or the refusal of a gate that has found damage. That
// names only the index, since anyone may ask.
func (g *Gate) Quarantine() error {
	damage := g.log.Damage()
	if damage == nil {
		return nil
	}
	// Before anyone is told, so that no restart can take the refusal back.
	_ = g.keepQuarantine() // it has logged its failure, and Close returns it
	what := "its state is damaged"
	if index := FindingOf(damage).Index; index != nil {
		what = fmt.Sprintf("its data is damaged at index %d", *index)
	}
	return ErrUnavailable.with("the gate is in quarantine and allows nothing: %s", what).
		hint(`the gate's operator must stop it and run "gatelog fsck"`)
}

// keepQuarantine logs the damage, if there is any, and has it recorded for the next start.
func (g *Gate) keepQuarantine() error {
	damage, q := g.log.Damage(), &g.quarantine
	q.Lock()
	defer q.Unlock()
	if damage == nil || q.kept {
		return nil
	}
	var err error
	if g.cfg.Damaged != nil && g.cfg.Damage == nil {
		err = g.cfg.Damaged(FindingOf(damage))
	}
	if !q.logged {
		g.cfg.Logger.Error(`the gate is in quarantine: stop it and run "gatelog fsck"`, "cause", damage)
		if err != nil {
			g.cfg.Logger.Error("the quarantine may not outlive a restart", "cause", err)
		}
	}
	q.logged, q.kept = true, err == nil
	return err
}

// watchDamage records a quarantine that no caller has yet run into.
func (g *Gate) watchDamage() {
	select {
	case <-g.log.Quarantined():
		_ = g.keepQuarantine() // as in Quarantine
	case <-g.Done():
	}
}
