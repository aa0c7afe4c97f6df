package report

import (
	"time"

	"github.com/gatelog/gatelog/receipt"
)

// A Filter selects the receipts that meet all of its fields that are set.
type Filter struct {
	// From is included and To is not, so that adjacent periods share no receipt.
	From, To time.Time
	// Owner, Agent and Run also select the changes to their authority, and Run
	// every revocation that stops it.
	Owner, Agent string
	Run          uint64
	// Tool and Decision select only decisions: no other receipt has either.
	Tool     string
	Decision receipt.Effect
}

// A Selector applies a filter to a log. It must see every receipt, in order.
type Selector struct {
	Filter Filter
	known  subjects
}

// Select returns the row of the receipt at index, or nil if the filter leaves it out.
func (s *Selector) Select(index uint64, r *receipt.Receipt) *Row {
	f, about := &s.Filter, s.known.add(index, r)
	who := about
	if r.Revocation != nil && s.known.stops(&r.Revocation.Revoked, f.Run) {
		who = s.known.find(f.Run).subject
	}
	if f.selects(who, r) {
		return new(newRow(index, r, about))
	}
	return nil
}
