package ledger_test

import (
	"slices"
	"testing"
	"time"

	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/forge"
	"github.com/gatelog/gatelog/receipt/ledger"
)

type (
	entry    = *receipt.Receipt
	approval = *receipt.Approval
)

var twoAdmins = receipt.Need{Role: receipt.Admin, Count: 2}

// A scene is a history with a run, and a push in it that waits for one admin.
type scene struct {
	*forge.History
	run, hold uint64
	push      *receipt.Action
}

func newScene() *scene {
	s := &scene{History: forge.New("ledger")}
	s.run, s.push = s.Append(s.Run()), s.Action("git_push", "origin", `{}`)
	s.holdFor()
	return s
}

func (s *scene) holdFor(needs ...receipt.Need) { s.hold = s.Append(s.Hold(s.run, s.push, needs...)) }

func (s *scene) yes(by forge.Person) uint64 { return s.Append(s.Approve(s.hold, by)) }

// propose makes a change the scene's request.
func (s *scene) propose(c receipt.Change) { s.hold = s.Append(s.Propose(c)) }

func (s *scene) newcomer() receipt.Change {
	return receipt.Change{Approver: new(s.Person("eve", "admin").Approver)}
}

func with(r entry, edit func(entry)) entry {
	edit(r)
	return r
}

// A rule's cases each return the receipt that is to come next.
type cases map[string]struct {
	detail string
	next   func(*scene) entry
}

func (cs cases) run(t *testing.T, rule ledger.Rule) {
	for name, c := range cs {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			expect(t, s.History, c.next(s), rule, c.detail)
		})
	}
}

func TestAccepted(t *testing.T) {
	cases{
		"the longest run": {"", func(s *scene) entry {
			return with(s.Run(), func(r entry) { r.Run.Expires = s.Now.Add(ledger.MaxRunLifetime) })
		}},
		"a run's last moment": {"", func(s *scene) entry { s.Now = s.Receipt(s.run).Run.Expires - 1; return s.Allow(s.run, s.push) }},
		"a run that continues an ended one": {"", func(s *scene) entry {
			s.Wait(forge.RunLifetime)
			return with(s.Run(), func(r entry) { r.Run.Continues = s.run })
		}},
		"another planner and model": {"", func(s *scene) entry {
			return with(s.Allow(s.run, s.push), func(r entry) { r.Actor.Planner, r.Actor.Model = "x", "y" })
		}},
		"a clock that steps back": {"", func(s *scene) entry { s.Wait(-time.Hour); return s.Allow(s.run, s.push) }},
		"an approval's last moment": {"", func(s *scene) entry {
			yes := s.yes(s.Alice)
			s.Now = s.Receipt(yes).Approval.Expires - 1
			return s.Approved(s.hold, yes)
		}},
		"an approval after a refused attempt": {"", func(s *scene) entry {
			yes := s.yes(s.Alice)
			s.Append(s.Decide(s.run, s.Action("git_push", "mirror", `{}`), receipt.ActionMismatch, s.hold))
			return s.Approved(s.hold, yes)
		}},
		"a rejection after one's own approval": {"", func(s *scene) entry { s.yes(s.Alice); return s.Reject(s.hold, s.Alice) }},
		"a person with two roles in the place that only they can fill": {"", func(s *scene) entry {
			both := s.Enrol("aaron", "admin", "ops")
			s.holdFor(receipt.Need{Role: "admin", Count: 1}, receipt.Need{Role: "ops", Count: 1})
			return s.Approved(s.hold, s.yes(both), s.yes(s.Bob))
		}},
		"a change by an admin enrolled later": {"", func(s *scene) entry {
			dana := s.Enrol("dana", "admin")
			s.propose(s.newcomer())
			return s.Enact(s.hold, s.yes(dana))
		}},
	}.run(t, "")
}

