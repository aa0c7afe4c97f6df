package gate_test

import (
	"bytes"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/gatelog/gatelog/gate"
	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
	"github.com/gatelog/gatelog/receipt/verify"
)

func TestSessions(t *testing.T) {
	w := newWorld(t)
	run, brief := w.session("a"), w.run()
	first := run.ID()
	other := w.change(api.Propose{Change: receipt.Change{Agent: &receipt.Agent{Name: "other", Owner: "alice"}}})
	w.restart()
	if w.session("a").ID() != first || w.session("b").ID() == first ||
		must(w.client.StartRun(ctx, other, api.StartRun{Planner: "p", Model: "m", Session: "a"})).ID() == first {
		t.Error("a run belongs to one session of one agent")
	}

	w.wait(gate.DefaultLimits.Token)
	wantStatus(t, errorOf(brief.Authorize(ctx, read)), http.StatusUnauthorized, "expired")
	if w.expect(run, read, receipt.PolicyAllow); run.ID() != first {
		t.Error("a fresh token changed the run")
	}

	w.wait(gate.DefaultLimits.Run)
	w.expect(run, read, receipt.PolicyAllow)
	if continues := w.audit()[run.ID()].Run.Continues; continues != uint64(first) {
		t.Errorf("run %v continues %d, not %v", run.ID(), continues, first)
	}
}

func TestAChangeWaitsForTheAdmins(t *testing.T) {
	w := newWorld(t, func(w *world) {
		w.charter.Admins, w.charter.Threshold = append(w.charter.Admins, enrolment("bob", "bob", "admin")), 2
	})
	propose := func() (api.ID, string) {
		q, token, err := w.alice.Propose(ctx, api.Propose{Change: receipt.Change{Agent: &receipt.Agent{Name: "payer", Owner: "bob"}}})
		if err != nil {
			t.Fatal(err)
		}
		must(answer(w.alice, q.ID, receipt.Approve))
		return q.ID, token
	}
	start := func(token string) (*client.Run, error) {
		return w.client.StartRun(ctx, token, api.StartRun{Planner: "p", Model: "m"})
	}
	first, firstToken := propose()
	rival, rivalToken := propose()
	wantStatus(t, errorOf(start(firstToken)), http.StatusUnauthorized, "not been approved")

	w.restart()
	if state := must(answer(w.signIn("bob"), first, receipt.Approve)).State; state != ledger.Consumed {
		t.Fatalf("the proposal is %s", state)
	}
	if actor := w.expect(must(start(firstToken)), read, receipt.PolicyAllow).Receipt.Actor; actor.Agent != "payer" || actor.Owner != "bob" {
		t.Errorf("the receipt names %v", actor)
	}
	wantStatus(t, errorOf(answer(w.signIn("bob"), rival, receipt.Approve)), http.StatusConflict, "already an agent")
	wantStatus(t, errorOf(start(rivalToken)), http.StatusUnauthorized, "not been approved")
}

func TestProposalsThatAreRefused(t *testing.T) {
	w := newWorld(t)
	bob := w.enrol("bob", "bob", "finance")
	size := w.size()
	for _, c := range []struct {
		by     *client.Approver
		change api.Propose
		status int
		detail string
	}{
		{bob, api.Propose{Change: receipt.Change{Approver: new(enrolment("bob", "bob 2", "admin"))}}, 403, "only an admin"},
		{w.alice, api.Propose{Change: receipt.Change{Approver: new(enrolment("carol", "bob", "finance"))}}, 409, "already enrolled for bob"},
		{w.alice, api.Propose{Change: receipt.Change{Approver: new(enrolment("gate", "receipt", "admin"))}}, 409, "the gate holds"},
		{w.alice, api.Propose{Change: receipt.Change{Agent: &receipt.Agent{Name: "a", Owner: "nobody"}}}, 409, "not enrolled"},
		{w.alice, api.SetPolicy("permit ("), 400, "policy:1"},
		{w.alice, api.Propose{}, 400, "exactly one"},
	} {
		_, _, err := c.by.Propose(ctx, c.change)
		wantStatus(t, err, c.status, c.detail)
	}
	if w.size() != size {
		t.Error("a refused proposal was logged")
	}
}

