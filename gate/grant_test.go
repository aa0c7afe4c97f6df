package gate_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
)

var inbox = client.Call{Tool: "read_file", Target: "mail/bob/inbox"}

// bobsMail has Bob own a protected resource and an agent, of which it returns a run.
func (w *world) bobsMail() (*client.Approver, *client.Run) {
	bob := w.enrol("bob", "bob", "member")
	w.change(api.Protect("mail", "bob", "mail/bob/*"))
	return bob, w.agent("mailer", "bob")
}

func grant(g receipt.Grant) receipt.Change {
	g.Resource, g.Seconds = "mail", 600
	return receipt.Change{Grant: &g}
}

func child(parent *client.Run) *client.Run {
	return must(parent.StartChild(ctx, api.StartRun{Planner: "child", Model: "none"}))
}

func TestWhichTargetsAreProtected(t *testing.T) {
	w := newWorld(t)
	for id, match := range map[string]string{"dir": "a/*", "inner": "a/b/*", "one": "a/b/c", "url": "https://Bank.example/*"} {
		w.change(api.Protect(id, "alice", match))
	}
	_, _, err := w.alice.Propose(ctx, api.Protect("twin", "alice", "A//*"))
	wantStatus(t, err, http.StatusConflict, "already has these targets")
	for _, match := range []string{"./*", "x/../*"} {
		_, _, err = w.alice.Propose(ctx, api.Protect("all", "alice", match))
		wantStatus(t, err, http.StatusBadRequest, "every target")
	}
	w.restart()
	run := w.run()
	for target, want := range map[string]string{
		"a/x": "dir", "a/": "dir", "a": "dir", "A/x": "dir", "./a/x": "dir", "z/../a/x": "dir",
		"a/b/x": "inner", "a/b": "inner", "a/b/c": "one", "a/b/cd": "inner", "https://bank.example/pay": "url",
		"ab": "", "": "", "z/a/x": "",
	} {
		if d := must(run.Authorize(ctx, client.Call{Tool: "read_file", Target: target})); d.Resource != want || d.Allowed() != (want == "") {
			t.Errorf("%q: %s, in resource %q", target, d.Reason, d.Resource)
		}
	}

	// A grant of one resource is no way into another.
	w.sign(w.alice, receipt.Change{Grant: &receipt.Grant{Resource: "inner", Agent: "coder", Seconds: 60}})
	w.expect(run, client.Call{Tool: "read_file", Target: "a/b/x"}, receipt.PolicyAllow)
	w.expect(run, client.Call{Tool: "read_file", Target: "a/b/../x"}, receipt.NoGrant)
	w.sign(w.alice, receipt.Change{Unprotect: "url"})
	w.expect(run, client.Call{Tool: "read_file", Target: "https://bank.example/pay"}, receipt.PolicyAllow)
}

func TestAnAgentInheritsNothing(t *testing.T) {
	w := newWorld(t)
	bob, bobs := w.bobsMail()
	alices := w.run()
	w.expect(bobs, inbox, receipt.NoGrant)

	// Not even an admin can give it away, nor can Bob give it to another's agent.
	q, _, _ := w.alice.Propose(ctx, api.Propose{Change: grant(receipt.Grant{Agent: "mailer"})})
	wantStatus(t, errorOf(answer(w.alice, q.ID, receipt.Approve)), http.StatusConflict, "needs bob")
	_, _, err := bob.Propose(ctx, api.Propose{Change: grant(receipt.Grant{Agent: "coder"})})
	wantStatus(t, err, http.StatusConflict, "only to its owner's agents")
	wantStatus(t, errorOf(alices.RequestAccess(ctx, api.Access{Resource: "mail", Seconds: 60})), http.StatusForbidden, "owner")

	id := w.sign(bob, grant(receipt.Grant{Agent: "mailer", Tools: []string{"read_file"}}))
	if used := w.expect(bobs, inbox, receipt.PolicyAllow).Receipt.Decision.Grant; used != id {
		t.Errorf("the receipt names grant %d", used)
	}
	w.expect(bobs, client.Call{Tool: "write_file", Target: inbox.Target}, receipt.NoGrant)
	w.expect(alices, inbox, receipt.NoGrant)
	w.wait(10 * time.Minute)
	w.expect(bobs, inbox, receipt.NoGrant)
}

