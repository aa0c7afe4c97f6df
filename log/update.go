package log

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/gatelog/gatelog/log/tile"
)

// A Commit is the durable result of an update.
type Commit struct {
	// Proofs has a proof for each entry that the update appended, in order,
	// with the entry as its Extra.
	Proofs []*tile.Proof
}

// A request is one call of Update on its way through the sequencer.
type request struct {
	ctx context.Context
	fn  func(*Tx) error
	tx  Tx
	// claimed goes to whichever is first: the sequencer, to run fn, or the caller, to give up.
	claimed atomic.Bool
	done    chan struct{}

	// Set by the sequencer before it closes done.
	err     error
	first   uint64
	entries [][]byte
	tree    tile.Tree
	signed  *tile.Signed
}

// Append adds an entry of at most [tile.MaxEntry] bytes, and returns its proof
// once it is durable. Its errors are those of [Log.Update].
func (l *Log) Append(ctx context.Context, entry []byte) (*tile.Proof, error) {
	c, err := l.Update(ctx, func(tx *Tx) error {
		_, err := tx.Append(entry)
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.Proofs[0], nil
}

// Update runs fn and commits what it stages, atomically. It returns once that,
// and all that fn could see, is durable; so with nothing staged it is a barrier.
//
// One fn runs at a time, in log order. It should be quick, and must not
// call Update, Append or Close. If it returns an error, what it staged is dropped
// and Update returns that error. If it panics, the log stops.
//
// [ErrBusy] and ctx's error mean that fn did not run: once fn has started,
// Update ignores ctx.
func (l *Log) Update(ctx context.Context, fn func(*Tx) error) (*Commit, error) {
	r := &request{ctx: ctx, fn: fn, done: make(chan struct{})}
	if idle, err := l.enqueue(r); err != nil {
		return nil, err
	} else if idle {
		l.serve(r)
		if next := l.nextOrIdle(); next != nil {
			go l.sequence(next)
		}
	}
	select {
	case <-r.done:
	case <-ctx.Done():
		if r.claimed.CompareAndSwap(false, true) {
			return nil, ctx.Err()
		}
		<-r.done
	}
	if r.err != nil {
		return nil, r.err
	}
	// Proofs are built here, in parallel, while the sequencer starts on the next batch.
	c := &Commit{Proofs: make([]*tile.Proof, len(r.entries))}
	for i, entry := range r.entries {
		index := r.first + uint64(i)
		path, _ := r.tree.ProveInclusion(index) // see growth.tree
		c.Proofs[i] = &tile.Proof{Extra: entry, Index: index, Path: path, Checkpoint: *r.signed}
	}
	return c, nil
}

// enqueue queues r, unless the log is idle: then the caller becomes the sequencer.
func (l *Log) enqueue(r *request) (idle bool, err error) {
	l.queueMu.Lock()
	defer l.queueMu.Unlock()
	if l.shut {
		return false, cmp.Or(l.Err(), ErrClosed)
	}
	if !l.busy {
		l.busy = true
		return true, nil
	}
	select {
	case l.queue <- r:
		return false, nil
	default:
		return false, fmt.Errorf("%w: the limit is %d", ErrBusy, cap(l.queue))
	}
}
