package ledger

import (
	"slices"

	"github.com/gatelog/gatelog/receipt"
)

// A Run is the state of a live run.
type Run struct {
	Actor   receipt.Actor `cbor:"1,keyasint"`
	Expires receipt.Time  `cbor:"2,keyasint"`
	// Open has the indexes of the allows that await an outcome, in ascending order.
	Open []uint64 `cbor:"3,keyasint"`
}

// Run returns the run that was opened at index, or nil if none is live at now.
func (l *Ledger) Run(index uint64, now receipt.Time) *Run {
	if run := l.Runs[index]; run != nil && max(now, l.Now) < run.Expires {
		return run
	}
	return nil
}

// Awaits reports whether the allow at index still awaits its outcome.
func (r *Run) Awaits(index uint64) bool {
	_, ok := slices.BinarySearch(r.Open, index)
	return ok
}

func (l *Ledger) openRun(r *receipt.Receipt, now receipt.Time) error {
	if agent, ok := l.Agents[r.Actor.Agent]; !ok || agent.Owner != r.Actor.Owner {
		return violation(RuleActor, "%s has no agent %s", r.Actor.Owner, r.Actor.Agent)
	}
	if r.Run.Continues >= l.Size || l.Run(r.Run.Continues, now) != nil {
		return violation(RuleActor, "run %d has not ended, so none continues it", r.Run.Continues)
	}
	if err := checkLifetime("run", r.Run.Expires, now, MaxRunLifetime); err != nil {
		return err
	}
	run := &Run{Actor: *r.Actor, Expires: r.Run.Expires}
	run.Actor.Run = l.Size
	l.Runs[l.Size] = run
	return nil
}

// actorsRun returns the live run that actor names, if there is an actor.
func (l *Ledger) actorsRun(actor *receipt.Actor, now receipt.Time) (*Run, error) {
	if actor == nil {
		return nil, nil
	}
	run := l.Run(actor.Run, now)
	if run == nil {
		return nil, violation(RuleRunLive, "run %d has ended, or never began", actor.Run)
	}
	if run.Actor != *actor {
		return nil, violation(RuleActor, "run %d belongs to %v", actor.Run, &run.Actor)
	}
	return run, nil
}

func (l *Ledger) decide(r *receipt.Receipt, run *Run, leaf receipt.Hash, now receipt.Time) error {
	d := r.Decision
	if d.Policy != l.Policy {
		return violation(RulePolicy, "the decision names policy %v, but %v is in force", d.Policy, l.Policy)
	}
	var used *Request
	if d.Request != 0 {
		used = l.Request(d.Request, now)
		// An approval can satisfy a hold, never a deny: policy still has the last word.
		standing := l.Standing(used, run.Actor.Run, d.Tool, d.Action, now)
		if d.Reason != standing && (standing != receipt.Approved || !d.Reason.FromPolicy()) {
			return violation(RuleReason, "the decision says %s, but request %d gives %s", d.Reason, d.Request, standing)
		}
	}
	switch d.Reason {
	case receipt.ApprovalRequired:
		if err := checkLifetime("request", d.Expires, now, min(MaxRequestLifetime, run.Expires.Sub(now))); err != nil {
			return err
		}
		l.Requests[l.Size] = &Request{Leaf: leaf, Run: run.Actor.Run, Tool: d.Tool, Action: d.Action, Needs: d.Needs, Expires: d.Expires}
	case receipt.Approved:
		if err := l.consume(used, r.Warrant(), now); err != nil {
			return err
		}
	}
	if d.Effect == receipt.Allow {
		if len(run.Open) == MaxOpenAllows {
			run.Open = run.Open[1:]
		}
		run.Open = append(run.Open, l.Size)
	}
	return nil
}

func (r *Run) conclude(o *receipt.Outcome) error {
	i, ok := slices.BinarySearch(r.Open, o.Allow)
	if !ok {
		return violation(RuleOutcome, "entry %d is not an allow of run %d that awaits its outcome", o.Allow, r.Actor.Run)
	}
	r.Open = slices.Delete(r.Open, i, i+1)
	return nil
}
