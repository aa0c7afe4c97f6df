package gate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
)

// Propose logs an admin's proposal for a change of authority. Nothing changes
// until the admins have approved it through [Gate.Answer].
func (g *Gate) Propose(ctx context.Context, caller *Caller, req *api.Propose) (*api.Proposed, error) {
	if err := caller.must(asApprover); err != nil {
		return nil, err
	}
	if !slices.Contains(caller.approver.Roles, receipt.Admin) {
		return nil, ErrForbidden.with("only an admin can propose a change, and this key of %s is not an admin's", caller.approver.Person)
	}
	change := req.Change()
	if err := change.Validate(); err != nil {
		return nil, ErrInvalid.with("%v", err)
	}
	proposed := new(api.Proposed)
	var err error
	if req.Policy != nil {
		_, err = compile([]byte(*req.Policy))
	} else if req.Agent != nil {
		proposed.Token, err = g.newToken(asAgent)
	}
	if err != nil {
		return nil, err
	}
	proofs, err := g.update(ctx, func(tx *log.Tx, now receipt.Time) error {
		index, err := g.record(tx, &receipt.Receipt{Time: now, Proposal: &receipt.Proposal{
			Change: change, Proposer: caller.approver.Person, Needs: g.ledger.Genesis.Needs(), Expires: now.Add(g.cfg.Limits.Request),
		}})
		switch {
		case err != nil:
			return err
		case req.Policy != nil:
			tx.Set(policyKey(*change.Policy), []byte(*req.Policy))
		case req.Agent != nil:
			g.grant(tx, proposed.Token, credential{Kind: asAgent, Agent: req.Agent.Name, Index: index})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	proposed.Logged = logged(proofs[0])
	return proposed, nil
}

// proposedRules returns the policy that q would set, if it would set one.
func proposedRules(tx *log.Tx, q *ledger.Request) (*rules, error) {
	if q.Change == nil || q.Change.Policy == nil {
		return nil, nil
	}
	return loadRules(tx.Get, *q.Change.Policy)
}

// enact puts into effect a proposal whose last approval tx has just staged.
func (g *Gate) enact(tx *log.Tx, request uint64, q *ledger.Request, proposed *rules, now receipt.Time) {
	_, err := g.record(tx, &receipt.Receipt{Time: now, Enactment: &receipt.Enactment{
		Change: *q.Change, Request: request, Needs: q.Needs, Approvals: g.ledger.Quorum(q, now),
	}})
	if err != nil {
		// The ledger checked the change along with that approval, and cannot take
		// the approval back. A panic stops the log with neither on disk.
		panic(err)
	}
	if proposed != nil {
		g.rules.Store(proposed)
	}
}

// approvers returns all who are enrolled, by name. g.mu must be held.
func (g *Gate) approvers() []receipt.Approver {
	return slices.SortedFunc(maps.Values(g.ledger.Approvers), func(a, b receipt.Approver) int {
		return cmp.Or(cmp.Compare(a.Person, b.Person), slices.Compare(a.Key[:], b.Key[:]))
	})
}

func (g *Gate) announce(approvers []receipt.Approver) {
	if g.cfg.Enrolled != nil && approvers != nil {
		g.cfg.Enrolled(approvers)
	}
}
