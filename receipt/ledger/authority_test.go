package ledger_test

import (
	"testing"
	"time"

	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/forge"
	"github.com/gatelog/gatelog/receipt/ledger"
)

type (
	change  = receipt.Change
	revoked = receipt.Revoked
)

var (
	freeze, unfreeze = revoked{Freeze: true}, change{Unfreeze: true}
	token, reissue   = revoked{Token: forge.Agent}, change{Agent: &receipt.Agent{Name: forge.Agent, Owner: "alice"}}
	aliceInOps       = &receipt.Member{Team: "ops", Person: "alice"}
)

func (s *scene) revoke(what revoked) { s.Append(s.Revoke(s.Alice, what)) }

func (s *scene) pass(c change) { s.Pass(s.Propose(c), s.Alice) }

func (s *scene) passOwn(c change) { s.Pass(s.ProposeOwn(s.Alice, c), s.Alice) }

func (s *scene) allow() entry { return s.Allow(s.run, s.push) }

func (s *scene) child() { s.run = s.Append(s.Child(s.run)) }

func (s *scene) taint() { s.Append(with(s.allow(), func(r entry) { r.Decision.Taints = true })) }

func tainted(r entry) entry { return with(r, func(r entry) { r.Decision.Tainted = true }) }

func understated(r entry) entry {
	return with(r, func(r entry) { r.Decision.Risk, r.Decision.Claimed = 3, 1 })
}

func keyOf(p forge.Person) revoked { return revoked{Key: new(p.Key.Fingerprint())} }

// spare has a proposal approved, and returns what enacts it later.
func (s *scene) spare(proposal entry) func() entry {
	request := s.Append(proposal)
	yes := s.Append(s.Approve(request, s.Alice))
	return func() entry { return s.Enact(request, yes) }
}

func toAgent() receipt.Grant { return receipt.Grant{Resource: "db", Agent: forge.Agent, Seconds: 7200} }

// granted protects Alice's db, and opens it to her agent.
func (s *scene) granted() uint64 { s.Protect("db", s.Alice); return s.Grant(s.Alice, toAgent()) }

// teamGranted protects Bob's db, and opens it to a team that has Alice in it.
func (s *scene) teamGranted() uint64 {
	s.Protect("db", s.Bob)
	s.pass(change{Member: aliceInOps})
	return s.Grant(s.Bob, receipt.Grant{Resource: "db", Team: "ops", Seconds: 7200})
}

func under(grant uint64, r entry) entry {
	return with(r, func(r entry) { r.Decision.Resource, r.Decision.Grant = "db", grant })
}

func calls(n uint64, b receipt.Budget) change { b.Calls = n; return change{Budget: &b} }

var ofAgent, ofEachRun = receipt.Budget{Agent: forge.Agent}, receipt.Budget{EachRun: forge.Agent}

func TestAuthorityAccepted(t *testing.T) {
	cases{
		"a grant to an agent": {"", func(s *scene) entry { return under(s.granted(), s.allow()) }},
		"a grant to a team":   {"", func(s *scene) entry { return under(s.teamGranted(), s.allow()) }},
		"a grant that the parent asked for": {"", func(s *scene) entry {
			s.Protect("db", s.Alice)
			grant := s.Size()
			s.Pass(s.Ask(s.run, "db"), s.Alice)
			s.child()
			return under(grant, s.allow())
		}},
		"an unfrozen gate": {"", func(s *scene) entry { s.revoke(freeze); s.pass(unfreeze); return s.allow() }},
		"an unlocked run": {"", func(s *scene) entry {
			s.revoke(revoked{Lock: s.run})
			s.passOwn(change{Unlock: s.run})
			return s.allow()
		}},
		"a new token":              {"", func(s *scene) entry { s.revoke(token); s.pass(reissue); return s.Allow(s.Append(s.Run()), s.push) }},
		"a revoked child's parent": {"", func(s *scene) entry { s.revoke(revoked{Run: s.Append(s.Child(s.run))}); return s.allow() }},
		"a revoked run's outcome": {"", func(s *scene) entry {
			allow := s.Append(s.allow())
			s.revoke(revoked{Run: s.run})
			return s.Outcome(allow, receipt.NotRun)
		}},
		"an approval given again, knowing of taint": {"", func(s *scene) entry {
			s.yes(s.Alice)
			s.taint()
			return tainted(s.Approved(s.hold, s.Append(s.Approve(s.hold, s.Alice, func(a approval) { a.Tainted = true }))))
		}},
		"the last call of a budget": {"", func(s *scene) entry { s.passOwn(calls(2, ofAgent)); s.Append(s.allow()); return s.allow() }},
		"a run's budget that the admins raised": {"", func(s *scene) entry {
			s.passOwn(calls(1, ofEachRun))
			s.Append(s.allow())
			s.pass(calls(0, receipt.Budget{Run: s.run}))
			return s.allow()
		}},
		"the last admin, on purpose": {"", func(s *scene) entry {
			s.revoke(keyOf(s.Bob))
			return with(s.Revoke(s.Alice, keyOf(s.Alice)), func(r entry) { r.Revocation.Revoked.LastAdmin = true })
		}},
		"a person's own key": {"", func(s *scene) entry { dana := s.Enrol("dana", "ops"); return s.Revoke(dana, keyOf(dana)) }},
		"an erasure":         {"", func(s *scene) entry { return s.Erase() }},
	}.run(t, "")
}

