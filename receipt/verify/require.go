package verify

import (
	"fmt"
	"strings"

	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
)

// RuleRequired is the rule that an allow breaks when it falls short of a [Requirement].
const RuleRequired ledger.Rule = "REQUIRE_APPROVAL"

// A Requirement is the auditor's own rule that every allow of a tool was
// approved, whatever the gate's policy said.
type Requirement struct {
	Tool string `json:"tool"`
	// Needs is who must have approved. If it is empty, any one person will do.
	Needs receipt.Needs `json:"needs,omitempty"`
}

// ParseRequirement reads "TOOL", "TOOL=role" or "TOOL=N of role".
func ParseRequirement(s string) (Requirement, error) {
	tool, who, hasNeed := strings.Cut(s, "=")
	// A rule that no allow could ever match would pass every audit.
	if tool == "" || tool != strings.TrimSpace(tool) || len(tool) > receipt.MaxLabel || strings.ContainsAny(tool, ",*") {
		return Requirement{}, fmt.Errorf("%q is not the name of one tool", tool)
	}
	if !hasNeed {
		return Requirement{Tool: tool}, nil
	}
	need, err := receipt.ParseNeed(who)
	if err != nil {
		return Requirement{}, err
	}
	return Requirement{tool, receipt.Needs{need}}, nil
}

func (r Requirement) who() string {
	if len(r.Needs) == 0 {
		return "a person"
	}
	return r.Needs.String()
}

// Required is a requirement that an audit applied.
type Required struct {
	Requirement
	// Allows counts the allows that are, or could be, of the tool.
	Allows uint64 `json:"allows"`
}

// apply judges an entry that l has accepted, so its approvals are genuine.
func (r *Required) apply(e *entry, l *ledger.Ledger) *Failure {
	d := e.Decision
	if d == nil || d.Effect != receipt.Allow {
		return nil
	}
	hidden := e.tool == "" && receipt.IsConcealed(d.Tool)
	if d.Tool != r.Tool && e.tool != r.Tool && !hidden {
		return nil
	}
	r.Allows++
	approvers, people := make([]receipt.Approver, len(d.Approvals)), make([]string, len(d.Approvals))
	for i, a := range d.Approvals {
		approvers[i], people[i] = l.Approvers[a.Key], a.Person
	}
	if _, ok := r.Needs.Fill(approvers, e.Actor.Owner); ok && len(approvers) > 0 {
		return nil
	}
	by := "nobody"
	if len(people) > 0 {
		by = "only " + strings.Join(people, ", ")
	}
	tool := receipt.ShowName(r.Tool)
	if hidden {
		return broken(RuleRequired, "the allowed tool's name is concealed, so it could be %s, which needs approval by %s; %s approved it", tool, r.who(), by).
			hint("ask the operator for %s, which shows the name", DisclosureName(e.Index))
	}
	return broken(RuleRequired, "%s needs approval by %s, but was allowed (%s) when %s approved it", tool, r.who(), d.Reason, by)
}
