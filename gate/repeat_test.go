package gate_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/receipt"
)

func withKey(call client.Call, key string) client.Call {
	call.IdempotencyKey = key
	return call
}

func TestARepeatGetsTheSameReceipt(t *testing.T) {
	w := newWorld(t)
	run := w.run()
	for reason, call := range map[receipt.Reason]client.Call{
		receipt.PolicyAllow: read, receipt.PolicyDeny: {Tool: "wipe"}, receipt.ApprovalRequired: push, receipt.Approved: w.approved(run, push),
	} {
		call = withKey(call, string(reason))
		first := w.expect(run, call, reason)
		w.restart()
		again := w.expect(run, call, reason)
		if first.Repeat || !again.Repeat || again.Receipt.Leaf != first.Receipt.Leaf || w.size() != first.Index+1 {
			t.Errorf("%s: first %+v, again %+v", reason, first.Answer, again.Answer)
		}
	}
}

func TestConcurrentRepeatsMakeOneReceipt(t *testing.T) {
	w := newWorld(t)
	run := w.run()
	call := withKey(w.approved(run, push), "k")
	index := w.size()
	var calls sync.WaitGroup
	for range 32 {
		calls.Go(func() {
			if d := must(run.Authorize(ctx, call)); d.Index != index || !d.Allowed() {
				t.Errorf("%+v", d.Answer)
			}
		})
	}
	calls.Wait()
	if w.size() != index+1 {
		t.Errorf("%d receipts were added", w.size()-index)
	}
}

func TestARepeatIsNoAllowOnceTheAllowIsGone(t *testing.T) {
	for name, end := range map[string]func(*world, *client.Run, uint64){
		"outcome": func(_ *world, run *client.Run, index uint64) { must(run.Report(ctx, index, receipt.Succeeded)) },
		"expiry":  func(w *world, _ *client.Run, _ uint64) { w.wait(2 * time.Hour) },
		"policy":  func(w *world, _ *client.Run, _ uint64) { w.change(api.SetPolicy(testPolicy + "\n")) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			run := w.session("s")
			call := withKey(w.approved(run, push), "k")
			first := w.expect(run, call, receipt.Approved)
			end(w, run, first.Index)
			if again := w.expect(run, call, receipt.AlreadyConsumed); !again.Repeat || again.Index != first.Index {
				t.Errorf("%+v", again.Answer)
			}
		})
	}
}

func TestAKeyNamesOneCallOfOneRun(t *testing.T) {
	w := newWorld(t)
	run := w.run()
	hold := w.expect(run, withKey(push, "k"), receipt.ApprovalRequired)
	withRequest, elsewhere := push, push
	withRequest.Request, elsewhere.Target = hold.Request, "elsewhere"
	for _, call := range []client.Call{read, withRequest, elsewhere} {
		wantStatus(t, errorOf(run.Authorize(ctx, withKey(call, "k"))), http.StatusUnprocessableEntity, "another call")
	}
	if w.expect(w.run(), withKey(read, "k"), receipt.PolicyAllow).Repeat {
		t.Error("another run got a repeat")
	}
}

func TestARepeatIsRuledOnAgain(t *testing.T) {
	w := newWorld(t)
	w.change(api.SetPolicy(testPolicy + `@id("t") forbid (principal, action in [Action::"write", Action::"fetch"], resource) when { context.tainted };`))
	run := w.run()
	book := withKey(client.Call{Tool: "read_file", Target: "books/x"}, "book")
	write, send := withKey(client.Call{Tool: "write"}, "write"), withKey(client.Call{Tool: "send"}, "send")
	fetch, approved := withKey(client.Call{Tool: "fetch"}, "fetch"), withKey(w.approved(run, push), "push")
	w.expect(run, approved, receipt.Approved)
	for _, call := range []client.Call{book, write, send, withKey(read, "read"), fetch} {
		w.expect(run, call, receipt.PolicyAllow)
	}
	w.change(api.Protect("books", "alice", "books/*"))
	for _, call := range []client.Call{book, write, send, approved} {
		w.expect(run, call, receipt.AlreadyConsumed)
	}
	for _, call := range []client.Call{withKey(read, "read"), fetch} {
		if again := w.expect(run, call, receipt.PolicyAllow); strings.Contains(again.Message, "denied") {
			t.Errorf("%s: %s", call.Tool, again.Message)
		}
	}
}

func TestARepeatsMessageFitsItsReceipt(t *testing.T) {
	w := newWorld(t)
	w.change(api.SetPolicy(testPolicy + `forbid (principal, action == Action::"git_push", resource) when { context.tainted };`))
	run := w.run()
	w.expect(run, withKey(push, "k"), receipt.ApprovalRequired)
	w.expect(run, client.Call{Tool: "fetch"}, receipt.PolicyAllow)
	if again := w.expect(run, withKey(push, "k"), receipt.ApprovalRequired); strings.Contains(again.Message, "denied") {
		t.Error(again.Message)
	}
}