func TestRuleBarred(t *testing.T) {
	for name, c := range map[string]struct {
		reason receipt.Reason
		bar    func(*scene)
	}{
		"a revoked run":    {receipt.RunRevoked, func(s *scene) { s.revoke(revoked{Run: s.run}) }},
		"a revoked parent": {receipt.RunRevoked, func(s *scene) { parent := s.run; s.child(); s.revoke(revoked{Run: parent}) }},
		"a revoked agent":  {receipt.RunRevoked, func(s *scene) { s.revoke(revoked{Agent: forge.Agent}) }},
		"a reissued token": {receipt.RunRevoked, func(s *scene) { s.revoke(token); s.pass(reissue) }},
		"revoked, unlocked": {receipt.RunRevoked, func(s *scene) {
			s.revoke(revoked{Lock: s.run})
			s.revoke(revoked{Run: s.run})
			s.passOwn(change{Unlock: s.run})
		}},
		"a freeze": {receipt.GateFrozen, func(s *scene) { s.revoke(revoked{Lock: s.run}); s.revoke(freeze) }},
		"a lock":   {receipt.RunLocked, func(s *scene) { s.revoke(revoked{Lock: s.run}) }},
		"a child's low claim": {receipt.RunLocked, func(s *scene) {
			s.Append(understated(s.Decide(s.Append(s.Child(s.run)), s.push, receipt.RunLocked, 0)))
		}},
		"an inherited lock": {receipt.RunLocked, func(s *scene) {
			s.Wait(forge.RunLifetime)
			s.run = s.Append(with(s.Run(), func(r entry) { r.Run.Continues, r.Run.Locked = s.run, true }))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			s.Protect("db", s.Alice)
			denial := s.Decide(s.run, s.push, c.reason, 0)
			expect(t, s.History, denial, ledger.RuleBarred, "nothing bars")
			c.bar(s)
			expect(t, s.History, s.Decide(s.run, s.push, c.reason, 0), "", "")
			for _, r := range []entry{s.allow(), s.Hold(s.run, s.push), s.Deny(s.run, s.push), s.Child(s.run), s.Ask(s.run, "db")} {
				expect(t, s.History, r, ledger.RuleBarred, "")
			}
		})
	}
	cases{
		"a low claim that is allowed": {"RUN_LOCKED", func(s *scene) entry { return understated(s.allow()) }},
		"a run with a revoked token":  {"token", func(s *scene) entry { s.revoke(token); return s.Run() }},
		"a session that sheds its token's revocation": {"continues", func(s *scene) entry {
			s.revoke(token)
			s.pass(reissue)
			s.Wait(forge.RunLifetime)
			return with(s.Run(), func(r entry) { r.Run.Continues = s.run })
		}},
	}.run(t, ledger.RuleBarred)
}

func TestRuleTaint(t *testing.T) {
	cases{
		"hidden": {"decision", func(s *scene) entry { s.taint(); return s.allow() }},
		"hidden by a child": {"decision", func(s *scene) entry {
			parent := s.run
			child := s.Append(s.Child(parent))
			s.taint()
			return s.Allow(child, s.push)
		}},
		"made up":                {"decision", func(s *scene) entry { return tainted(s.allow()) }},
		"kept from the approver": {"approval", func(s *scene) entry { s.taint(); return s.Approve(s.hold, s.Alice) }},
	}.run(t, ledger.RuleTaint)
}

