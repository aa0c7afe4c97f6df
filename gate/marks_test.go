package gate_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/gatelog/gatelog/gate"
	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/receipt"
)

var (
	fetch       = client.Call{Tool: "fetch", Target: "https://example.com"}
	send        = client.Call{Tool: "send", Target: "dana"}
	understated = client.Call{Tool: "delete", Risk: must(receipt.ParseRisk("low"))}
)

func TestTaint(t *testing.T) {
	w := newWorld(t)
	run, clean := w.run(), w.run()
	elder, reader := child(run), child(run)
	w.expect(run, send, receipt.PolicyAllow)
	before := w.approved(run, push)
	stale := must(w.alice.Request(ctx, w.hold(run, push).Request))
	if !w.expect(reader, fetch, receipt.PolicyAllow).Tainted {
		t.Error("the answer does not say that the run is tainted")
	}
	for _, tainted := range []*client.Run{run, elder, child(run)} {
		w.expect(tainted, send, receipt.ApprovalRequired)
	}
	w.expect(clean, send, receipt.PolicyAllow)

	// Whoever approved without knowing must look again.
	w.expect(run, before, receipt.NotApproved)
	wantStatus(t, errorOf(w.alice.Answer(ctx, stale, receipt.Approve, client.DefaultValidity)), http.StatusConflict, "tainted")
	must(answer(w.alice, before.Request, receipt.Approve))
	if d := w.expect(run, before, receipt.Approved).Receipt.Decision; !d.Tainted || !d.Approvals[0].Tainted {
		t.Errorf("the allow is %+v", d)
	}
}

func TestAChildEndsWithTheTokenThatStartedIt(t *testing.T) {
	w := newWorld(t)
	parent := w.session("long")
	w.wait(gate.DefaultLimits.Token - time.Minute)
	run := child(parent)
	w.expect(run, read, receipt.PolicyAllow)
	w.wait(time.Minute)
	wantStatus(t, errorOf(run.Authorize(ctx, read)), http.StatusUnauthorized, "expired")
}

func TestUnderstatingTheRiskLocksTheRun(t *testing.T) {
	w := newWorld(t)
	bob := w.enrol("bob", "bob", "member")
	run, others := w.agent("cleaner", "bob"), w.run()
	for _, claim := range []receipt.Risk{0, must(receipt.ParseRisk("high")), must(receipt.ParseRisk("critical"))} {
		w.expect(run, client.Call{Tool: "delete", Risk: claim}, receipt.PolicyAllow)
	}
	w.expect(run, understated, receipt.RunLocked)
	w.expect(run, read, receipt.RunLocked)
	w.expect(others, read, receipt.PolicyAllow)
	w.sign(bob, receipt.Change{Unlock: uint64(run.ID())})
	w.expect(run, read, receipt.PolicyAllow)

	w.expect(others, understated, receipt.RunLocked)
	_, _, err := bob.Propose(ctx, api.Propose{Change: receipt.Change{Unlock: uint64(others.ID())}})
	wantStatus(t, err, http.StatusForbidden, "admin")
}
