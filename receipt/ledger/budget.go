package ledger

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/gatelog/gatelog/receipt"
)

// An Account is something that an allow counts against: an agent, or else a run.
// The ledger counts its calls. Amounts are arguments, so only the gate can sum them.
type Account struct {
	Agent string
	Run   uint64
	Limit receipt.Limit
	Calls uint64
}

// Spent reports whether the account has had all its calls.
func (a Account) Spent() bool { return a.Limit.Calls != 0 && a.Calls >= a.Limit.Calls }

func (a Account) String() string {
	if a.Run != 0 {
		return fmt.Sprintf("run %d", a.Run)
	}
	return "agent " + a.Agent
}

// Accounts yields the accounts of a run, of the rest of its lineage, and of its agent.
func (l *Ledger) Accounts(run *Run) iter.Seq[Account] {
	return func(yield func(Account) bool) {
		for r := range l.Lineage(run) {
			if !yield(l.RunAccount(r)) {
				return
			}
		}
		yield(l.AgentAccount(run.Actor.Agent))
	}
}

// RunAccount returns a live run's account.
func (l *Ledger) RunAccount(run *Run) Account {
	limit := run.Budget
	if !run.Raised {
		limit = limit.And(l.Agents[run.Actor.Agent].EachRun)
	}
	return Account{Run: run.Actor.Run, Limit: limit, Calls: run.Calls}
}

// AgentAccount returns an enrolled agent's account.
func (l *Ledger) AgentAccount(name string) Account {
	return Account{Agent: name, Limit: l.Agents[name].Budget, Calls: l.Agents[name].Calls}
}

func (l *Ledger) charge(run *Run) {
	for r := range l.Lineage(run) {
		r.Calls++
	}
	l.Agents[run.Actor.Agent].Calls++
}

// planBudget lets an owner tighten a budget, while only the admins can loosen one.
func (l *Ledger) planBudget(b *receipt.Budget, proposer string, now receipt.Time) (plan, error) {
	var p plan
	var old receipt.Limit
	agent := l.Agents[cmp.Or(b.Agent, b.EachRun)]
	switch run := l.Run(b.Run, now); {
	case run != nil:
		agent, old = l.Agents[run.Actor.Agent], l.RunAccount(run).Limit
		p.enact = func(*Request) { run.Budget, run.Raised = b.Limit, run.Raised || !b.Within(old) }
	case agent == nil:
		return p, violation(RuleAuthority, "there is no such agent or live run")
	case b.Agent != "":
		old, p.enact = agent.Budget, func(*Request) { agent.Budget = b.Limit }
	default:
		old, p.enact = agent.EachRun, func(*Request) { agent.EachRun = b.Limit }
	}
	if b.Within(old) {
		p.needs = ownerOrAdmin(agent.Owner, proposer)
	}
	return p, nil
}
