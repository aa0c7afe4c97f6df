// Package index finds receipts in a log without scanning it. Start with [New]
// and [Index.Run], then call [Index.Search].
//
// Each full block of entries gets one posting for each facet that occurs in it,
// which says in which entries. All of that is derived from durable entries,
// after their answers have gone out, so no decision waits for it. To delete
// every key under the index's prefix, with the log closed, rebuilds it.
package index

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/gatelog/gatelog/canonical"
	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/receipt"
)

// BlockSize is how many entries are indexed together.
const BlockSize = 256

// blocksPerCommit spares the disk while the index catches up.
const blocksPerCommit = 16

// The second byte of a key.
const (
	keyProgress = 'n' // → progress
	keyPosting  = 'p' // facet, block → set
	keySpan     = 't' // block → span
)

// A Facet is something that a receipt can be found by: a class of the caller's
// choice, with a name or a number.
type Facet struct {
	Class  byte
	Name   string
	Number uint64
}

// An Index is safe for concurrent use.
type Index struct {
	log    *log.Log
	prefix byte
	facets func(dst []Facet, index uint64, r *receipt.Receipt) []Facet
}

// New returns the index of l that is kept under prefix. facets appends those
// of one receipt, which it must not keep.
func New(l *log.Log, prefix byte, facets func(dst []Facet, index uint64, r *receipt.Receipt) []Facet) *Index {
	return &Index{l, prefix, facets}
}

// progress describes the blocks that are indexed.
type progress struct {
	_      struct{} `cbor:",toarray"`
	Blocks uint64
	Latest receipt.Time
	// Lag is the most by which a receipt's time is behind an earlier receipt's.
	// Calls are signed in parallel, so times are only nearly in order.
	Lag receipt.Time
}

// A span has the least time in a block, and the greatest up to its end.
type span struct {
	_                struct{} `cbor:",toarray"`
	Earliest, Latest receipt.Time
}

// Size returns how many entries are indexed. A search scans those beyond.
func (x *Index) Size() (uint64, error) {
	p, err := x.progress()
	return p.Blocks * BlockSize, err
}

// Run indexes each block once it is full, until the log stops or takes no more
// writes. It returns nil then, and else why it cannot go on. Only one may run.
func (x *Index) Run() error {
	for {
		switch err := x.advance(); {
		case errors.Is(err, log.ErrStopped), errors.Is(err, log.ErrReadOnly):
			return nil
		case errors.Is(err, log.ErrBusy): // decisions come first: try again after the next
			_ = x.log.Await(context.Background(), x.log.Tree().Size+1) // the next round sees a stop too
		case err != nil:
			return err
		}
	}
}

// advance waits for a full block, and indexes some.
func (x *Index) advance() error {
	p, err := x.progress()
	if err != nil {
		return err
	}
	if err := x.log.Await(context.Background(), (p.Blocks+1)*BlockSize); err != nil {
		return err
	}
	writes := map[string][]byte{}
	for range min(x.log.Tree().Size/BlockSize-p.Blocks, blocksPerCommit) {
		if err := x.addBlock(&p, writes); err != nil {
			return err
		}
	}
	if writes[string(x.key(keyProgress))], err = canonical.Marshal(p); err != nil {
		return err
	}
	_, err = x.log.Update(context.Background(), func(tx *log.Tx) error {
		for key, value := range writes {
			tx.Set([]byte(key), value)
		}
		return nil
	})
	return err
}

// addBlock adds the records of the block after p to writes, and moves p past it.
func (x *Index) addBlock(p *progress, writes map[string][]byte) error {
	postings, earliest := map[Facet]*set{}, receipt.Time(math.MaxUint64)
	var facets []Facet
	var quick skimmer
	err := x.log.Entries(p.Blocks*BlockSize, (p.Blocks+1)*BlockSize, func(index uint64, entry []byte) (err error) {
		r := quick.skim(entry)
		if r == nil {
			if r, err = parse(index, entry); err != nil {
				return err
			}
		}
		earliest, p.Latest = min(earliest, r.Time), max(p.Latest, r.Time)
		p.Lag = max(p.Lag, p.Latest-r.Time)
		facets = x.facets(facets[:0], index, r)
		for _, f := range facets {
			s := postings[f]
			if s == nil {
				s = new(set)
				postings[f] = s
			}
			s.add(byte(index % BlockSize))
		}
		return nil
	})
	if err != nil {
		return err
	}
	for f, s := range postings {
		writes[string(x.postingKey(f, p.Blocks))] = s.encode()
	}
	writes[string(x.spanKey(p.Blocks))], err = canonical.Marshal(span{Earliest: earliest, Latest: p.Latest})
	p.Blocks++
	return err
}

func parse(index uint64, entry []byte) (*receipt.Receipt, error) {
	parsed, err := receipt.Parse(entry)
	if err != nil {
		return nil, fmt.Errorf("%w: entry %d: %w", log.ErrCorrupt, index, err)
	}
	return &parsed.Receipt, nil
}

// progress may see a commit in flight. That is safe: it says only what follows from durable entries.
func (x *Index) progress() (p progress, err error) {
	if err = x.load(x.key(keyProgress), &p); errors.Is(err, log.ErrNotFound) {
		return progress{}, nil
	} else if err == nil && p.Blocks > x.log.Tree().Size/BlockSize {
		err = fmt.Errorf("%w: its index covers more entries than it has", log.ErrCorrupt)
	}
	return p, err
}

func (x *Index) load(key []byte, v any) error {
	value, err := x.log.Get(key)
	if err == nil {
		err = canonical.Unmarshal(value, v)
	}
	if err != nil {
		return fmt.Errorf("reading the index of receipts: %w", err)
	}
	return nil
}

func (x *Index) key(kind byte) []byte { return append(make([]byte, 0, 48), x.prefix, kind) }

func (x *Index) spanKey(block uint64) []byte {
	return binary.BigEndian.AppendUint64(x.key(keySpan), block)
}

// postingKey keeps a facet's postings together and in order. No facet's part is a prefix of another's.
func (x *Index) postingKey(f Facet, block uint64) []byte {
	key := binary.AppendUvarint(append(x.key(keyPosting), f.Class), uint64(len(f.Name)))
	key = binary.AppendUvarint(append(key, f.Name...), f.Number)
	return binary.BigEndian.AppendUint64(key, block)
}
