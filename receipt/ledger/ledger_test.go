package ledger_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/forge"
	"github.com/gatelog/gatelog/receipt/ledger"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func apply(l *ledger.Ledger, entry []byte) error {
	return l.Apply(&must(receipt.Parse(entry)).Receipt, tile.LeafHash(entry))
}

func replay(t *testing.T, h *forge.History) *ledger.Ledger {
	t.Helper()
	l := new(ledger.Ledger)
	for i, entry := range h.Entries {
		if err := apply(l, entry); err != nil {
			t.Fatalf("entry %d: %v", i, err)
		}
	}
	return l
}

// expect checks that r breaks a rule and changes nothing, or, with no rule, that it can come next.
func expect(t *testing.T, h *forge.History, r *receipt.Receipt, rule ledger.Rule, detail string) {
	t.Helper()
	l := replay(t, h)
	before := must(replay(t, h).Snapshot()) // of another, as a snapshot sweeps
	err := apply(l, h.Sign(r))
	if rule == "" && err == nil {
		return
	}
	if v, ok := errors.AsType[*ledger.Violation](err); !ok || v.Rule != rule || !strings.Contains(v.Detail, detail) {
		t.Errorf("got %v, want rule %q: %s", err, rule, detail)
	} else if !bytes.Equal(before, must(l.Snapshot())) {
		t.Error("the violation changed the state")
	}
}

// busy returns a valid history in which requests reach every state and runs end.
func busy() *forge.History {
	s := newScene()
	s.Enrol("eve", "admin", "ops")
	s.Pass(s.Propose(receipt.Change{Agent: &receipt.Agent{Name: "tester", Owner: "eve"}}), s.Bob)
	s.Append(s.Outcome(s.Append(s.Approved(s.hold, s.yes(s.Alice))), receipt.Succeeded))
	s.Pass(s.Propose(s.PolicyChange("")), s.Alice)
	s.Append(s.Reject(s.Append(s.Hold(s.run, s.push)), s.Bob))
	s.Append(s.Allow(s.run, s.push))
	two := s.Append(s.Hold(s.run, s.push, twoAdmins))
	s.Append(s.Approve(two, s.Bob))
	s.Append(s.Propose(s.PolicyChange("never approved")))
	s.Wait(forge.ApprovalLifetime)
	s.Append(s.Approved(two, s.Append(s.Approve(two, s.Bob)), s.Append(s.Approve(two, s.Alice))))
	s.Append(s.Decide(s.run, s.push, receipt.AlreadyConsumed, s.hold))
	s.Wait(forge.RunLifetime)
	s.Append(s.Deny(s.Append(s.Run()), s.push))
	return s.History
}

func TestRestoreAnywhere(t *testing.T) {
	h := busy()
	want := must(replay(t, h).Snapshot())
	for at := range h.Entries {
		plain, restored := new(ledger.Ledger), new(ledger.Ledger)
		for i, entry := range h.Entries {
			if i == at {
				restored = must(ledger.Restore(must(restored.Snapshot())))
			}
			if err := errors.Join(apply(plain, entry), apply(restored, entry)); err != nil {
				t.Fatalf("restored at %d, entry %d: %v", at, i, err)
			}
		}
		if !bytes.Equal(must(restored.Snapshot()), want) {
			t.Errorf("restoring at %d changed the final state", at)
		}
	}
	if _, err := ledger.Restore(want[:len(want)-1]); err == nil {
		t.Error("half a snapshot was restored")
	}
}

// Whatever comes next, right or wrong, a restored ledger judges it the same.
func TestRestoredLedgerJudgesAlike(t *testing.T) {
	h := busy()
	past := h.Clone()
	for size := range h.Entries {
		past.Entries = h.Entries[:size]
		plain := replay(t, past)
		snapshot := must(replay(t, past).Snapshot())
		for i, entry := range h.Entries {
			want, got := apply(plain, entry), apply(must(ledger.Restore(snapshot)), entry)
			if (got == nil) != (want == nil) || got != nil && got.Error() != want.Error() {
				t.Fatalf("entry %d at size %d: got %v, want %v", i, size, got, want)
			}
			if want == nil {
				plain = replay(t, past)
			}
		}
	}
}

// A decoder with a lower limit than Restore's shows with fewer holds that no map grows with their number.
func TestSnapshotAfterAFloodOfHolds(t *testing.T) {
	const limit = 1 << 16
	s := newScene()
	l, hold := replay(t, s.History), s.Hold(s.run, s.push)
	for range limit {
		if err := l.Apply(hold, receipt.Hash{}); err != nil {
			t.Fatal(err)
		}
	}
	snapshot := must(l.Snapshot())
	if err := must(cbor.DecOptions{MaxMapPairs: limit}.DecMode()).Wellformed(snapshot); err != nil {
		t.Error(err)
	}
	if got := len(must(ledger.Restore(snapshot)).Requests); got != limit+1 {
		t.Errorf("%d requests were restored", got)
	}
}