func TestRuleGrant(t *testing.T) {
	const closed = "does not open"
	after := func(grant func(*scene) uint64, event func(*scene, uint64)) func(*scene) entry {
		return func(s *scene) entry { id := grant(s); event(s, id); return under(id, s.allow()) }
	}
	own, team := (*scene).granted, (*scene).teamGranted
	propose := func(owner func(*scene) forge.Person, edit func(*scene, *receipt.Grant)) func(*scene) entry {
		return func(s *scene) entry {
			s.Protect("db", owner(s))
			g := toAgent()
			edit(s, &g)
			return s.ProposeOwn(owner(s), change{Grant: &g})
		}
	}
	alice, bob := func(s *scene) forge.Person { return s.Alice }, func(s *scene) forge.Person { return s.Bob }
	cases{
		"no such grant":      {closed, func(s *scene) entry { return under(s.hold, s.allow()) }},
		"revoked":            {closed, after(own, func(s *scene, id uint64) { s.revoke(revoked{Grant: id}) })},
		"expired":            {closed, after(own, func(s *scene, _ uint64) { s.Wait(2 * time.Hour) })},
		"its key is revoked": {closed, after(team, func(s *scene, _ uint64) { s.revoke(keyOf(s.Bob)) })},
		"out of the team":    {closed, after(team, func(s *scene, _ uint64) { s.revoke(revoked{Member: aliceInOps}) })},
		"protected anew":     {closed, after(own, func(s *scene, _ uint64) { s.pass(change{Unprotect: "db"}); s.Protect("db", s.Alice) })},
		"another resource": {closed, func(s *scene) entry {
			return with(under(s.granted(), s.allow()), func(r entry) { r.Decision.Resource = "x" })
		}},
		"another tool": {closed, func(s *scene) entry {
			s.Protect("db", s.Alice)
			g := toAgent()
			g.Tools = []string{"read"}
			return under(s.Grant(s.Alice, g), s.allow())
		}},
		"another run's": {closed, func(s *scene) entry {
			s.Protect("db", s.Alice)
			return under(s.Grant(s.Alice, receipt.Grant{Resource: "db", Run: s.Append(s.Run()), Seconds: 60}), s.allow())
		}},
		"of no resource":     {"no resource", propose(alice, func(_ *scene, g *receipt.Grant) { g.Resource = "x" })},
		"to another's agent": {"owner's agents", propose(bob, func(*scene, *receipt.Grant) {})},
		"to another's run":   {"owner's agents", propose(bob, func(s *scene, g *receipt.Grant) { g.Agent, g.Run = "", s.run })},
		"to a child":         {"started by another", propose(alice, func(s *scene, g *receipt.Grant) { g.Agent, g.Run = "", s.Append(s.Child(s.run)) })},
		"to a team that all left": {"no member", propose(bob, func(s *scene, g *receipt.Grant) {
			s.pass(change{Member: aliceInOps})
			s.revoke(revoked{Member: aliceInOps})
			g.Agent, g.Team = "", "ops"
		})},
	}.run(t, ledger.RuleGrant)
}

func TestRuleBudget(t *testing.T) {
	cases{
		"an agent's, over two runs": {"agent coder", func(s *scene) entry {
			s.passOwn(calls(1, ofAgent))
			s.Append(s.Allow(s.Append(s.Run()), s.push))
			return s.allow()
		}},
		"a run's, spent by its child": {"run 1 ", func(s *scene) entry {
			s.passOwn(calls(1, receipt.Budget{Run: s.run}))
			s.Append(s.Allow(s.Append(s.Child(s.run)), s.push))
			return s.Allow(s.Append(s.Child(s.run)), s.push)
		}},
		"with an approval": {"run 1 ", func(s *scene) entry {
			s.passOwn(calls(1, ofEachRun))
			s.Append(s.allow())
			return s.Approved(s.hold, s.yes(s.Alice))
		}},
		"each run's, after the owner set a looser one": {"run 1 ", func(s *scene) entry {
			s.passOwn(calls(1000, receipt.Budget{Run: s.run}))
			s.passOwn(calls(1, ofEachRun))
			s.Append(s.allow())
			return s.allow()
		}},
	}.run(t, ledger.RuleBudget)
}

