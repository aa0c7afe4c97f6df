package report

import (
	"fmt"
	"strings"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/receipt"
)

// A call is an action as the page names it.
type call struct {
	Index uint64 // of the decision
	Actor receipt.Actor
	*receipt.Decision
	Target   string // quoted; empty without a disclosure
	Preview  string // of a withheld target
	Withheld string // the fields that the disclosure lacks
	Erased   uint64 // the erasure that covers it, or zero
}

func newCall(index uint64, r *receipt.Receipt) *call {
	return &call{Index: index, Actor: *r.Actor, Decision: new(*r.Decision)}
}

// Disclose gives the action of the decision that was added last, so that the
// page can name its target. Any other action is ignored.
func (p *Report) Disclose(a *receipt.Action) {
	c := p.latest
	if c == nil || a.Hash() != c.Action {
		return
	}
	if withheld := a.Withheld(); withheld != nil {
		c.Withheld = excerpt(strings.Join(withheld, ", "), text.Escape)
	}
	if target := a.Fields[0]; target.Withheld == nil {
		c.Target = excerpt(a.Target(), text.Quote)
	} else if target.Preview != "" {
		c.Preview = excerpt(target.Preview, text.Quote)
	}
}

// excerpt shows the start of s, and says how much it leaves out.
func excerpt(s string, show func(string) string) string {
	const limit = 200
	runes := []rune(s)
	if len(runes) <= limit {
		return show(s)
	}
	return fmt.Sprintf("%s and %d more characters", show(string(runes[:limit])), len(runes)-limit)
}

// erase marks the calls on the page that the erasure at index is the first to cover.
func (p *Report) erase(index uint64, e *receipt.Erasure) {
	mark := func(c *call) {
		if c != nil && c.Erased == 0 && e.Covers(c.Index, c.Actor.Run) {
			c.Erased = index
		}
	}
	for _, row := range p.denials.Rows {
		mark(row.Call)
	}
	for _, row := range p.answers.Rows {
		mark(row.Call)
	}
}