func TestRuleGenesis(t *testing.T) {
	h := forge.Empty("ledger")
	genesis := func(edit func(*receipt.Genesis)) entry { return with(h.Genesis(), func(r entry) { edit(r.Genesis) }) }
	expect(t, h, h.Run(), ledger.RuleGenesis, "entry 0")
	expect(t, forge.New("ledger"), h.Genesis(), ledger.RuleGenesis, "entry 0")
	expect(t, h, genesis(func(g *receipt.Genesis) { g.LogKey = g.ReceiptKey }), ledger.RuleGenesis, "a key each")
	expect(t, h, genesis(func(g *receipt.Genesis) { g.Threshold = 2 }), "", "")
	expect(t, h, genesis(func(g *receipt.Genesis) { g.Threshold = 3 }), ledger.RuleGenesis, "fewer people")
	expect(t, h, genesis(func(g *receipt.Genesis) { g.Threshold, g.Admins[1].Person = 2, "alice" }), ledger.RuleGenesis, "fewer people")
	expect(t, h, genesis(func(g *receipt.Genesis) { g.Admins[1].Key = g.Admins[0].Key }), ledger.RuleAuthority, "already enrolled")
	expect(t, h, genesis(func(g *receipt.Genesis) { g.Admins[1].Key = g.LogKey }), ledger.RuleAuthority, "the gate holds")
	expect(t, h, genesis(func(g *receipt.Genesis) { g.Agents[0].Owner = "eve" }), ledger.RuleAuthority, "not enrolled")
}

func TestRuleOrigin(t *testing.T) {
	cases{"another log": {"other", func(s *scene) entry { return with(s.Run(), func(r entry) { r.Origin = "other" }) }}}.run(t, ledger.RuleOrigin)
}

func TestRuleLifetime(t *testing.T) {
	runFor := func(s *scene, d time.Duration) entry {
		return with(s.Run(), func(r entry) { r.Run.Expires = s.Now.Add(d) })
	}
	holdUntil := func(s *scene, end receipt.Time) entry {
		return with(s.Hold(s.run, s.push), func(r entry) { r.Decision.Expires = end })
	}
	cases{
		"a run of no length":       {"the run", func(s *scene) entry { return runFor(s, 0) }},
		"a run too long":           {"the run", func(s *scene) entry { return runFor(s, ledger.MaxRunLifetime+time.Millisecond) }},
		"a hold of no length":      {"the request", func(s *scene) entry { return holdUntil(s, s.Now) }},
		"a hold that outlives run": {"the request", func(s *scene) entry { return holdUntil(s, s.Receipt(s.run).Run.Expires+1) }},
		"a hold too long": {"the request", func(s *scene) entry {
			s.run = s.Append(runFor(s, ledger.MaxRunLifetime))
			return holdUntil(s, s.Now.Add(ledger.MaxRequestLifetime)+1)
		}},
		"a proposal too long": {"the request", func(s *scene) entry {
			return with(s.Propose(s.newcomer()), func(r entry) { r.Proposal.Expires = s.Now.Add(ledger.MaxRequestLifetime) + 1 })
		}},
		"an approval that has expired": {"the approval", func(s *scene) entry {
			return s.Approve(s.hold, s.Alice, func(a approval) { a.Expires = s.Now })
		}},
		"an approval that outlives its request": {"the approval", func(s *scene) entry {
			return s.Approve(s.hold, s.Alice, func(a approval) { a.Expires = s.Receipt(s.hold).Decision.Expires + 1 })
		}},
	}.run(t, ledger.RuleLifetime)
}

func TestRuleActor(t *testing.T) {
	cases{
		"an unknown agent":       {"has no agent", func(s *scene) entry { return with(s.Run(), func(r entry) { r.Actor.Agent = "x" }) }},
		"another person's agent": {"has no agent", func(s *scene) entry { return with(s.Run(), func(r entry) { r.Actor.Owner = "bob" }) }},
		"continuing a live run":  {"has not ended", func(s *scene) entry { return with(s.Run(), func(r entry) { r.Run.Continues = s.run }) }},
		"continuing itself":      {"has not ended", func(s *scene) entry { return with(s.Run(), func(r entry) { r.Run.Continues = s.Size() }) }},
		"another agent": {"belongs to", func(s *scene) entry {
			return with(s.Allow(s.run, s.push), func(r entry) { r.Actor.Agent = "x" })
		}},
		"another owner on an approval": {"belongs to", func(s *scene) entry {
			return with(s.Approve(s.hold, s.Bob), func(r entry) { r.Actor.Owner = "bob" })
		}},
	}.run(t, ledger.RuleActor)
}

