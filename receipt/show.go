package receipt

import (
	"fmt"
	"strings"

	"github.com/gatelog/gatelog/canonical/text"
)

// ShowName returns an agent's word for something as it is safe to print:
// bare if it is a name, else quoted and escaped.
func ShowName(s string) string {
	if IsName(s) {
		return s
	}
	return text.Quote(s)
}

// Path names the field for people, such as args.force.
func (f *Field) Path() string {
	switch f.Kind {
	case Arg:
		return "args." + ShowName(f.Name)
	case Binding:
		return "bindings." + ShowName(f.Name)
	}
	return "target"
}

// Show returns the whole action for a person to read, a field to a line or
// more. Nothing is cut off, and nothing in it can act on a terminal.
func (a *Action) Show() ([]string, error) {
	const maxColumn = 24
	column := 0
	for _, f := range a.Fields {
		column = min(max(column, len(f.Path())), maxColumn)
	}
	lines := []string{fmt.Sprintf("%-*s  %s", column, "tool", ShowName(a.Tool))}
	for _, f := range a.Fields {
		value, err := f.show()
		if err != nil {
			return nil, err
		}
		label := f.Path()
		for _, line := range value {
			lines = append(lines, fmt.Sprintf("%-*s  %s", column, label, line))
			label = ""
		}
	}
	return lines, nil
}

func (f *Field) show() ([]string, error) {
	if f.Preview != "" {
		return []string{"(withheld; UNVERIFIED preview: " + text.Quote(f.Preview) + ")"}, nil
	}
	if f.Withheld != nil {
		return []string{"(withheld)"}, nil
	}
	s, ok := f.Value.AsString()
	if !ok || s == "" {
		encoded, err := f.Value.AppendJSON(nil)
		return []string{text.Escape(string(encoded))}, err
	}
	// Each line is quoted by itself, so that none can pose as another field.
	var lines []string
	for line := range strings.Lines(s) {
		lines = append(lines, text.QuoteIndented(line))
	}
	return lines, nil
}

// Summary says in a few words what a valid receipt records.
func (r *Receipt) Summary() string {
	switch r.Kind() {
	case KindGenesis:
		return "genesis of " + r.Origin
	case KindRun:
		return "run opened for agent " + r.Actor.Agent
	case KindDecision:
		return fmt.Sprintf("%s %s (%s)", r.Decision.Effect, r.Decision.Tool, r.Decision.Reason)
	case KindApproval:
		return fmt.Sprintf("%s %ss request %d", r.Approval.Person, r.Approval.Verdict, r.Approval.Request)
	case KindOutcome:
		return fmt.Sprintf("outcome of %d: %s, says the %s", r.Outcome.Allow, r.Outcome.Status, r.Outcome.Reporter)
	case KindRevocation:
		return r.Revocation.String()
	case KindErasure:
		return r.Erasure.String()
	case KindProposal:
		return fmt.Sprintf("proposal to %v", r.Proposal.Change)
	}
	return fmt.Sprintf("change of authority: %v", r.Enactment.Change)
}

func (a *Actor) String() string {
	run := ""
	if a.Run != 0 {
		run = fmt.Sprintf(", run %d", a.Run)
	}
	return fmt.Sprintf("agent %s of %s%s (planner %s, model %s)", a.Agent, a.Owner, run, a.Planner, a.Model)
}
