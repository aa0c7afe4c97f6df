package policy

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
)

// count sets Amount from the arguments that the metered rules name. A call
// that could run is refused if one is unusable, or it would escape its budget.
func (res *Result) count(call *Call, metered []*rule) {
	var sum *big.Rat
	var counted []string
	for _, r := range metered {
		if slices.Contains(counted, r.amount) {
			continue
		}
		amount, err := call.amount(r.amount)
		if err != nil {
			if res.Effect == Allow || res.Effect == Hold {
				res.Effect, res.Rules, res.Needs = Error, []string{r.id}, nil
				res.Message = fmt.Sprintf("rule %s failed: the amount in argument %q %v", r.id, r.amount, err)
			}
			return
		}
		if sum != nil {
			amount.Add(amount, sum)
		}
		sum, counted = amount, append(counted, r.amount)
	}
	res.Amount = sum
}

func (c *Call) amount(argument string) (*big.Rat, error) {
	if c.Args != nil {
		for name, value := range c.Args {
			if name != argument {
				continue
			}
			// Of all JSON, only a number reads as a Rat: a string keeps its quotes.
			literal, err := value.AppendJSON(nil)
			amount, ok := new(big.Rat).SetString(string(literal))
			switch {
			case err != nil || !ok:
				return nil, errors.New("is not a number")
			case amount.Sign() < 0:
				return nil, errors.New("is negative")
			}
			return amount, nil
		}
	}
	return nil, errors.New("is missing")
}
