package verdict

import (
	"fmt"
	"strings"

	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/verify"
)

// Receipt returns the verdict on a valid receipt.
func Receipt(name string, e *verify.Evidence) (string, error) {
	var p page
	p.line("%s %s: %s", ValidWord, name, e.Summary())
	p.field("entry", fmt.Sprintf("%d of %s, dated %v", e.Index, e.Origin, e.Time))
	if e.Actor != nil {
		p.field("actor", e.Actor.String())
	}
	if e.Action != nil {
		lines, err := e.Action.Show()
		if err != nil {
			return "", fmt.Errorf("showing the action of %s: %w", name, err)
		}
		p.verbatim("action", lines)
	}
	if d := e.Decision; d != nil {
		p.decision(d)
	}
	if g := e.Genesis; g != nil {
		p.admins(g)
	}
	p.approvals(e.Approvals)
	p.checkpoint(e.Checkpoint)
	p.field("note", e.Notes()...)
	p.field("not checked", e.Unchecked()...)
	return p.String(), nil
}

func (p *page) decision(d *receipt.Decision) {
	p.field("action hash", d.Action.String())
	if len(d.Rules) > 0 {
		rules := strings.Join(d.Rules, ", ")
		if d.MoreRules > 0 {
			rules += fmt.Sprintf(" and %d more", d.MoreRules)
		}
		p.field("rules", rules)
	}
	if len(d.Needs) > 0 {
		p.field("needs", d.Needs.String())
	}
}

func (p *page) approvals(approvals []verify.Approval) {
	for _, a := range approvals {
		label, what := "approved by", "action"
		if a.Verdict == receipt.Reject {
			label = "rejected by"
		}
		if a.Run == 0 {
			what = "change"
		}
		p.field(label, a.By.String(), fmt.Sprintf("for request %d, %s %v, until %v", a.Request, what, a.Action, a.Expires))
	}
}

func (p *page) admins(g *receipt.Genesis) {
	var lines []string
	for _, admin := range g.Admins {
		lines = append(lines, admin.String())
	}
	p.field("first admins", append(lines, fmt.Sprintf("a change of authority needs %v", g.Needs()))...)
}
