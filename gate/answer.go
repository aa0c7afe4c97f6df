package gate

import (
	"fmt"
	"strings"

	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
)

func (c *call) answer(d *receipt.Decision, proof *tile.Proof) *api.Answer {
	a := &api.Answer{
		Decision: d.Effect, Reason: d.Reason, Index: proof.Index, ActionHash: d.Action,
		Request: api.ID(d.Request), Salts: c.action.Salts(), Proof: string(proof.Bytes()),
	}
	if d.Effect == receipt.Hold {
		a.Request = api.ID(proof.Index)
	}
	a.Message = c.message(d, a.Request)
	return a
}

// message tells the caller, who may be a model, what happened and what to do next.
func (c *call) message(d *receipt.Decision, request api.ID) string {
	const askAgain = `; send the call without "request" to ask again`
	switch d.Reason {
	case receipt.Approved:
		return fmt.Sprintf("allowed, once, by the approval of request %v", request)
	case receipt.UnknownRequest:
		return "this run has no such request" + askAgain
	case receipt.ActionMismatch:
		return fmt.Sprintf("this is not the action of request %v, whose approval covers that exact action only", request) + askAgain
	case receipt.AlreadyConsumed:
		return fmt.Sprintf("the approval of request %v has been used, and works only once", request) + askAgain
	case receipt.ApprovalExpired:
		return fmt.Sprintf("request %v, or its approval, has expired", request) + askAgain
	case receipt.Rejected:
		return fmt.Sprintf("a person rejected request %v", request)
	case receipt.NotApproved:
		return fmt.Sprintf("request %v still waits for approval; send the same call again once it is approved", request)
	}
	why := c.ruling.Message
	if c.ruling.digest != d.Policy {
		why = "an earlier policy decided this"
	}
	if d.Effect == receipt.Hold {
		return fmt.Sprintf(`%s; once %v approves, send the same call again with "request": "%v"`, strings.TrimSuffix(why, "."), d.Needs, request)
	}
	return why
}
