package verify

import (
	"fmt"
	"strings"
	"time"

	"github.com/gatelog/gatelog/receipt"
)

const (
	policyUnchecked  = "the policy: it was not evaluated again"
	plannerUnchecked = "the planner and model: they are the agent's claim"
)

// Unchecked lists what the evidence does not show, though a reader might think so.
func (e *Evidence) Unchecked() []string {
	var limits []string
	if d := e.Decision; d != nil {
		if e.Action == nil {
			limits = append(limits, "the action: no action file was given, so only its hash is known; it may have been erased")
		}
		limits = append(limits, policyUnchecked, plannerUnchecked)
		if d.Effect == receipt.Allow {
			limits = append(limits, "that the run was not revoked, locked, frozen, over budget or hiding taint, and that any grant was in force: that takes an audit of the whole log")
			limits = append(limits, "whether the action ran: only an outcome says that")
		}
	}
	if e.Action != nil {
		if withheld := e.Action.Withheld(); len(withheld) > 0 {
			limits = append(limits, "the withheld fields: "+strings.Join(withheld, ", "))
		}
	}
	limits = append(limits, claimsOf(e.Receipt).unchecked()...)
	if e.Warrant() != nil {
		limits = append(limits, "that the approvals were used only once: that takes an audit of the whole log",
			"that the request needed no more approvals than these: that is the gate's claim, until an audit")
	}
	if e.Checkpoint.Time.IsZero() {
		limits = append(limits, "the time: it is the gate's claim")
	} else {
		limits = append(limits, fmt.Sprintf("the time: it is the gate's claim; witnesses show only that the receipt existed by %s",
			e.Checkpoint.lastCosigned().UTC().Format(time.RFC3339)))
	}
	return append(limits, e.Checkpoint.Unchecked()...)
}

// Notes lists what is odd about the evidence, though it breaks no rule.
func (e *Evidence) Notes() []string {
	if e.Checkpoint.postdated(e.Time) {
		return []string{e.Checkpoint.postdatedNote(e.Index, e.Time)}
	}
	return nil
}

// postdated reports whether a receipt under c claims a time well after
// witnesses saw it, which ordinary drift between clocks would not explain.
func (c *Checkpoint) postdated(t receipt.Time) bool {
	const drift = 5 * time.Minute
	return len(c.Cosignatures) > 0 && t.Std().Sub(c.lastCosigned()) > drift
}

func (c *Checkpoint) postdatedNote(index uint64, t receipt.Time) string {
	return fmt.Sprintf("entry %d is dated %v, but witnesses had cosigned it by %v: a clock is wrong, or the time is false",
		index, t, receipt.TimeOf(c.lastCosigned()))
}

// lastCosigned returns the time by which all the cosigners had seen the checkpoint.
func (c *Checkpoint) lastCosigned() (last time.Time) {
	for _, cosignature := range c.Cosignatures {
		if cosignature.Time.After(last) {
			last = cosignature.Time
		}
	}
	return last
}

// Unchecked lists what the checkpoint does not show.
func (c *Checkpoint) Unchecked() []string {
	if c.Time.IsZero() {
		return []string{"that the operator shows everyone the same log: the trust file needs no witness"}
	}
	return nil
}
