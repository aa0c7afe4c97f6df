package receipt

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
)

// A Limit caps what has been allowed in all, from the start of a run or an
// agent. A zero field sets no cap.
type Limit struct {
	Calls uint64 `cbor:"4,keyasint,omitempty" json:"calls,omitzero"`
	// Amount is a decimal number. It caps the sum of the arguments that the policy marks.
	Amount string `cbor:"5,keyasint,omitempty" json:"amount,omitzero"`
}

// MaxAmount returns the amount of a valid limit, or nil if it has none.
func (l Limit) MaxAmount() *big.Rat {
	amount, _ := new(big.Rat).SetString(l.Amount)
	return amount
}

// And returns the limit that allows only what both l and other do.
func (l Limit) And(other Limit) Limit {
	if other.Calls != 0 && (l.Calls == 0 || other.Calls < l.Calls) {
		l.Calls = other.Calls
	}
	if other.Amount != "" && (l.Amount == "" || other.MaxAmount().Cmp(l.MaxAmount()) < 0) {
		l.Amount = other.Amount
	}
	return l
}

// Within reports whether l allows nothing that other does not.
func (l Limit) Within(other Limit) bool { return l.And(other) == l }

func (l Limit) validate() error {
	digits := func(s string) bool { return s != "" && len(s) <= 18 && all(s, isDigit) }
	whole, fraction, point := strings.Cut(l.Amount, ".")
	if l.Amount != "" && (!digits(whole) || len(whole) > 1 && whole[0] == '0' || point && !digits(fraction)) {
		return errors.New("an amount is written like 250 or 99.50, with no leading zero and at most 18 digits on each side of the point")
	}
	return nil
}

func (l Limit) String() string {
	var caps []string
	if l.Calls != 0 {
		caps = append(caps, fmt.Sprintf("%d calls", l.Calls))
	}
	if l.Amount != "" {
		caps = append(caps, "an amount of "+l.Amount)
	}
	if caps == nil {
		return "no limit"
	}
	return strings.Join(caps, " and ")
}

// A Budget replaces the limit of an agent, of each of its runs, or of one run.
type Budget struct {
	Agent   string `cbor:"1,keyasint,omitempty" json:"agent,omitzero"`
	EachRun string `cbor:"2,keyasint,omitempty" json:"each_run_of,omitzero"`
	Run     uint64 `cbor:"3,keyasint,omitempty" json:"run,omitzero"`
	Limit
}

func (b *Budget) scope() (variant, error) {
	return only("budget",
		variant{b.Agent != "", named("agent", b.Agent), says("agent %s", b.Agent)},
		variant{b.EachRun != "", named("agent", b.EachRun), says("each run of agent %s", b.EachRun)},
		variant{b.Run != 0, nil, says("run %d", b.Run)})
}

func (b *Budget) validate() error {
	_, err := b.scope()
	return errors.Join(err, b.Limit.validate())
}

func (b Budget) String() string {
	scope, _ := b.scope()
	return fmt.Sprintf("%s to %v", scope.describe(), b.Limit)
}
