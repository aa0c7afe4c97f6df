package index

import (
	"context"
	"errors"
	"slices"

	"github.com/gatelog/gatelog/receipt"
)

// A Query narrows down where the wanted receipts are.
type Query struct {
	// Terms must all hold, and a term holds for a receipt with any of its facets.
	Terms [][]Facet
	// From <= time < To, unless To is zero.
	From, To receipt.Time
	// Start <= index < End, which is at most the log's size.
	Start, End uint64
	Backward   bool
}

var errEnough = errors.New("enough")

// Search calls visit in order, until it returns false, with each receipt that
// meets q and with some that do not: those that are not indexed yet, and those
// that share a block with a bound on time.
func (x *Index) Search(ctx context.Context, q Query, visit func(index uint64, r *receipt.Receipt) bool) error {
	p, err := x.progress()
	if err != nil || q.Start >= q.End {
		return err
	}
	s := &search{x, q, ctx, visit}
	all := blocks{q.Start / BlockSize, (q.End-1)/BlockSize + 1, q.Backward}
	indexed, tail := all, all
	indexed.hi, tail.lo = min(all.hi, p.Blocks), max(all.lo, p.Blocks)
	if err := s.narrowByTime(&indexed, p.Lag); err != nil {
		return err
	}
	parts := []func() error{func() error { return s.seek(indexed) }, func() error { return s.scan(tail) }}
	if q.Backward {
		slices.Reverse(parts)
	}
	for _, part := range parts {
		if err := part(); errors.Is(err, errEnough) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

type search struct {
	*Index
	Query
	ctx   context.Context
	visit func(uint64, *receipt.Receipt) bool
}

// blocks are those with lo <= block < hi, to be taken from one end.
type blocks struct {
	lo, hi   uint64
	backward bool
}

func (b blocks) empty() bool { return b.lo >= b.hi }

func (b blocks) first() uint64 {
	if b.backward {
		return b.hi - 1
	}
	return b.lo
}

// from returns the blocks that do not come before the given one, and after those that come after it.
func (b blocks) from(block uint64) blocks {
	if b.backward {
		return blocks{b.lo, block + 1, true}
	}
	return blocks{block, b.hi, false}
}

func (b blocks) after(block uint64) blocks {
	if b.backward {
		return blocks{b.lo, block, true}
	}
	return blocks{block + 1, b.hi, false}
}

// scan visits every receipt of b.
func (s *search) scan(b blocks) error {
	for ; !b.empty(); b = b.after(b.first()) {
		if err := s.read(b.first(), nil); err != nil {
			return err
		}
	}
	return nil
}

// seek visits the receipts of b that the index has for the query.
func (s *search) seek(b blocks) error {
	for !b.empty() {
		block, places, err := s.nextMatch(b)
		if err != nil || places != nil && *places == (set{}) {
			return err
		}
		b = b.after(block)
		var times span
		if s.To != 0 {
			err = s.load(s.spanKey(block), &times)
		}
		if err == nil && (s.To == 0 || times.Earliest < s.To) {
			err = s.read(block, places)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// read visits the given places of a block, or all if that is nil.
func (s *search) read(block uint64, places *set) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	start, end := max(block*BlockSize, s.Start), min((block+1)*BlockSize, s.End)
	for i := range end - start {
		index := start + i
		if s.Backward {
			index = end - 1 - i
		}
		if places != nil && !places.has(byte(index%BlockSize)) {
			continue
		}
		entry, err := s.log.Entry(index)
		if err != nil {
			return err
		}
		if r, err := parse(index, entry); err != nil {
			return err
		} else if !s.visit(index, r) {
			return errEnough
		}
	}
	return nil
}

// narrowByTime drops the blocks at either end of b that are outside the query's times.
func (s *search) narrowByTime(b *blocks, lag receipt.Time) (err error) {
	if s.From != 0 {
		b.lo, err = s.firstReaching(*b, s.From)
	}
	if s.To != 0 && err == nil {
		// Once the log is this far on, no later receipt lags enough to be before To.
		var last uint64
		last, err = s.firstReaching(*b, s.To+lag)
		b.hi = min(b.hi, last+1)
	}
	return err
}

// firstReaching returns the first of b by whose end the log had reached t, or else b's end.
func (s *search) firstReaching(b blocks, t receipt.Time) (uint64, error) {
	for !b.empty() {
		var times span
		middle := b.lo + (b.hi-b.lo)/2
		if err := s.load(s.spanKey(middle), &times); err != nil {
			return 0, err
		}
		if times.Latest >= t {
			b.hi = middle
		} else {
			b.lo = middle + 1
		}
	}
	return b.lo, nil
}