func TestRuleRunLive(t *testing.T) {
	cases{
		"no such run":  {"", func(s *scene) entry { return s.Allow(s.hold, s.push) }},
		"an ended run": {"", func(s *scene) entry { s.Now = s.Receipt(s.run).Run.Expires; return s.Allow(s.run, s.push) }},
		"a backdated call": {"", func(s *scene) entry {
			late := s.Allow(s.run, s.push)
			s.Wait(forge.RunLifetime)
			s.Append(s.Run())
			return late
		}},
	}.run(t, ledger.RuleRunLive)
}

func TestRulePolicy(t *testing.T) {
	cases{
		"a policy that was replaced": {"", func(s *scene) entry {
			stale := s.Allow(s.run, s.push)
			s.Pass(s.Propose(s.PolicyChange("")), s.Alice)
			return stale
		}},
		"a policy that was only approved": {"", func(s *scene) entry {
			change := s.PolicyChange("")
			s.propose(change)
			s.yes(s.Alice)
			s.Policy = *change.Policy
			return s.Allow(s.run, s.push)
		}},
	}.run(t, ledger.RulePolicy)
}

func TestRuleRequest(t *testing.T) {
	cases{
		"a denial": {"no request", func(s *scene) entry {
			return s.Approve(s.Append(s.Deny(s.run, s.push)), s.Alice, func(a approval) { a.Expires = s.Now + 1 })
		}},
		"rejected": {"rejected", func(s *scene) entry { s.Append(s.Reject(s.hold, s.Bob)); return s.Approve(s.hold, s.Alice) }},
		"consumed": {"consumed", func(s *scene) entry { s.Append(s.Approved(s.hold, s.yes(s.Bob))); return s.Approve(s.hold, s.Alice) }},
		"expired":  {"expired", func(s *scene) entry { s.Wait(forge.RequestLifetime); return s.Approve(s.hold, s.Alice) }},
	}.run(t, ledger.RuleRequest)
}

func TestRuleApprover(t *testing.T) {
	cases{
		"a stranger":           {"not enrolled", func(s *scene) entry { return s.Approve(s.hold, s.Person("eve", "admin")) }},
		"a stranger's no":      {"not enrolled", func(s *scene) entry { return s.Reject(s.hold, s.Person("eve", "admin")) }},
		"their own enrolment":  {"not enrolled", func(s *scene) entry { s.propose(s.newcomer()); return s.Approve(s.hold, s.Person("eve", "admin")) }},
		"the wrong role":       {"is not that", func(s *scene) entry { return s.Approve(s.hold, s.Enrol("dana", "ops")) }},
		"an admin's other key": {"is not that", func(s *scene) entry { return s.Approve(s.hold, s.Enrol("alice", "ops")) }},
		"one person's two keys": {"counts once", func(s *scene) entry {
			s.holdFor(twoAdmins)
			s.yes(s.Alice)
			return s.Approve(s.hold, s.Enrol("alice", "admin", "ops"))
		}},
	}.run(t, ledger.RuleApprover)
}

