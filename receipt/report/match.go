package report

import "github.com/gatelog/gatelog/receipt"

// Match reports whether f selects the receipt at index by what that says itself.
// A [Selector] knows more from earlier receipts, such as whose run is revoked.
func (f *Filter) Match(index uint64, r *receipt.Receipt) bool {
	return f.selects(subjectOf(index, r), r)
}

// Names returns the owner, agent and run by which [Filter.Match] selects the receipt at index.
func Names(index uint64, r *receipt.Receipt) (owner, agent string, run uint64) {
	s := subjectOf(index, r)
	return s.owner, s.agent, s.run
}

func (f *Filter) selects(who subject, r *receipt.Receipt) bool {
	at, d := r.Time.Std(), r.Decision
	return !at.Before(f.From) && (f.To.IsZero() || at.Before(f.To)) &&
		(f.Owner == "" || who.owner == f.Owner) &&
		(f.Agent == "" || who.agent == f.Agent) &&
		(f.Run == 0 || who.run == f.Run) &&
		(f.Tool == "" || d != nil && d.Tool == f.Tool) &&
		(f.Decision == "" || d != nil && d.Effect == f.Decision)
}
