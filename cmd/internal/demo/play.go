package demo

import (
	"context"
	"fmt"

	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/receipt"
)

// play is the agent's and the approver's part. It returns the index of the approved push.
func (d *demo) play(ctx context.Context) (approved uint64, err error) {
	push := func(target, commit string) client.Call {
		return client.Call{Tool: "git_push", Target: target, Args: map[string]any{"force": false}, Bindings: map[string]any{"commit": commit}}
	}
	// Each step does nothing once one has failed.
	ask := func(what string, call client.Call, want receipt.Reason) *client.Decision {
		if err != nil {
			return new(client.Decision)
		}
		var decision *client.Decision
		if decision, err = d.agent.Authorize(ctx, call); err != nil {
			return new(client.Decision)
		}
		d.say("  SCRIPTED agent     %-40s %-5s %-17s receipt %d", what, decision.Decision, decision.Reason, decision.Index)
		if decision.Reason != want {
			err = fmt.Errorf("the gate answered %s, where %s was due", decision.Reason, want)
		}
		return decision
	}
	holdAndApprove := func(what string, call client.Call) client.Call {
		call.Request = ask(what, call, receipt.ApprovalRequired).Request
		if err == nil {
			err = d.approve(ctx, call)
		}
		return call
	}

	d.heading("The agent asks before each tool call")
	ask("reads README.md", client.Call{Tool: "read_file", Target: "README.md"}, receipt.PolicyAllow)
	ask("pushes to mirror/main", push("mirror/main", "4f2a9c1"), receipt.PolicyDeny)
	call := holdAndApprove("pushes to origin/main", push("origin/main", "4f2a9c1"))
	approved = ask("sends that push again", call, receipt.Approved).Index
	if err != nil {
		return 0, err
	}

	d.heading("An approval covers one exact action, once")
	ask("replays the approved push", call, receipt.AlreadyConsumed)
	call = holdAndApprove("pushes another commit to origin/main", push("origin/main", "b83e07d"))
	call.Target = "elsewhere/main"
	ask("alters that push to elsewhere/main", call, receipt.ActionMismatch)
	return approved, err
}

func (d *demo) approve(ctx context.Context, call client.Call) error {
	q, err := d.approver.Request(ctx, call.Request)
	if err != nil {
		return err
	}
	answer, err := d.approver.Answer(ctx, q, receipt.Approve, client.DefaultValidity)
	if err != nil {
		return err
	}
	d.say("  SCRIPTED approver  %-40s %-23s receipt %d", "signs "+q.Title(), answer.State, answer.Index)
	return nil
}
