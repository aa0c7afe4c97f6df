package receipt

import (
	"errors"
	"fmt"
)

// MaxRules is how many of the policy's rules a decision lists.
const MaxRules = 32

// A Decision answers one tool call.
type Decision struct {
	// Tool is the tool's name, or a commitment to it: see [Conceal].
	Tool   string `cbor:"1,keyasint" json:"tool"`
	Action Hash   `cbor:"2,keyasint" json:"action_hash"`
	Effect Effect `cbor:"3,keyasint" json:"decision"`
	Reason Reason `cbor:"4,keyasint" json:"reason"`

	// Policy is the digest of the policy in force. Rules are those of its rules
	// that decided, and MoreRules counts any past MaxRules.
	Policy    Hash     `cbor:"5,keyasint" json:"policy"`
	Rules     []string `cbor:"6,keyasint,omitempty" json:"rules,omitempty"`
	MoreRules uint64   `cbor:"7,keyasint,omitempty" json:"more_rules,omitzero"`

	// Request is the index of the hold whose approval the call tried to use.
	Request uint64 `cbor:"8,keyasint,omitempty" json:"request,omitzero"`
	// Needs is who must approve a hold, or had to approve an approved allow.
	Needs Needs `cbor:"9,keyasint,omitempty" json:"needs,omitempty"`
	// Expires ends a hold's request.
	Expires   Time       `cbor:"10,keyasint,omitempty" json:"expires,omitzero"`
	Approvals []Approval `cbor:"11,keyasint,omitempty" json:"approvals,omitempty"`
	// Mode is the gate's part in carrying out an allow.
	Mode Mode `cbor:"12,keyasint,omitempty" json:"mode,omitzero"`
}

// An Effect is what a decision means for the call.
type Effect string

// The three answers.
const (
	Allow Effect = "allow"
	Deny  Effect = "deny"
	Hold  Effect = "hold"
)

// A Reason is why a call got its answer.
type Reason string

// The reasons for a decision.
const (
	PolicyAllow      Reason = "POLICY_ALLOW"
	Approved         Reason = "APPROVED"
	ApprovalRequired Reason = "APPROVAL_REQUIRED"
	PolicyDeny       Reason = "POLICY_DENY"
	PolicyError      Reason = "POLICY_ERROR"
	UnknownRequest   Reason = "UNKNOWN_REQUEST"
	ActionMismatch   Reason = "ACTION_MISMATCH"
	AlreadyConsumed  Reason = "ALREADY_CONSUMED"
	Rejected         Reason = "REJECTED"
	ApprovalExpired  Reason = "APPROVAL_EXPIRED"
	NotApproved      Reason = "NOT_APPROVED"
)

// Effect returns the one answer that goes with r, or "" if r is no reason.
func (r Reason) Effect() Effect {
	switch r {
	case PolicyAllow, Approved:
		return Allow
	case ApprovalRequired:
		return Hold
	case PolicyDeny, PolicyError, UnknownRequest, ActionMismatch, AlreadyConsumed, Rejected, ApprovalExpired, NotApproved:
		return Deny
	}
	return ""
}

// FromPolicy reports whether r comes from the policy, rather than from the
// state of a request.
func (r Reason) FromPolicy() bool {
	return r == PolicyAllow || r == ApprovalRequired || r == PolicyDeny || r == PolicyError
}

// A Mode is the gate's part in carrying out an allowed action.
type Mode string

// The gate's possible parts.
const (
	Advised  Mode = "advised" // it told the caller, who may act
	Relayed  Mode = "relayed" // it passed the call on to the tool
	Executed Mode = "executed"
)

func (d *Decision) validate(*Receipt) error {
	if d.Effect == "" || d.Effect != d.Reason.Effect() {
		return errors.New("the reason does not go with the decision")
	}
	if len(d.Rules) > MaxRules || d.MoreRules > 0 && len(d.Rules) < MaxRules {
		return fmt.Errorf("the first %d rules are listed, and the rest counted", MaxRules)
	}
	err := checkLabel("tool", d.Tool)
	for _, rule := range d.Rules {
		err = errors.Join(err, CheckName("rule", rule))
	}
	approved, held := d.Reason == Approved, d.Effect == Hold
	switch {
	case err != nil:
		return err
	case d.Request == 0 && !d.Reason.FromPolicy() && d.Reason != UnknownRequest,
		d.Request != 0 && (d.Reason == PolicyAllow || d.Reason == UnknownRequest):
		return errors.New("the request is missing or out of place")
	case (len(d.Needs) > 0) != (approved || held):
		return errors.New("the needs are missing or out of place")
	case (d.Expires != 0) != held:
		return errors.New("the expiry is missing or out of place")
	case len(d.Approvals) > 0 && !approved:
		return errors.New("only an approved allow has approvals")
	case (d.Mode != "") != (d.Effect == Allow):
		return errors.New("the mode is missing or out of place")
	case held:
		return errors.Join(d.Needs.Validate(), d.Expires.validate())
	case approved:
		err = errors.Join(d.Needs.Validate(), validateApprovals(d.Approvals))
	}
	if d.Effect == Allow {
		err = errors.Join(err, oneOf("mode", d.Mode, Advised, Relayed, Executed))
	}
	return err
}
