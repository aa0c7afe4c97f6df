package index

import (
	"encoding/binary"
	"errors"
)

// A posting has the places in one block that have some facet.
type posting struct {
	block  uint64
	places set
}

// nextMatch returns the first of b in which some receipts meet every term, and
// their places: none if no block has any, and nil if there are no terms. Each
// term leaps to the block that the one before it found, so the rarest sets the cost.
func (s *search) nextMatch(b blocks) (block uint64, places *set, err error) {
	for met := 0; met < len(s.Terms); {
		if err := s.ctx.Err(); err != nil {
			return 0, nil, err
		}
		p, err := s.nextOfAny(s.Terms[met], b)
		switch {
		case p == nil:
			return 0, new(set), err
		case met == 0:
			b, places, met = b.from(p.block), &p.places, 1
		case p.block != b.first():
			b, met = b.from(p.block), 0
		default:
			places.intersect(p.places)
			if met++; *places == (set{}) {
				b, met = b.after(p.block), 0
			}
		}
	}
	return b.first(), places, nil
}

// nextOfAny unites the postings of the first of b that has any of the facets. It returns nil if none has.
func (s *search) nextOfAny(facets []Facet, b blocks) (first *posting, _ error) {
	for _, f := range facets {
		p, err := s.next(f, b)
		switch {
		case err != nil:
			return nil, err
		case p == nil:
		case first != nil && p.block == first.block:
			first.places.unite(p.places)
		case b.backward: // the other facets need not look further than this
			first, b.lo = p, p.block
		default:
			first, b.hi = p, p.block+1
		}
	}
	return first, nil
}

// next returns the facet's posting in the first of b that has one, or nil.
func (s *search) next(f Facet, b blocks) (last *posting, _ error) {
	if !b.backward {
		return s.lowest(f, b.lo, b.hi)
	}
	// A store seeks only forward, so step back in growing strides, and then bisect.
	for stride := uint64(1); !b.empty(); stride *= 2 {
		stride = min(stride, (b.hi-b.lo+1)/2)
		switch p, err := s.lowest(f, b.hi-stride, b.hi); {
		case err != nil:
			return nil, err
		case p == nil:
			b.hi -= stride
		default:
			last, b.lo = p, p.block+1
		}
	}
	return last, nil
}

// lowest returns the facet's first posting with lo <= block < hi, or nil.
func (s *search) lowest(f Facet, lo, hi uint64) (p *posting, err error) {
	if lo >= hi {
		return nil, nil
	}
	err = s.log.Scan(s.postingKey(f, lo), s.postingKey(f, hi), func(key, value []byte) error {
		p = &posting{binary.BigEndian.Uint64(key[len(key)-8:]), decodeSet(value)}
		return errEnough
	})
	if errors.Is(err, errEnough) {
		return p, nil
	}
	return nil, err
}
