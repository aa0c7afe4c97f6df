package ledger

import (
	"slices"

	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/receipt"
)

// An Agent is the state of an enrolled agent.
type Agent struct {
	Owner string `cbor:"1,keyasint"`
	// Request is the proposal that enrolled it, or zero for the genesis.
	Request uint64 `cbor:"2,keyasint"`
}

func (l *Ledger) begin(r *receipt.Receipt) error {
	g := r.Genesis
	if g.ReceiptKey == g.LogKey {
		return violation(RuleGenesis, "receipts and checkpoints need a key each")
	}
	if _, ok := g.Needs().Fill(g.Admins); !ok {
		return violation(RuleGenesis, "changes need %v, and there are fewer people than that", g.Needs())
	}
	next := Ledger{state: state{
		Origin:    r.Origin,
		Genesis:   g,
		Policy:    g.Policy,
		Approvers: map[keys.Fingerprint]receipt.Approver{},
		People:    map[string]bool{},
		Agents:    map[string]Agent{},
		Runs:      map[uint64]*Run{},
		Requests:  map[uint64]*Request{},
	}}
	var changes []receipt.Change
	for _, admin := range g.Admins {
		changes = append(changes, receipt.Change{Approver: &admin})
	}
	for _, agent := range g.Agents {
		changes = append(changes, receipt.Change{Agent: &agent})
	}
	for _, c := range changes {
		if err := next.checkChange(c); err != nil {
			return err
		}
		next.change(c, 0)
	}
	*l = next
	return nil
}

func (l *Ledger) propose(p *receipt.Proposal, leaf receipt.Hash, now receipt.Time) error {
	if needs := l.Genesis.Needs(); !slices.Equal(p.Needs, needs) {
		return violation(RuleAuthority, "a change needs %v, not %v", needs, p.Needs)
	}
	if !l.People[p.Proposer] {
		return violation(RuleAuthority, "the proposer %s is not enrolled", p.Proposer)
	}
	if err := l.checkChange(p.Change); err != nil {
		return err
	}
	if err := checkLifetime("request", p.Expires, now, MaxRequestLifetime); err != nil {
		return err
	}
	l.Requests[l.Size] = &Request{Leaf: leaf, Change: &p.Change, Action: p.Change.Hash(), Needs: p.Needs, Expires: p.Expires}
	return nil
}

func (l *Ledger) enact(r *receipt.Receipt, now receipt.Time) error {
	w, c := r.Warrant(), r.Enactment.Change
	q := l.Request(w.Request, now)
	if standing := l.Standing(q, 0, "", w.Action, now); standing != receipt.Approved {
		return violation(RuleAuthority, "the admins did not approve to %v: request %d gives %s", c, w.Request, standing)
	}
	if err := l.checkChange(c); err != nil {
		return err
	}
	if err := l.consume(q, w, now); err != nil {
		return err
	}
	l.change(c, w.Request)
	return nil
}

// checkChange reports why c does not fit the present state, if it does not.
func (l *Ledger) checkChange(c receipt.Change) error {
	if a := c.Approver; a != nil {
		if holder, ok := l.Approvers[a.Key.Fingerprint()]; ok {
			return violation(RuleAuthority, "that key is already enrolled for %s", holder.Person)
		}
		if a.Key == l.Genesis.ReceiptKey || a.Key == l.Genesis.LogKey {
			return violation(RuleAuthority, "a key that the gate holds cannot approve")
		}
	}
	if a := c.Agent; a != nil {
		if _, ok := l.Agents[a.Name]; ok {
			return violation(RuleAuthority, "there is already an agent %s", a.Name)
		}
		if !l.People[a.Owner] {
			return violation(RuleAuthority, "the owner %s is not enrolled", a.Owner)
		}
	}
	return nil
}

func (l *Ledger) change(c receipt.Change, request uint64) {
	switch {
	case c.Approver != nil:
		l.Approvers[c.Approver.Key.Fingerprint()] = *c.Approver
		l.People[c.Approver.Person] = true
	case c.Agent != nil:
		l.Agents[c.Agent.Name] = Agent{c.Agent.Owner, request}
	default:
		l.Policy = *c.Policy
	}
}