func TestRuleApproval(t *testing.T) {
	signed := func(edit func(approval)) func(*scene) entry {
		return func(s *scene) entry { return s.Approve(s.hold, s.Alice, edit) }
	}
	cases{
		"another hold":   {"another hold", signed(func(a approval) { a.Leaf[0]++ })},
		"another action": {"another hold", signed(func(a approval) { a.Action[0]++ })},
		"another name":   {"belongs to", signed(func(a approval) { a.Person = "bob" })},
		"no run": {"another hold", func(s *scene) entry {
			return with(signed(func(a approval) { a.Run = 0 })(s), func(r entry) { r.Actor = nil })
		}},
		"a no turned into a yes": {"does not verify", func(s *scene) entry {
			return with(s.Reject(s.hold, s.Alice), func(r entry) { r.Approval.Verdict = receipt.Approve })
		}},
		"a yes turned into a no": {"does not verify", func(s *scene) entry {
			return with(s.Approve(s.hold, s.Alice), func(r entry) { r.Approval.Verdict = receipt.Reject })
		}},
		"signed for another log": {"does not verify", func(s *scene) entry {
			other := s.Clone()
			other.Origin = "other"
			return with(other.Approve(s.hold, s.Alice), func(r entry) { r.Origin = s.Origin })
		}},
	}.run(t, ledger.RuleApproval)
}

func TestRuleReason(t *testing.T) {
	approved := func(edit func(*scene, entry)) func(*scene) entry {
		return func(s *scene) entry {
			return with(s.Approved(s.hold, s.yes(s.Alice)), func(r entry) { edit(s, r) })
		}
	}
	cases{
		"nobody approved":  {"NOT_APPROVED", func(s *scene) entry { return s.Approved(s.hold) }},
		"a quorum of 1":    {"NOT_APPROVED", func(s *scene) entry { s.holdFor(twoAdmins); return s.Approved(s.hold, s.yes(s.Bob)) }},
		"used twice":       {"ALREADY_CONSUMED", approved(func(s *scene, r entry) { s.Append(r) })},
		"another action":   {"ACTION_MISMATCH", approved(func(_ *scene, r entry) { r.Decision.Action[0]++ })},
		"another tool":     {"ACTION_MISMATCH", approved(func(_ *scene, r entry) { r.Decision.Tool = "read" })},
		"another run":      {"UNKNOWN_REQUEST", approved(func(s *scene, r entry) { r.Actor.Run = s.Append(s.Run()) })},
		"a proposal":       {"UNKNOWN_REQUEST", approved(func(s *scene, r entry) { s.propose(s.newcomer()); r.Decision.Request = s.hold })},
		"since rejected":   {"REJECTED", approved(func(s *scene, _ entry) { s.Append(s.Reject(s.hold, s.Bob)) })},
		"expired just now": {"APPROVAL_EXPIRED", approved(func(_ *scene, r entry) { r.Time = r.Decision.Approvals[0].Expires })},
		"backdated":        {"APPROVAL_EXPIRED", approved(func(s *scene, _ entry) { s.Wait(forge.ApprovalLifetime); s.Append(s.Run()) })},
	}.run(t, ledger.RuleReason)
}

// In each case the request is approved, but the receipt does not show it.
func TestRuleWarrant(t *testing.T) {
	byBoth := func(edit func(*receipt.Decision)) func(*scene) entry {
		return func(s *scene) entry {
			s.holdFor(twoAdmins)
			return with(s.Approved(s.hold, s.yes(s.Alice), s.yes(s.Bob)), func(r entry) { edit(r.Decision) })
		}
	}
	cases{
		"lesser needs":     {"needs 2 of admin", byBoth(func(d *receipt.Decision) { d.Needs[0].Count = 1 })},
		"one short":        {"fall short", byBoth(func(d *receipt.Decision) { d.Approvals = d.Approvals[1:] })},
		"one person twice": {"counted twice", byBoth(func(d *receipt.Decision) { d.Approvals[1] = d.Approvals[0] })},
		"out of order":     {"out of order", byBoth(func(d *receipt.Decision) { slices.Reverse(d.Approvals) })},
		"a bad signature":  {"not in the log", byBoth(func(d *receipt.Decision) { d.Approvals[1].Signature[0]++ })},
		"an approval that was never logged": {"not in the log", func(s *scene) entry {
			return with(s.Approved(s.hold, s.yes(s.Alice)), func(r entry) { r.Decision.Approvals[0] = *s.Approve(s.hold, s.Bob).Approval })
		}},
		"an expired approval beside a live one": {"expired", func(s *scene) entry {
			old := s.yes(s.Alice)
			s.Wait(forge.ApprovalLifetime)
			return s.Approved(s.hold, old, s.yes(s.Bob))
		}},
		"an enactment without approvals": {"fall short", func(s *scene) entry { s.propose(s.newcomer()); s.yes(s.Alice); return s.Enact(s.hold) }},
	}.run(t, ledger.RuleWarrant)
}

