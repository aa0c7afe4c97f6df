package gate_test

import (
	"net/http"
	"testing"

	"github.com/gatelog/gatelog/gate"
	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
)

func TestRevocationEndsWhatIsPendingOrApproved(t *testing.T) {
	for name, c := range map[string]struct {
		what func(run, grant uint64) receipt.Revoked
		want receipt.Reason
	}{
		"run":    {func(run, _ uint64) receipt.Revoked { return receipt.Revoked{Run: run} }, receipt.RunRevoked},
		"agent":  {func(_, _ uint64) receipt.Revoked { return receipt.Revoked{Agent: "coder"} }, receipt.RunRevoked},
		"token":  {func(_, _ uint64) receipt.Revoked { return receipt.Revoked{Token: "coder"} }, receipt.RunRevoked},
		"grant":  {func(_, grant uint64) receipt.Revoked { return receipt.Revoked{Grant: grant} }, receipt.GrantRevoked},
		"freeze": {func(_, _ uint64) receipt.Revoked { return receipt.Revoked{Freeze: true} }, receipt.GateFrozen},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.change(api.Protect("repo", "alice", "origin/*"))
			grant := w.sign(w.alice, receipt.Change{Grant: &receipt.Grant{Resource: "repo", Agent: "coder", Seconds: 3600}})
			parent := w.run()
			run := child(parent)
			pending, approved, keyed := w.hold(run, push), w.approved(run, push), withKey(w.approved(run, push), "k")
			w.expect(run, keyed, receipt.Approved)
			waited := make(chan ledger.State)
			go func() { waited <- must(run.Wait(ctx, pending.Request)) }()

			w.revoke(c.what(uint64(parent.ID()), grant))
			if state := <-waited; state != ledger.Revoked {
				t.Errorf("the wait ends with %s", state)
			}
			w.restart()
			for _, call := range []client.Call{pending, approved, push} {
				w.expect(run, call, c.want)
			}
			if must(run.Authorize(ctx, keyed)).Allowed() {
				t.Error("a repeat is allowed")
			}
			wantStatus(t, errorOf(answer(w.alice, pending.Request, receipt.Approve)), http.StatusConflict, "already revoked")
		})
	}
}

func TestUnfreezingRevivesNothing(t *testing.T) {
	w := newWorld(t)
	bob, run := w.enrol("bob", "bob", "member"), w.run()
	call := w.approved(run, push)
	wantStatus(t, errorOf(bob.Revoke(ctx, receipt.Revoked{Freeze: true})), http.StatusNotFound, "")
	w.revoke(receipt.Revoked{Freeze: true})
	_, _, err := bob.Propose(ctx, api.Propose{Change: receipt.Change{Unfreeze: true}})
	wantStatus(t, err, http.StatusForbidden, "admin")
	w.sign(w.alice, receipt.Change{Unfreeze: true})
	w.expect(run, read, receipt.PolicyAllow)
	w.expect(run, call, receipt.RequestRevoked)
}

func TestRevokingAKey(t *testing.T) {
	w := newWorld(t)
	wantStatus(t, errorOf(w.alice.Revoke(ctx, receipt.Revoked{Key: fingerprint("alice")})), http.StatusConflict, "never again")
	bob, run := w.bobsMail()
	w.sign(bob, grant(receipt.Grant{Agent: "mailer"}))
	carol := w.enrol("carol", "carol", "admin")
	call := w.hold(run, push)
	must(answer(carol, call.Request, receipt.Approve))

	w.revoke(receipt.Revoked{Key: fingerprint("carol")})
	must(bob.Revoke(ctx, receipt.Revoked{Key: fingerprint("bob")}))
	w.expect(run, call, receipt.NotApproved)
	w.expect(run, inbox, receipt.GrantRevoked)
	wantStatus(t, errorOf(carol.Request(ctx, call.Request)), http.StatusUnauthorized, "")
	_, _, err := w.alice.Propose(ctx, api.Propose{Change: receipt.Change{Approver: new(enrolment("carol", "carol", "admin"))}})
	wantStatus(t, err, http.StatusConflict, "cannot come back")

	must(answer(w.alice, call.Request, receipt.Approve))
	w.expect(run, call, receipt.Approved)
	w.revoke(receipt.Revoked{Key: fingerprint("alice"), LastAdmin: true})
}

func TestTokensCanBeReplaced(t *testing.T) {
	w := newWorld(t)
	old, oldToken, oldAuditor := w.session("s"), w.AgentToken, w.AuditorToken
	reissue := api.Propose{Change: receipt.Change{Agent: &receipt.Agent{Name: "coder", Owner: "alice"}}}
	w.revoke(receipt.Revoked{Token: "coder"})
	w.revoke(receipt.Revoked{Auditor: true})
	wantStatus(t, errorOf(w.client.Reader(oldAuditor).Authority(ctx)), http.StatusUnauthorized, "")
	w.AgentToken, w.AuditorToken = w.change(reissue), w.change(api.Propose{Change: receipt.Change{Auditor: true}})
	w.restart()
	for _, token := range []string{oldToken, oldAuditor} {
		if _, err := w.gate.Authenticate(token); err == nil {
			t.Errorf("%.15s works again", token)
		}
	}
	w.expect(old, read, receipt.RunRevoked)
	w.expect(w.run(), read, receipt.PolicyAllow)

	w.revoke(receipt.Revoked{Agent: "coder"})
	_, _, err := w.alice.Propose(ctx, reissue)
	wantStatus(t, err, http.StatusConflict, "already an agent")
}

func TestAnAgentRevokesOnlyItsOwnRuns(t *testing.T) {
	w := newWorld(t)
	own, others := w.run(), w.agent("other", "alice")
	agent := w.client.Reader(w.AgentToken)
	for _, what := range []receipt.Revoked{{Run: uint64(others.ID())}, {Agent: "coder"}, {Freeze: true}, {Key: fingerprint("alice")}} {
		wantStatus(t, errorOf(agent.Revoke(ctx, what)), http.StatusNotFound, "")
	}
	must(agent.Revoke(ctx, receipt.Revoked{Run: uint64(own.ID())}))
	w.expect(own, read, receipt.RunRevoked)
	wantStatus(t, errorOf(own.StartChild(ctx, api.StartRun{Planner: "p", Model: "m"})), http.StatusConflict, "RUN_REVOKED")
}

func TestASessionShedsNothing(t *testing.T) {
	w := newWorld(t)
	tainted, locked, revoked := w.session("tainted"), w.session("locked"), w.session("revoked")
	w.expect(tainted, fetch, receipt.PolicyAllow)
	w.expect(child(locked), understated, receipt.RunLocked)
	w.revoke(receipt.Revoked{Run: uint64(revoked.ID())})
	for range 2 {
		w.wait(gate.DefaultLimits.Run)
		w.restart()
		w.expect(tainted, send, receipt.ApprovalRequired)
		w.expect(locked, read, receipt.RunLocked)
		w.expect(revoked, read, receipt.RunRevoked)
	}
}
