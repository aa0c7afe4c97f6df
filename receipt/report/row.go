// Package report turns an audited log into something to file: a page for
// people ([Report]), or a list for spreadsheets and programs ([NewCSV],
// [NewJSON]). It verifies nothing: give it only verified receipts, in log order.
package report

import (
	"time"

	"github.com/gatelog/gatelog/receipt"
)

// A Row is one receipt, flattened. What does not apply to its kind is zero.
type Row struct {
	Index uint64       `json:"index"`
	Time  receipt.Time `json:"time"`
	Kind  receipt.Kind `json:"kind"`

	Owner string `json:"owner,omitzero"`
	Agent string `json:"agent,omitzero"`
	// Run is set in the receipt that opens the run, too.
	Run     uint64 `json:"run,omitzero"`
	Planner string `json:"planner,omitzero"`
	Model   string `json:"model,omitzero"`

	Tool     string         `json:"tool,omitzero"`
	Decision receipt.Effect `json:"decision,omitzero"`
	Reason   receipt.Reason `json:"reason,omitzero"`
	// Action is the hash of an action, or of a change of authority.
	Action receipt.Hash `json:"action_hash,omitzero"`
	// Request is the hold or proposal that the receipt names, or else is.
	Request uint64 `json:"request,omitzero"`
	// People are those whose answers the receipt is, or embeds.
	People  []string        `json:"people,omitempty"`
	Verdict receipt.Verdict `json:"verdict,omitzero"`

	Allow   uint64         `json:"allow,omitzero"`
	Outcome receipt.Status `json:"outcome,omitzero"`

	Summary string `json:"summary"`
}

// NewRow flattens the receipt at index.
func NewRow(index uint64, r *receipt.Receipt) Row {
	row := Row{Index: index, Time: r.Time, Kind: r.Kind(), Summary: r.Summary()}
	if a := r.Actor; a != nil {
		row.Owner, row.Agent, row.Run, row.Planner, row.Model = a.Owner, a.Agent, runOf(index, r), a.Planner, a.Model
	}
	switch row.Kind {
	case receipt.KindDecision:
		d := r.Decision
		row.Tool, row.Decision, row.Reason, row.Action, row.Request = d.Tool, d.Effect, d.Reason, d.Action, d.Request
		if d.Effect == receipt.Hold && d.Request == 0 {
			row.Request = index
		}
	case receipt.KindApproval:
		a := r.Approval
		row.Action, row.Request, row.People, row.Verdict = a.Action, a.Request, []string{a.Person}, a.Verdict
	case receipt.KindOutcome:
		row.Allow, row.Outcome = r.Outcome.Allow, r.Outcome.Status
	case receipt.KindProposal:
		row.Action, row.Request = r.Proposal.Change.Hash(), index
	}
	if w := r.Warrant(); w != nil {
		row.Action, row.Request, row.People, row.Verdict = w.Action, w.Request, people(w.Approvals), receipt.Approve
	}
	return row
}

func runOf(index uint64, r *receipt.Receipt) uint64 {
	if r.Run != nil {
		return index
	}
	return r.Actor.Run
}

func people(approvals []receipt.Approval) (names []string) {
	for _, a := range approvals {
		names = append(names, a.Person)
	}
	return names
}

// A Filter selects the receipts that meet all of its fields that are set.
type Filter struct {
	// From is included and To is not, so that adjacent periods share no receipt.
	From, To     time.Time
	Owner, Agent string
	Run          uint64
	// Tool and Decision select only decisions: no other receipt has either.
	Tool     string
	Decision receipt.Effect
}

// Match reports whether f selects the receipt at index.
func (f *Filter) Match(index uint64, r *receipt.Receipt) bool {
	at, a, d := r.Time.Std(), r.Actor, r.Decision
	return !at.Before(f.From) && (f.To.IsZero() || at.Before(f.To)) &&
		(f.Owner == "" || a != nil && a.Owner == f.Owner) &&
		(f.Agent == "" || a != nil && a.Agent == f.Agent) &&
		(f.Run == 0 || a != nil && runOf(index, r) == f.Run) &&
		(f.Tool == "" || d != nil && d.Tool == f.Tool) &&
		(f.Decision == "" || d != nil && d.Effect == f.Decision)
}