func TestRuleOutcome(t *testing.T) {
	cases{
		"of a hold": {"", func(s *scene) entry { return s.Outcome(s.hold, receipt.Succeeded) }},
		"a second": {"", func(s *scene) entry {
			allow := s.Append(s.Allow(s.run, s.push))
			s.Append(s.Outcome(allow, receipt.Unknown))
			return s.Outcome(allow, receipt.Succeeded)
		}},
		"by another run": {"", func(s *scene) entry {
			return with(s.Outcome(s.Append(s.Allow(s.run, s.push)), receipt.Failed), func(r entry) { r.Actor.Run = s.Append(s.Run()) })
		}},
	}.run(t, ledger.RuleOutcome)
}

func TestRuleAuthority(t *testing.T) {
	enrol := func(s *scene, edit func(*receipt.Approver)) entry {
		return with(s.Propose(s.newcomer()), func(r entry) { edit(r.Proposal.Change.Approver) })
	}
	agent := func(name, owner string) func(*scene) entry {
		return func(s *scene) entry {
			return s.Propose(receipt.Change{Agent: &receipt.Agent{Name: name, Owner: owner}})
		}
	}
	approved := func(edit func(*scene, entry)) func(*scene) entry {
		return func(s *scene) entry {
			s.propose(s.newcomer())
			return with(s.Enact(s.hold, s.yes(s.Alice)), func(r entry) { edit(s, r) })
		}
	}
	cases{
		"other needs": {"needs 1 of admin, not", func(s *scene) entry {
			return with(s.Propose(s.newcomer()), func(r entry) { r.Proposal.Needs[0].Role = "ops" })
		}},
		"a stranger proposes": {"the proposer", func(s *scene) entry {
			return with(s.Propose(s.newcomer()), func(r entry) { r.Proposal.Proposer = "eve" })
		}},
		"a key under a second name": {"already enrolled", func(s *scene) entry { return enrol(s, func(a *receipt.Approver) { a.Key = s.Bob.Key }) }},
		"the gate's key":            {"the gate holds", func(s *scene) entry { return enrol(s, func(a *receipt.Approver) { a.Key = s.ReceiptKey.Public() }) }},
		"an agent's name again":     {"already an agent", agent(forge.Agent, "bob")},
		"a stranger's agent":        {"eve is not enrolled", agent("tester", "eve")},
		"nobody approved":           {"NOT_APPROVED", func(s *scene) entry { s.propose(s.newcomer()); return s.Enact(s.hold) }},
		"enacted twice":             {"ALREADY_CONSUMED", approved(func(s *scene, r entry) { s.Append(r) })},
		"another change":            {"ACTION_MISMATCH", approved(func(_ *scene, r entry) { r.Enactment.Change.Approver.Person = "mallory" })},
		"a hold":                    {"UNKNOWN_REQUEST", approved(func(s *scene, r entry) { r.Enactment.Request = s.run + 1 })},
		"too late":                  {"UNKNOWN_REQUEST", approved(func(_ *scene, r entry) { r.Time = r.Time.Add(forge.RequestLifetime) })},
		"overtaken, then enacted":   {"already enrolled", approved(func(s *scene, _ entry) { s.Enrol("eve", "admin") })},
		"overtaken, then approved": {"already enrolled", func(s *scene) entry {
			s.propose(s.newcomer())
			s.Enrol("eve", "admin")
			return s.Approve(s.hold, s.Bob)
		}},
	}.run(t, ledger.RuleAuthority)
}
