package report

import (
	"maps"
	"slices"

	"github.com/gatelog/gatelog/receipt"
)

// answers follows each person's answer from its hold to its outcome.
type answers struct {
	table[answer]
	people map[string]*tally
	// open has the holds that may yet get a row, and sweepAt is the number at
	// which to drop those that have expired.
	open    map[uint64]held
	sweepAt int
	// awaiting has the rows whose allow has no outcome yet, by that allow.
	awaiting map[uint64][]*answer
}

type held struct {
	call    *call
	change  *receipt.Change // if a run asked for a grant, in place of a call
	expires receipt.Time
}

type answer struct {
	Index uint64
	Time  receipt.Time
	receipt.Approval
	Call    *call
	Change  *receipt.Change
	Allow   uint64 // the decision or enactment that used it, or zero
	Outcome *receipt.Outcome
}

// A tally counts all of one person's answers, in the table or not.
type tally struct{ Approved, Used, Rejected uint64 }

// hold returns the call that r holds, or nil if the table has no room for answers to it.
func (as *answers) hold(index uint64, r *receipt.Receipt, now receipt.Time) *call {
	if as.full() {
		return nil
	}
	c := newCall(index, r)
	as.keep(index, held{call: c, expires: r.Decision.Expires}, now)
	return c
}

// ask notes a run's request for a grant.
func (as *answers) ask(index uint64, r *receipt.Receipt, now receipt.Time) {
	if !as.full() {
		as.keep(index, held{change: new(r.Proposal.Change), expires: r.Proposal.Expires}, now)
	}
}

func (as *answers) keep(index uint64, request held, now receipt.Time) {
	if as.open == nil {
		as.open, as.awaiting = map[uint64]held{}, map[uint64][]*answer{}
	}
	if len(as.open) >= as.sweepAt {
		maps.DeleteFunc(as.open, func(_ uint64, h held) bool { return h.expires <= now })
		as.sweepAt = 2*len(as.open) + MaxRows
	}
	as.open[index] = request
}

func (as *answers) tally(person string) *tally {
	if as.people == nil {
		as.people = map[string]*tally{}
	}
	if as.people[person] == nil {
		as.people[person] = new(tally)
	}
	return as.people[person]
}

func (as *answers) add(index uint64, r *receipt.Receipt) {
	a := r.Approval
	if t := as.tally(a.Person); a.Verdict == receipt.Approve {
		t.Approved++
	} else {
		t.Rejected++
	}
	if as.admit() {
		as.Rows = append(as.Rows, &answer{Index: index, Time: r.Time, Approval: *a, Call: as.open[a.Request].call, Change: as.open[a.Request].change})
	}
}

// use marks the approvals that an allow or an enactment embeds. It returns their call, if they have a row.
func (as *answers) use(index, request uint64, approvals []receipt.Approval) (c *call) {
	for _, a := range approvals {
		as.tally(a.Person).Used++
	}
	for _, row := range as.Rows {
		if row.Request == request && slices.Contains(approvals, row.Approval) {
			row.Allow, c = index, row.Call
			as.awaiting[index] = append(as.awaiting[index], row)
		}
	}
	return c
}

func (as *answers) conclude(o *receipt.Outcome) {
	for _, row := range as.awaiting[o.Allow] {
		row.Outcome = new(*o)
	}
	delete(as.awaiting, o.Allow)
}