func TestRuleRevocation(t *testing.T) {
	missing := func(what revoked) func(*scene) entry { return func(s *scene) entry { return s.Revoke(s.Alice, what) } }
	cases{
		"no such run":    {"no such thing", missing(revoked{Run: 99})},
		"no such agent":  {"no such thing", missing(revoked{Token: "x"})},
		"no such grant":  {"no such thing", missing(revoked{Grant: 1})},
		"no such member": {"no such thing", missing(revoked{Member: aliceInOps})},
		"a key twice":    {"no such thing", func(s *scene) entry { s.revoke(keyOf(s.Bob)); return s.Revoke(s.Alice, keyOf(s.Bob)) }},
		"a freeze twice": {"already frozen", func(s *scene) entry { s.revoke(freeze); return s.Revoke(s.Alice, freeze) }},
		"the last admin": {"never again", func(s *scene) entry { s.revoke(keyOf(s.Bob)); return s.Revoke(s.Alice, keyOf(s.Alice)) }},
		"another's run":  {"not for dana", func(s *scene) entry { return s.Revoke(s.Enrol("dana", "ops"), revoked{Run: s.run}) }},
		"by a former admin": {"not for bob", func(s *scene) entry {
			s.Enrol("bob", "ops")
			s.revoke(keyOf(s.Bob))
			return s.Revoke(s.Bob, freeze)
		}},
		"by an owner with no key": {"not for alice", func(s *scene) entry { s.revoke(keyOf(s.Alice)); return s.Revoke(s.Alice, token) }},
	}.run(t, ledger.RuleRevocation)
}

func TestRuleErasure(t *testing.T) {
	cases{
		"of the future": {"after it", func(s *scene) entry { return with(s.Erase(), func(r entry) { r.Erasure.To++ }) }},
		"by a stranger": {"not enrolled", func(s *scene) entry { return with(s.Erase(), func(r entry) { r.Erasure.By = "eve" }) }},
	}.run(t, ledger.RuleErasure)
}

func TestChildren(t *testing.T) {
	cases{
		"of no run": {"no live run", func(s *scene) entry { return with(s.Child(s.run), func(r entry) { r.Run.Parent = s.hold }) }},
		"of another agent's run": {"no live run", func(s *scene) entry {
			s.pass(change{Agent: &receipt.Agent{Name: "other", Owner: "alice"}})
			return with(s.Child(s.run), func(r entry) { r.Actor.Agent = "other" })
		}},
		"too deep": {"deep", func(s *scene) entry {
			for range ledger.MaxDepth - 1 {
				s.child()
			}
			return s.Child(s.run)
		}},
	}.run(t, ledger.RuleActor)
	cases{
		"outliving the parent": {"the run", func(s *scene) entry { return with(s.Child(s.run), func(r entry) { r.Run.Expires++ }) }},
		"a hold that outlives its grant": {"the request", func(s *scene) entry {
			grant := s.granted()
			s.Wait(90 * time.Minute)
			return under(grant, s.Hold(s.run, s.push))
		}},
	}.run(t, ledger.RuleLifetime)
}

// What was approved before authority was lost stays unusable when it comes back.
func TestApprovalsDoNotComeBack(t *testing.T) {
	cases{
		"a team left and rejoined": {"GRANT_REVOKED", func(s *scene) entry {
			s.hold = s.Append(under(s.teamGranted(), s.Hold(s.run, s.push)))
			yes := s.yes(s.Alice)
			s.revoke(revoked{Member: aliceInOps})
			s.pass(change{Member: aliceInOps})
			return s.Approved(s.hold, yes)
		}},
		"a grant revoked and made again": {"GRANT_REVOKED", func(s *scene) entry {
			grant := s.granted()
			s.hold = s.Append(under(grant, s.Hold(s.run, s.push)))
			yes := s.yes(s.Alice)
			s.revoke(revoked{Grant: grant})
			return under(s.Grant(s.Alice, toAgent()), s.Approved(s.hold, yes))
		}},
		"a freeze": {"REQUEST_REVOKED", func(s *scene) entry {
			yes := s.yes(s.Alice)
			s.revoke(freeze)
			s.pass(unfreeze)
			return s.Approved(s.hold, yes)
		}},
		"a revoked key": {"NOT_APPROVED", func(s *scene) entry { yes := s.yes(s.Bob); s.revoke(keyOf(s.Bob)); return s.Approved(s.hold, yes) }},
		"later taint":   {"NOT_APPROVED", func(s *scene) entry { yes := s.yes(s.Bob); s.taint(); return tainted(s.Approved(s.hold, yes)) }},
	}.run(t, ledger.RuleReason)
}

