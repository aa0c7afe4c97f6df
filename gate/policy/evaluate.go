package policy

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go"

	"github.com/gatelog/gatelog/receipt"
)

// An Effect is what a policy says about a call.
type Effect uint8

// Deny comes first so that the zero Result allows nothing.
const (
	Deny  Effect = iota // a plain forbid matched, or no permit did
	Error               // a rule could not be evaluated, which also denies
	Hold                // people must approve first
	Allow
)

func (e Effect) String() string {
	return [...]string{Deny: "deny", Error: "error", Hold: "hold", Allow: "allow"}[e]
}

// A Result is a policy's answer to a call.
type Result struct {
	Effect Effect

	// Rules are the ids, in file order, of the rules that decided: the permits
	// for Allow, the @approval forbids for Hold, the plain forbids for Deny, and
	// those that failed for Error. There are none if no permit matched, or if
	// the call could not be put to the rules at all.
	Rules []string

	// Needs are the approvals that a Hold waits for, sorted by role.
	Needs receipt.Needs

	// Witnessed is whether any matching rule has @witnessed.
	Witnessed bool

	// Risk is the greatest @risk of the matching rules, whatever the effect.
	Risk receipt.Risk

	// Taints is whether any matching rule has @taints.
	Taints bool

	// Amount is the exact sum of the distinct arguments that matching rules name
	// with @amount. It is nil if they name none, or one that is no amount; the
	// latter is never so for Allow or Hold.
	Amount *big.Rat

	// Message explains the result to the caller. It holds no value from the call.
	Message string
}

// Evaluate decides a call.
func (p *Policy) Evaluate(call *Call) Result {
	rules, reads := p.candidates(call.Tool)
	request, err := call.request(reads)
	if err != nil {
		return Result{Effect: Error, Message: "cannot evaluate the call: " + err.Error()}
	}
	_, outcome := cedar.Authorize(rules, nil, request)

	var result Result
	var metered, permits, holds, denials []*rule
	for _, match := range outcome.Reasons {
		r := p.byID[match.PolicyID]
		result.Witnessed = result.Witnessed || r.witnessed
		result.Taints = result.Taints || r.taints
		result.Risk = max(result.Risk, r.risk)
		if r.amount != "" {
			metered = append(metered, r)
		}
		switch {
		case r.permit:
			permits = append(permits, r)
		case r.denies():
			denials = append(denials, r)
		default:
			holds = append(holds, r)
		}
	}
	switch {
	case len(outcome.Errors) > 0:
		result.fail(outcome.Errors)
	case len(denials) > 0:
		result.decide(Deny, denials, "denied by rule ")
	case len(permits) == 0:
		result.Effect, result.Message = Deny, "no rule permits this call"
	case len(holds) > 0:
		result.decide(Hold, holds, "held for approval by rule ")
	default:
		result.decide(Allow, permits, "allowed by rule ")
	}
	result.count(call, metered)
	return result
}

// maxReasons keeps a message short however many rules match.
const maxReasons = 8

// decide explains the effect by the rules' reasons or, if they give none, by
// the id of the first.
func (res *Result) decide(effect Effect, rules []*rule, lead string) {
	res.Effect, res.Rules = effect, make([]string, len(rules))
	var reasons []string
	for i, r := range rules {
		res.Rules[i] = r.id
		res.Needs = addNeed(res.Needs, r.need)
		if r.reason != "" && len(reasons) < maxReasons && !slices.Contains(reasons, r.reason) {
			reasons = append(reasons, r.reason)
		}
	}
	if res.Message = strings.Join(reasons, "; "); res.Message == "" {
		res.Message = lead + rules[0].id
	}
}

func (res *Result) fail(failures []cedar.DiagnosticError) {
	res.Effect = Error
	for _, f := range failures {
		res.Rules = append(res.Rules, string(f.PolicyID))
	}
	res.Message = fmt.Sprintf("rule %s failed: %s", res.Rules[0], cause(failures[0].Message))
}

// cause returns as much of Cedar's message as is known to come from the policy
// alone. Others quote operands, which may be secrets.
func cause(message string) string {
	starts := func(prefix string) bool { return strings.HasPrefix(message, prefix) }
	switch {
	case starts("type error: "), starts("wrong number of arguments"):
		return message
	case starts("record does not have the attribute "):
		return message + "; test for it with `has` first"
	case starts("entity "):
		return "it reads an attribute of something that is not a record"
	case starts("integer overflow"):
		return "integer overflow"
	case starts("error parsing "):
		kind, _, _ := strings.Cut(message, ":")
		return kind
	}
	return "it cannot be evaluated on this call"
}
