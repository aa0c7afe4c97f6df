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
	if e.Run != nil {
		p.run(e.Run)
	}
	if e.Proposal != nil {
		p.field("needs", e.Proposal.Needs.String())
	}
	if g := e.Genesis; g != nil {
		p.admins(g)
	}
	p.approvals(e)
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
	if d.Grant != 0 {
		p.field("resource", fmt.Sprintf("%s, under grant %d", d.Resource, d.Grant))
	} else if d.Resource != "" {
		p.field("resource", d.Resource)
	}
	if d.Tainted {
		p.field("taint", "TAINTED: outside content had come into the run")
	} else if d.Taints {
		p.field("taint", "this call brings in outside content, so the run is TAINTED from here on")
	}
	if d.Risk != 0 {
		p.field("risk", fmt.Sprintf("%v, says the policy", d.Risk))
	}
	if d.Understated() {
		p.field("claimed risk", fmt.Sprintf("%v, says the agent, which is UNDERSTATED", d.Claimed))
	} else if d.Claimed != 0 {
		p.field("claimed risk", fmt.Sprintf("%v, says the agent", d.Claimed))
	}
}

func (p *page) run(r *receipt.Run) {
	if r.Parent != 0 {
		p.field("started by", fmt.Sprintf("run %d", r.Parent))
	}
	if r.Continues != 0 {
		p.field("continues", strings.Join(append([]string{fmt.Sprintf("run %d", r.Continues)}, r.Words()...), ", "))
	}
}

func (p *page) approvals(e *verify.Evidence) {
	for _, a := range e.Approvals {
		label, what := "approved by", "action"
		if a.Verdict == receipt.Reject {
			label = "rejected by"
		}
		if a.Run == 0 || e.Enactment != nil {
			what = "change"
		}
		p.field(label, a.By.String(), fmt.Sprintf("for request %d, %s %v, until %v", a.Request, what, a.Action, a.Expires))
		if a.Tainted {
			p.field("", "having been told that the run is TAINTED")
		}
	}
}

func (p *page) admins(g *receipt.Genesis) {
	var lines []string
	for _, admin := range g.Admins {
		lines = append(lines, admin.String())
	}
	p.field("first admins", append(lines, fmt.Sprintf("a change of authority needs %v", g.Needs()))...)
}
