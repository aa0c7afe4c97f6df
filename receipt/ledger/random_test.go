package ledger_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/forge"
	"github.com/gatelog/gatelog/receipt/ledger"
)

// An operator makes up receipts. It looks at the ledger so that many are
// accepted, and also names what has ended or never was.
type operator struct {
	*scene
	*rand.Rand
	l      *ledger.Ledger
	people []forge.Person
}

func pick[T any](o *operator, from ...T) T { return from[o.IntN(len(from))] }

// recent returns one of the last keys of m, or now and then any index.
func recent[T any](o *operator, m map[uint64]T) uint64 {
	if keys := slices.Sorted(maps.Keys(m)); len(keys) > 0 && o.IntN(10) > 0 {
		return pick(o, keys[max(0, len(keys)-3):]...)
	}
	return 1 + o.Uint64N(o.Size())
}

func (o *operator) change(run uint64) change {
	person, agent, resource := pick(o, o.people...), pick(o, forge.Agent, "other"), pick(o, "db", "mail")
	limit := receipt.Limit{Calls: pick[uint64](o, 0, 2, 50), Amount: pick(o, "", "1.5")}
	return pick(o,
		change{Approver: &person.Approver}, change{Agent: &receipt.Agent{Name: agent, Owner: "alice"}},
		change{Resource: &receipt.Resource{ID: resource, Owner: pick(o, "alice", "alice", "bob")}}, change{Unprotect: "mail"},
		change{Member: &receipt.Member{Team: "ops", Person: person.Person}},
		change{Grant: &receipt.Grant{Resource: resource, Agent: agent, Seconds: 3600}},
		change{Grant: &receipt.Grant{Resource: resource, Run: run, Seconds: 60}},
		change{Grant: &receipt.Grant{Resource: resource, Team: "ops", Seconds: 3600}},
		change{Budget: &receipt.Budget{EachRun: agent, Limit: limit}}, change{Budget: &receipt.Budget{Run: run, Limit: limit}},
		change{Unlock: run}, change{Auditor: true}, unfreeze)
}

func (o *operator) next() entry {
	run, grant := recent(o, o.l.Runs), recent(o, o.l.Grants)
	r := &receipt.Receipt{Origin: o.Origin, Time: o.Now}
	actor := &receipt.Actor{Owner: "alice", Agent: forge.Agent, Run: run, Planner: "p", Model: "m"}
	var isTainted bool
	if live := o.l.Run(run, o.Now); live != nil {
		actor.Agent, isTainted = live.Actor.Agent, o.l.Marks(live).Tainted
	}
	switch roll := o.IntN(20); {
	case roll < 2:
		r.Actor, actor.Run = actor, 0
		r.Run = &receipt.Run{Expires: o.Now.Add(pick(o, time.Minute, time.Hour))}
		*pick(o, &r.Run.Parent, &r.Run.Continues, new(uint64)) = run
	case roll < 7:
		r = o.Decide(o.run, o.push, pick(o, receipt.PolicyAllow, receipt.PolicyAllow, receipt.ApprovalRequired, receipt.RunLocked, receipt.RunRevoked), 0)
		d := r.Decision
		r.Actor, d.Tainted, d.Taints, d.Risk, d.Claimed = actor, isTainted, d.Effect == receipt.Allow && o.IntN(8) == 0, 2, pick[receipt.Risk](o, 0, 0, 0, 1)
		if d.Effect == receipt.Hold {
			d.Expires = o.Now.Add(30 * time.Second)
		}
		if d.Effect != receipt.Deny && o.IntN(2) == 0 {
			under(grant, r)
		}
	case roll < 10:
		c, proposer := o.change(run), pick(o, "alice", "bob")
		needs, err := o.l.Needs(c, proposer, o.Now)
		if err != nil {
			needs = o.l.Genesis.Needs()
		}
		r.Proposal = &receipt.Proposal{Change: c, Proposer: proposer, Needs: needs, Expires: o.Now.Add(30 * time.Second)}
		if c.Grant != nil && c.Grant.Run != 0 {
			r.Actor, r.Proposal.Proposer = actor, ""
		}
	case roll < 18:
		return o.advance()
	case roll < 19:
		return o.Revoke(pick(o, o.people...), pick(o, revoked{Run: run}, revoked{Lock: run}, revoked{Token: "other"}, revoked{Agent: "other"},
			revoked{Auditor: true}, revoked{Grant: grant}, revoked{Member: aliceInOps}, keyOf(pick(o, o.people[1:]...)), pick(o, freeze, token, revoked{Lock: run})))
	default:
		return pick(o, o.Erase(), &receipt.Receipt{Origin: o.Origin, Time: o.Now, Actor: actor, Outcome: &receipt.Outcome{Allow: o.Size() - 1, Status: receipt.Failed, Reporter: receipt.ByGate}})
	}
	return r
}

// advance answers a request, or tries to use the approvals that it has.
func (o *operator) advance() entry {
	q := o.l.Requests[recent(o, o.l.Requests)]
	if q == nil {
		return o.Run()
	}
	_, isTainted := o.l.Asker(q)
	if len(q.Approvals) == 0 {
		return o.Approve(q.Index, pick(o, o.Alice, pick(o, o.people...)), func(a approval) { a.Tainted = isTainted })
	}
	if q.Change != nil {
		return with(o.Enact(q.Index), func(r entry) { r.Enactment.Approvals, r.Enactment.Tainted = q.Approvals, isTainted })
	}
	return with(o.Approved(q.Index), func(r entry) { r.Decision.Approvals, r.Decision.Tainted = q.Approvals, isTainted })
}

// One ledger sees every receipt and is never swept. The other is restored from
// its snapshot before each, and so keeps no trace of a refused one.
func TestRandomReceipts(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(8) {
		s := newScene()
		o := &operator{s, rand.New(rand.NewPCG(seed, 0)), replay(t, s.History), []forge.Person{s.Alice, s.Bob, s.Person("dana", "ops")}}
		snapshot := must(replay(t, s.History).Snapshot())
		for step := range 600 {
			if o.IntN(100) == 0 {
				o.Wait(pick(o, -time.Minute, time.Minute, time.Hour))
			}
			data := o.Sign(o.next())
			r, restored := &must(receipt.Parse(data)).Receipt, must(ledger.Restore(snapshot))
			err, again := o.l.Apply(r, tile.LeafHash(data)), apply(restored, data)
			if fmt.Sprint(err) != fmt.Sprint(again) {
				t.Fatalf("seed %d, step %d, %s: got %v, but %v after a restore", seed, step, r.Summary(), err, again)
			}
			before := snapshot
			snapshot = must(restored.Snapshot())
			if v, refused := errors.AsType[*ledger.Violation](err); refused {
				seen[string(v.Rule)]++
				if !bytes.Equal(before, snapshot) {
					t.Fatalf("seed %d, step %d: %v changed the state", seed, step, err)
				}
				continue
			}
			seen[string(o.Receipt(o.Append(r)).Kind())]++
			if d := r.Decision; d != nil && d.Effect == receipt.Allow {
				seen[cmp.Or(d.Resource, string(d.Reason))]++
			}
		}
		if !bytes.Equal(snapshot, must(o.l.Snapshot())) {
			t.Errorf("seed %d: restoring changed the final state", seed)
		}
	}
	for _, want := range []string{"run", "enactment", "revocation", "erasure", "outcome", "db", "APPROVED", "BARRED", "GRANT", "BUDGET", "REVOCATION", "AUTHORITY", "RUN_LIVE"} {
		if seen[want] == 0 {
			t.Errorf("no history had %s: %v", want, seen)
		}
	}
}
