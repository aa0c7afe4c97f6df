package gate

import (
	"encoding/binary"
	"math/big"
	"slices"

	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
)

// All that is here needs g.mu held.

// An account is whose amounts are summed: an agent's, or else a run's.
type account struct {
	agent string
	run   uint64
}

func (a account) key() []byte { return append(stateKey(prefixAmount, a.run), a.agent...) }

// sum returns what an account has been allowed, plus amount if that is not nil.
func (g *Gate) sum(a ledger.Account, amount *big.Rat) *big.Rat {
	sum := new(big.Rat)
	for _, term := range []*big.Rat{g.amounts[account{a.Agent, a.Run}], amount} {
		if term != nil {
			sum.Add(sum, term)
		}
	}
	return sum
}

// overBudget reports whether one more call of run, for amount if that is not nil, would pass a limit.
func (g *Gate) overBudget(run *ledger.Run, amount *big.Rat) bool {
	for a := range g.ledger.Accounts(run) {
		if a.Spent() || amount != nil && a.Limit.Amount != "" && g.sum(a, amount).Cmp(a.Limit.MaxAmount()) > 0 {
			return true
		}
	}
	return false
}

// charge adds an allowed amount to the accounts of run. The sums are sealed, since they tell of arguments.
func (g *Gate) charge(tx *log.Tx, run *ledger.Run, amount *big.Rat) {
	for a := range g.ledger.Accounts(run) {
		whose, sum := account{a.Agent, a.Run}, g.sum(a, amount)
		g.amounts[whose] = sum
		tx.Set(whose.key(), g.vault.seal(sum.String()))
	}
}

func (g *Gate) loadAmounts() error {
	return g.log.Scan(stateKey(prefixAmount), stateKey(prefixAmount+1), func(key, sealed []byte) error {
		var fraction string
		if err := g.vault.open(sealed, &fraction); err != nil {
			return err
		}
		sum := new(big.Rat)
		g.amounts[account{string(key[9:]), binary.BigEndian.Uint64(key[1:])}] = sum
		return sum.UnmarshalText([]byte(fraction))
	})
}

// crowded reports whether an agent has as many open requests as it may.
func (g *Gate) crowded(agent string, now receipt.Time) bool {
	if len(g.asked[agent]) < g.cfg.Limits.OpenRequests {
		return false
	}
	g.asked[agent] = slices.DeleteFunc(g.asked[agent], func(index uint64) bool {
		q := g.ledger.Request(index, now)
		return q == nil || !g.ledger.State(q, now).Open()
	})
	return len(g.asked[agent]) >= g.cfg.Limits.OpenRequests
}