func TestSizeIsBounded(t *testing.T) {
	s := newScene()
	l := replay(t, s.History)
	run, hold, proposal := s.Run(), s.Hold(s.run, s.push), s.Propose(s.PolicyChange(""))
	for range 10_000 {
		s.Wait(time.Minute)
		end := s.Now.Add(time.Hour)
		run.Run.Expires, hold.Decision.Expires, proposal.Proposal.Expires, hold.Actor.Run = end, end, end, l.Size
		for _, r := range []*receipt.Receipt{run, hold, proposal} {
			r.Time = s.Now
			if err := l.Apply(r, receipt.Hash{}); err != nil {
				t.Fatal(err)
			}
		}
		if held := len(l.Runs) + len(l.Requests); held > 1500 {
			t.Fatalf("at size %d the ledger holds %d runs and requests, of which 180 are live", l.Size, held)
		}
	}
}

func TestOpenAllowsAreCapped(t *testing.T) {
	s := newScene()
	l := replay(t, s.History)
	first, allow := l.Size, s.Allow(s.run, s.push)
	for range ledger.MaxOpenAllows + 1 {
		if err := l.Apply(allow, receipt.Hash{}); err != nil {
			t.Fatal(err)
		}
	}
	if run := l.Run(s.run, s.Now); run.Awaits(first) || !run.Awaits(first+1) || !run.Awaits(l.Size-1) {
		t.Error("the oldest allow, and no other, should have been dropped")
	}
}

// A call that names a request can be logged with one reason only.
func TestStanding(t *testing.T) {
	for _, c := range []struct {
		want  receipt.Reason
		state ledger.State
		setup func(*scene)
	}{
		{receipt.NotApproved, ledger.Pending, func(*scene) {}},
		{receipt.NotApproved, ledger.Pending, func(s *scene) { s.holdFor(twoAdmins); s.yes(s.Alice) }},
		{receipt.Approved, ledger.Approved, func(s *scene) { s.yes(s.Alice) }},
		{receipt.ActionMismatch, ledger.Approved, func(s *scene) { s.yes(s.Alice); s.push = s.Action("git_push", "mirror", `{}`) }},
		{receipt.UnknownRequest, ledger.Approved, func(s *scene) { s.yes(s.Alice); s.run = s.Append(s.Run()) }},
		{receipt.AlreadyConsumed, ledger.Consumed, func(s *scene) { s.Append(s.Approved(s.hold, s.yes(s.Alice))); s.Wait(2 * time.Hour) }},
		{receipt.Rejected, ledger.Rejected, func(s *scene) { s.yes(s.Alice); s.Append(s.Reject(s.hold, s.Bob)) }},
		{receipt.ApprovalExpired, ledger.Pending, func(s *scene) { s.yes(s.Alice); s.Wait(forge.ApprovalLifetime) }},
		{receipt.RequestRevoked, ledger.Revoked, func(s *scene) { s.yes(s.Alice); s.revoke(freeze); s.pass(unfreeze) }},
		{receipt.ApprovalExpired, ledger.Expired, func(s *scene) { s.Wait(forge.RequestLifetime) }},
	} {
		s := newScene()
		c.setup(s)
		l := replay(t, s.History)
		q := l.Request(s.hold, s.Now)
		if got, state := l.Standing(q, s.run, "git_push", s.push.Hash(), s.Now), l.State(q, s.Now); got != c.want || state != c.state {
			t.Errorf("got %s and %s, want %s and %s", got, state, c.want, c.state)
		}
		overriding := []receipt.Reason{receipt.PolicyDeny, receipt.PolicyError, receipt.ApprovalRequired, receipt.NoGrant, receipt.BudgetExceeded, receipt.TooManyRequests}
		for _, reason := range append([]receipt.Reason{
			receipt.NotApproved, receipt.ActionMismatch, receipt.AlreadyConsumed, receipt.Rejected, receipt.ApprovalExpired, receipt.RequestRevoked,
		}, overriding...) {
			rule := ledger.RuleReason
			if reason == c.want || c.want == receipt.Approved && slices.Contains(overriding, reason) {
				rule = ""
			}
			expect(t, s.History, s.Decide(s.run, s.push, reason, s.hold), rule, string(c.want))
		}
	}
}
