package client

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/receipt/verify"
)

// A Page has receipts that the gate signed and logged, and that its query
// selects. That none is left out is the gate's word: only an audit shows that.
type Page struct {
	Receipts []*verify.Logged
	// Next asks for what follows. Unless More is set, nothing does while the log has this Size.
	Next api.Query
	More bool
	Size uint64
}

// Page fetches one page of the receipts that q selects and the credential may read.
func (r *Reader) Page(ctx context.Context, q api.Query) (*Page, error) {
	var answer api.Page
	if err := r.call(ctx, "/v1/receipts?"+q.Encode(), nil, &answer); err != nil {
		return nil, err
	}
	page := &Page{Next: q, More: answer.More, Size: answer.Size}
	// The bounds close in with each receipt, so none can repeat or be out of order.
	start, end := q.Start, cmp.Or(q.End, answer.Size)
	for _, proof := range answer.Proofs {
		l, err := r.client.trust.Logged([]byte(proof))
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrBadAnswer, err)
		}
		if l.Index < start || l.Index >= end || l.Checkpoint.Size != answer.Size || !q.Match(l.Index, l.Receipt) {
			return nil, fmt.Errorf("%w: receipt %d is out of place, or not one that was asked for", ErrBadAnswer, l.Index)
		}
		if page.Receipts = append(page.Receipts, l); q.Backward {
			end = l.Index
		} else {
			start = l.Index + 1
		}
	}
	if answer.Next < start || answer.Next > max(start, end) || len(page.Receipts) > cmp.Or(q.Limit, api.DefaultPage) ||
		answer.More && (len(page.Receipts) == 0 || answer.Next == 0) {
		return nil, fmt.Errorf("%w: its page does not lead on to the next", ErrBadAnswer)
	}
	if !q.Backward {
		page.Next.Start = answer.Next
	} else if page.Next.End = answer.Next; !answer.More {
		page.Next.Start, page.Next.End = 1, 1 // an end of zero would mean none, and start over
	}
	return page, nil
}

// Receipts yields all that q selects, fetching q.Limit at a time. An error ends it.
func (r *Reader) Receipts(ctx context.Context, q api.Query) iter.Seq2[*verify.Logged, error] {
	return func(yield func(*verify.Logged, error) bool) {
		for page := (&Page{Next: q, More: true}); page.More; {
			var err error
			if page, err = r.Page(ctx, page.Next); err != nil {
				yield(nil, err)
				return
			}
			for _, l := range page.Receipts {
				if !yield(l, nil) {
					return
				}
			}
		}
	}
}

// At returns a reader with the same credential, for a gate that has moved to c's address.
func (r *Reader) At(c *Client) *Reader { return &Reader{c, r.token} }