func TestPasses(t *testing.T) {
	w := newWorld(t)
	now := receipt.TimeOf(time.Now())
	for name, pass := range map[string]string{
		"a stranger's":  must(api.NewPass(origin, keyOf("stranger"), now.Add(time.Minute))),
		"another log's": must(api.NewPass("example.com/other", keyOf("alice"), now.Add(time.Minute))),
		"expired":       must(api.NewPass(origin, keyOf("alice"), now)),
		"too long":      must(api.NewPass(origin, keyOf("alice"), now.Add(2*api.MaxPassLifetime))),
		"malformed":     api.PassPrefix + "AAAA",
	} {
		if _, err := w.gate.Authenticate(pass); !errors.Is(err, gate.ErrUnauthenticated) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCallersSeeOnlyWhatIsTheirs(t *testing.T) {
	w := newWorld(t)
	bob := w.enrol("bob", "bob", "finance")
	otherAgent := w.change(api.Propose{Change: receipt.Change{Agent: &receipt.Agent{Name: "other", Owner: "alice"}}})
	run := w.run()
	pushed, paid := w.hold(run, push).Request, w.hold(run, pay).Request
	for name, c := range map[string]struct {
		reader *client.Reader
		sees   []api.ID
	}{
		"the owner":     {&w.alice.Reader, []api.ID{pushed, paid}},
		"an approver":   {&bob.Reader, []api.ID{paid}},
		"the auditor":   {w.client.Reader(w.AuditorToken), []api.ID{pushed, paid}},
		"the agent":     {w.client.Reader(w.AgentToken), []api.ID{pushed, paid}},
		"another agent": {w.client.Reader(otherAgent), nil},
		"another run":   {w.client.Reader(w.runToken()), nil},
	} {
		listed := map[api.ID]bool{}
		if err := c.reader.Pending(ctx, func(q *client.Request) error { listed[q.ID] = true; return nil }); err != nil || len(listed) != len(c.sees) {
			t.Errorf("%s lists %v, %v", name, listed, err)
		}
		for _, id := range []api.ID{pushed, paid} {
			if _, err := c.reader.Evidence(ctx, uint64(id)); (err == nil) != listed[id] {
				t.Errorf("%s, reading receipt %v: %v", name, id, err)
			}
		}
		for _, id := range c.sees {
			if !listed[id] {
				t.Errorf("%s does not see %v", name, id)
			}
		}
	}
}

func TestNothingThatAnAgentSaysIsStoredInClear(t *testing.T) {
	w := newWorld(t)
	run := must(w.client.StartRun(ctx, w.AgentToken, api.StartRun{Planner: secret, Model: "my model " + secret, Session: secret}))
	d := w.expect(run, client.Call{
		Tool: "t", Target: secret, Args: map[string]any{"a": secret}, Bindings: map[string]any{"b": secret}, IdempotencyKey: secret,
	}, receipt.PolicyAllow)
	token := w.runToken()
	if status, _, _ := w.raw("POST", "/v1/authorize", token, `{"tool":"t","target":"","request":"4111111111111111"}`); status != 403 {
		t.Fatal(status)
	}
	if last := w.audit()[w.size()-1].Decision; last.Reason != receipt.UnknownRequest || last.Request != 0 {
		t.Errorf("a made-up request is logged as %+v", last)
	}

	if err := w.cfg.Store.Scan(nil, nil, func(key, value []byte) error {
		for _, hidden := range []string{secret, token, w.AgentToken, w.AuditorToken} {
			if bytes.Contains(key, []byte(hidden)) || bytes.Contains(value, []byte(hidden)) {
				t.Errorf("key %q holds %s", key, hidden)
			}
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	if e := must(w.client.Reader(w.AuditorToken).Evidence(ctx, d.Index)); bytes.Contains(e.Disclosure, []byte(secret)) {
		t.Errorf("a secret is disclosed: %s", e.Disclosure)
	}
}

func TestAConcealedNameIsStillJudgedAndDisclosed(t *testing.T) {
	w := newWorld(t, func(w *world) {
		w.charter.Policy = []byte(testPolicy + `forbid (principal, action, resource) when { context.model like "*mini*" };`)
	})
	call := client.Call{Tool: "my tool"}
	big := w.session("s")
	mini := must(w.client.StartRun(ctx, w.AgentToken, api.StartRun{Planner: "p", Model: "GPT mini", Session: "s"}))
	w.restart()
	if d := w.expect(mini, call, receipt.PolicyDeny); mini.ID() != big.ID() || !receipt.IsConcealed(d.Receipt.Actor.Model) {
		t.Errorf("the receipt names %v", d.Receipt.Actor)
	}
	e := must(w.client.Reader(w.AuditorToken).Evidence(ctx, w.expect(big, call, receipt.PolicyAllow).Index))
	if tool := must(w.trust().Receipt(e.Proof, verify.Options{Disclosure: e.Disclosure})).Action.Tool; tool != call.Tool {
		t.Errorf("the tool is %q", tool)
	}
}
