package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gatelog/gatelog/receipt"
)

// A kind is a kind of credential.
type kind string

const (
	asAgent    kind = "agent"
	asRun      kind = "run"
	asAuditor  kind = "auditor"
	asApprover kind = "approver"
)

func (k kind) credential() string {
	switch k {
	case asRun:
		return "a run's token"
	case asApprover:
		return "an approver's key"
	}
	return "an " + string(k) + "'s token"
}

// A Caller is someone whom [Gate.Authenticate] has recognised. All that it says
// comes from the gate's state, and nothing from the request.
type Caller struct {
	kind       kind
	credential *credential      // of all but an approver
	approver   receipt.Approver // of an approver
	actor      receipt.Actor    // of a run; of an agent, the owner and the name
	labels     labels           // of a run, in clear
	revoked    bool             // of a run
}

// IsAuditor reports whether the caller may read everything.
func (c *Caller) IsAuditor() bool { return c.kind == asAuditor }

// Approver returns the enrolment of the caller's key.
func (c *Caller) Approver() (*receipt.Approver, error) { return &c.approver, c.must(asApprover) }

func (c *Caller) must(kinds ...kind) error {
	if slices.Contains(kinds, c.kind) {
		return nil
	}
	wanted := make([]string, len(kinds))
	for i, k := range kinds {
		wanted[i] = k.credential()
	}
	err := ErrForbidden.with("this takes %s, not %s", strings.Join(wanted, " or "), c.kind.credential())
	if c.kind == asAgent && slices.Contains(kinds, asRun) {
		return err.hint("POST /v1/runs with this token answers with a run's token")
	}
	return err
}

// mayRead reports whether the caller may see what belongs to actor (nil for a
// change of authority) and awaits needs.
func (c *Caller) mayRead(actor *receipt.Actor, needs receipt.Needs) bool {
	switch {
	case c.kind == asAuditor:
		return true
	case actor == nil:
		return c.approver.IsAdmin() || c.mayApprove(needs, "")
	case c.kind == asApprover:
		return actor.Owner == c.approver.Person || c.mayApprove(needs, actor.Owner)
	}
	return actor.Agent == c.actor.Agent && (c.kind == asAgent || actor.Run == c.actor.Run)
}

func (c *Caller) mayApprove(needs receipt.Needs, owner string) bool {
	return c.kind == asApprover && needs.Wants(c.approver, owner)
}

// mayReadReceipt reports whether r, at index, is the caller's own, is theirs to
// approve, or stops an agent or a run of theirs.
func (g *Gate) mayReadReceipt(c *Caller, index uint64, r *receipt.Receipt) bool {
	actor, needs, by := parties(index, r)
	return !c.revoked && (c.mayRead(actor, needs) ||
		c.kind == asApprover && (by == c.approver.Person || r.Revocation != nil && g.owns(c.approver.Person, r.Revocation.Revoked)))
}

// owns reports whether what is revoked is known to be a person's agent or run.
func (g *Gate) owns(person string, what receipt.Revoked) bool {
	if run := cmp.Or(what.Run, what.Lock); run != 0 {
		r, err := g.receipt(run) // the ledger forgets a run that has ended
		return err == nil && r.Run != nil && r.Actor.Owner == person
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	agent := g.ledger.Agents[cmp.Or(what.Agent, what.Token)]
	return agent != nil && agent.Owner == person
}

// parties returns whose run r is part of, who must approve it, and which person did it.
func parties(index uint64, r *receipt.Receipt) (actor *receipt.Actor, needs receipt.Needs, by string) {
	switch actor = r.Actor; {
	case r.Run != nil:
		actor = new(*r.Actor)
		actor.Run = index
	case r.Decision != nil:
		needs = r.Decision.Needs
	case r.Proposal != nil:
		needs = r.Proposal.Needs
	case r.Enactment != nil:
		needs = r.Enactment.Needs
	case r.Approval != nil:
		by = r.Approval.Person
	case r.Revocation != nil:
		by = r.Revocation.By
	case r.Erasure != nil:
		by = r.Erasure.By
	}
	return actor, needs, by
}
