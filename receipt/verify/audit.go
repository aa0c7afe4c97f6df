package verify

import (
	"fmt"
	"slices"

	"github.com/gatelog/gatelog/receipt"
)

// An Audit is what a log that passed every check holds.
type Audit struct {
	// Checkpoint is where the audit ends.
	Checkpoint *Checkpoint
	// Newer counts the entries beyond it, which no quorum has cosigned yet.
	Newer uint64
	// Since is the earlier checkpoint that the log extends, or nil.
	Since *Checkpoint
	// TreeOnly says that no receipt was read, so the rest is empty.
	TreeOnly bool

	Genesis *receipt.Genesis
	// First and Last are the least and the greatest time in any receipt.
	First, Last receipt.Time
	Counts      Counts
	Required    []Required
	// Policies are all that have been in force, in order.
	Policies []Policy

	lastIndex uint64 // of the receipt whose time is Last
}

// Counts tally the receipts of a log.
type Counts struct {
	Runs      uint64 `json:"runs"`
	Allows    uint64 `json:"allows"`
	Approved  uint64 `json:"approved_allows"`
	Denials   uint64 `json:"denials"`
	Holds     uint64 `json:"holds"`
	Approvals uint64 `json:"approvals"` // rejections too
	Outcomes  uint64 `json:"outcomes"`
	Changes   uint64 `json:"changes_of_authority"`
	// Disclosed counts the decisions whose action was checked, and Withheld
	// those among them that lack a field.
	Disclosed uint64 `json:"disclosed"`
	Withheld  uint64 `json:"disclosed_in_part"`
}

// Decisions counts the allows, denials and holds.
func (c Counts) Decisions() uint64 { return c.Allows + c.Denials + c.Holds }

// A Policy is one that a log put in force.
type Policy struct {
	Digest receipt.Hash `json:"digest"`
	// Text says that the log came with the policy's text, and that it matches.
	Text bool `json:"text_checked"`
}

func newAudit(cp *Checkpoint, newer uint64, opts LogOptions) *Audit {
	a := &Audit{Checkpoint: cp, Newer: newer, TreeOnly: opts.TreeOnly}
	for _, r := range opts.RequireApproval {
		a.Required = append(a.Required, Required{Requirement: r})
	}
	return a
}

func (a *Audit) count(e *entry) {
	if a.First == 0 || e.Time < a.First {
		a.First = e.Time
	}
	if e.Time > a.Last {
		a.Last, a.lastIndex = e.Time, e.Index
	}
	if digest := policySetBy(e.Receipt); digest != nil {
		if p := (Policy{*digest, e.policyText}); !slices.Contains(a.Policies, p) {
			a.Policies = append(a.Policies, p)
		}
	}
	switch c := &a.Counts; {
	case e.Decision != nil:
		c.countDecision(e)
	case e.Genesis != nil:
		a.Genesis = e.Genesis
	case e.Run != nil:
		c.Runs++
	case e.Approval != nil:
		c.Approvals++
	case e.Outcome != nil:
		c.Outcomes++
	case e.Enactment != nil:
		c.Changes++
	}
}

func (c *Counts) countDecision(e *entry) {
	switch e.Decision.Effect {
	case receipt.Allow:
		c.Allows++
	case receipt.Deny:
		c.Denials++
	case receipt.Hold:
		c.Holds++
	}
	if e.Decision.Reason == receipt.Approved {
		c.Approved++
	}
	if e.tool != "" {
		c.Disclosed++
	}
	if e.withheld {
		c.Withheld++
	}
}

// Extent says how far the log is known to be complete.
func (a *Audit) Extent() string {
	cp := a.Checkpoint
	if cp.Time.IsZero() {
		return fmt.Sprintf("up to size %d, on the operator's word: no witness vouches for its end", cp.Size)
	}
	return fmt.Sprintf("up to size %d, the most that the quorum had seen at %v", cp.Size, receipt.TimeOf(cp.Time))
}

// Notes lists what a reader should know, though it breaks no rule.
func (a *Audit) Notes() []string {
	var notes []string
	if a.Newer > 0 {
		notes = append(notes, fmt.Sprintf("newer entries were left out, as no quorum has cosigned them yet: %d", a.Newer))
	}
	if a.Checkpoint.postdated(a.Last) {
		notes = append(notes, a.Checkpoint.postdatedNote(a.lastIndex, a.Last))
	}
	for _, r := range a.Required {
		if r.Allows == 0 {
			notes = append(notes, fmt.Sprintf("no tool named %s was ever allowed, so its rule applied to nothing", receipt.ShowName(r.Tool)))
		}
	}
	return notes
}

// Unchecked lists what the audit does not show, though a reader might think so.
func (a *Audit) Unchecked() []string {
	limits := []string{fmt.Sprintf("any entry from index %d on: the log may have grown since this checkpoint", a.Checkpoint.Size)}
	if a.Since == nil {
		limits = append(limits, "that the log still has all that it had before: no earlier checkpoint was given")
	}
	limits = append(limits, a.Checkpoint.Unchecked()...)
	if a.TreeOnly {
		return append(limits, "what the entries say: only the tree was checked")
	}
	c := a.Counts
	if missing := c.Decisions() - c.Disclosed; missing > 0 {
		limits = append(limits, fmt.Sprintf("the actions of %d of %d decisions: without an action file, only the hash is known", missing, c.Decisions()))
	}
	if c.Withheld > 0 {
		limits = append(limits, fmt.Sprintf("the withheld fields in %d of %d action files", c.Withheld, c.Disclosed))
	}
	for _, p := range a.Policies {
		if !p.Text {
			limits = append(limits, fmt.Sprintf("the text of policy %v: it did not come with the log", p.Digest))
		}
	}
	return append(limits, policyUnchecked, plannerUnchecked, "the times: they are the gate's claim",
		"what agents did without asking the gate")
}