func TestNoApprovalOverridesAMissingGrant(t *testing.T) {
	w := newWorld(t)
	run := w.run()
	call := w.approved(run, client.Call{Tool: "git_push", Target: inbox.Target})
	w.bobsMail()
	w.expect(run, call, receipt.NoGrant)
}

func TestTeams(t *testing.T) {
	w := newWorld(t)
	bob, bobs := w.bobsMail()
	carol := w.enrol("carol", "carol", "member")
	carols := w.agent("helper", "carol")
	membership := &receipt.Member{Team: "ops", Person: "carol"}
	_, _, err := carol.Propose(ctx, api.Propose{Change: receipt.Change{Member: membership}})
	wantStatus(t, err, http.StatusForbidden, "admin")
	w.sign(w.alice, receipt.Change{Member: membership})
	w.sign(w.alice, receipt.Change{Member: &receipt.Member{Team: "ops", Person: "bob"}})
	w.sign(bob, grant(receipt.Grant{Team: "ops"}))
	w.expect(carols, inbox, receipt.PolicyAllow)
	w.expect(w.run(), inbox, receipt.NoGrant)

	// A teammate can neither see nor stop another's agent.
	allow := w.expect(bobs, inbox, receipt.PolicyAllow)
	wantStatus(t, errorOf(carol.Evidence(ctx, allow.Index)), http.StatusNotFound, "")
	wantStatus(t, errorOf(carol.Revoke(ctx, receipt.Revoked{Run: uint64(bobs.ID())})), http.StatusNotFound, "")
	wantStatus(t, errorOf(carol.Erase(ctx, api.Erase{Receipt: allow.Index})), http.StatusNotFound, "")
	if a := must(carol.Authority(ctx)); len(a.Runs) != 1 || len(a.Agents) != 1 || len(a.Keys) != 1 || len(a.Resources) != 0 || len(a.Grants) != 1 {
		t.Errorf("Carol sees %+v", a)
	}

	// What was approved under the team stays dead if she joins again.
	call := w.approved(carols, client.Call{Tool: "git_push", Target: inbox.Target})
	w.revoke(receipt.Revoked{Member: membership})
	w.expect(carols, inbox, receipt.NoGrant)
	w.sign(w.alice, receipt.Change{Member: membership})
	w.expect(carols, call, receipt.GrantRevoked)
}

func TestJustInTimeAccess(t *testing.T) {
	w := newWorld(t)
	bob := w.enrol("bob", "bob", "member")
	w.change(api.Protect("mail", "bob", "mail/bob/*"))
	token := w.change(api.Propose{Change: receipt.Change{Agent: &receipt.Agent{Name: "mailer", Owner: "bob"}}})
	start := func() *client.Run { return must(w.client.StartRun(ctx, token, api.StartRun{Planner: "p", Model: "m"})) }
	run, other := start(), start()
	access := api.Access{Resource: "mail", Seconds: 300, Reason: "to answer dana@example.com"}
	wantStatus(t, errorOf(child(run).RequestAccess(ctx, access)), http.StatusConflict, "no more than")

	id := must(run.RequestAccess(ctx, access))
	w.expect(run, inbox, receipt.NoGrant)
	if note := must(bob.Request(ctx, id)).Note; note != "to answer [mail]" {
		t.Errorf("the reason is %q", note)
	}
	wantStatus(t, errorOf(answer(w.alice, id, receipt.Approve)), http.StatusNotFound, "")
	must(answer(bob, id, receipt.Approve))
	if state := must(run.Wait(ctx, id)); state != ledger.Consumed {
		t.Fatal(state)
	}
	w.restart()
	w.expect(run, inbox, receipt.PolicyAllow)
	w.expect(child(run), inbox, receipt.PolicyAllow)
	w.expect(other, inbox, receipt.NoGrant)
	w.wait(5 * time.Minute)
	w.expect(run, inbox, receipt.NoGrant)
}

func TestAPolicyCanBarTheOwnerFromApproving(t *testing.T) {
	w := newWorld(t)
	bob, run := w.enrol("bob", "bob", "admin"), w.run()
	call := w.hold(run, client.Call{Tool: "release"})
	wantStatus(t, errorOf(answer(w.alice, call.Request, receipt.Approve)), http.StatusConflict, "not owner")
	must(answer(bob, call.Request, receipt.Approve))
	w.expect(run, call, receipt.Approved)
}