func TestRevocationsStick(t *testing.T) {
	const overtaken = "overtaken"
	// twice approves a change two times, and keeps one for after it is revoked.
	twice := func(c change, what revoked) func(*scene) entry {
		return func(s *scene) entry { later := s.spare(s.Propose(c)); s.pass(c); s.revoke(what); return later() }
	}
	anew := func(proposal func(*scene) entry) func(*scene) entry {
		return func(s *scene) entry {
			s.Protect("db", s.Alice)
			later := s.spare(proposal(s))
			s.pass(change{Unprotect: "db"})
			s.Protect("db", s.Alice)
			return later()
		}
	}
	cases{
		"a spare token":           {overtaken, twice(change{Agent: &receipt.Agent{Name: "other", Owner: "alice"}}, revoked{Token: "other"})},
		"a spare auditor's token": {overtaken, twice(change{Auditor: true}, revoked{Auditor: true})},
		"a spare membership":      {overtaken, twice(change{Member: aliceInOps}, revoked{Member: aliceInOps})},
		"a spare unfreeze":        {"REQUEST_REVOKED", func(s *scene) entry { s.revoke(freeze); return twice(unfreeze, freeze)(s) }},
		"a spare unlock": {overtaken, func(s *scene) entry {
			s.revoke(revoked{Lock: s.run})
			later := s.spare(s.ProposeOwn(s.Alice, change{Unlock: s.run}))
			s.revoke(revoked{Lock: s.run})
			return later()
		}},
		"a grant of an earlier resource":   {overtaken, anew(func(s *scene) entry { return s.Ask(s.run, "db") })},
		"unprotecting an earlier resource": {overtaken, anew(func(s *scene) entry { return s.Propose(change{Unprotect: "db"}) })},
		"a grant to a run since revoked": {"REQUEST_REVOKED", func(s *scene) entry {
			s.Protect("db", s.Alice)
			later := s.spare(s.Ask(s.run, "db"))
			s.revoke(revoked{Run: s.run})
			return later()
		}},
		"a revoked agent": {"already an agent", func(s *scene) entry { s.revoke(revoked{Agent: forge.Agent}); return s.Propose(reissue) }},
		"a revoked key":   {"cannot come back", func(s *scene) entry { s.revoke(keyOf(s.Bob)); return s.Propose(change{Approver: &s.Bob.Approver}) }},
		"an agent for someone who has gone": {"bob is not enrolled", func(s *scene) entry {
			s.revoke(keyOf(s.Bob))
			return s.Propose(change{Agent: &receipt.Agent{Name: "other", Owner: "bob"}})
		}},
	}.run(t, ledger.RuleAuthority)
}

func TestWhoSignsAChange(t *testing.T) {
	cases{
		"an admin in place of the owner": {"needs alice", func(s *scene) entry { s.Protect("db", s.Alice); return s.Propose(change{Grant: new(toAgent())}) }},
		"an owner loosens a budget":      {"needs 1 of admin", func(s *scene) entry { s.passOwn(calls(1, ofAgent)); return s.ProposeOwn(s.Alice, calls(2, ofAgent)) }},
		"a tightening that has become a loosening": {"needs 1 of admin", func(s *scene) entry {
			later := s.spare(s.ProposeOwn(s.Alice, calls(9, ofAgent)))
			s.passOwn(calls(1, ofAgent))
			return later()
		}},
		"unlocking what is not locked":  {"not locked", func(s *scene) entry { return s.Propose(change{Unlock: s.run}) }},
		"unfreezing what is not frozen": {"not frozen", func(s *scene) entry { return s.Propose(unfreeze) }},
	}.run(t, ledger.RuleAuthority)
}
