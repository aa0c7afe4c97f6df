package log

import (
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/mod/sumdb/note"

	"github.com/gatelog/gatelog/log/store"
	"github.com/gatelog/gatelog/log/tile"
)

const maxHeight = 64

// A head is the right edge of the tree at one size: all that it takes to grow
// the tree, and all of it that can still change in the store. Once published,
// it changes only by being signed.
type head struct {
	tile.Checkpoint
	// peaks[h] is the last subtree of height h, if bit h of Size is set.
	peaks [maxHeight]tile.Hash
	// partial holds each level's unfinished tile. Later heads append to the same
	// arrays, past the lengths that this one sees.
	partial [maxHeight / tile.Height][]byte
	signed  atomic.Pointer[tile.Signed]
	// superseded is closed when a later head is durable.
	superseded chan struct{}
	// doubt is the damage that keeps the edge from giving the root. Such a head
	// has no peaks or partial tiles, and is never signed.
	doubt error
}

// partialTile returns the unfinished tile of a level, which may be empty.
func partialTile(level int, size uint64) tile.Tile {
	return tile.At(level, size>>(level*tile.Height)/tile.Width, size)
}

// loadHead reads the edge of the stored tree and checks it against the stored root.
func loadHead(s store.Store, stored tile.Checkpoint) (*head, error) {
	var leaves []byte
	err := scanEntries(s, stored.Size-stored.Size%tile.Width, stored.Size, func(_ uint64, entry []byte) error {
		leaf := tile.LeafHash(entry)
		leaves = append(leaves, leaf[:]...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	h, err := joinHead(s, stored, leaves)
	if err != nil {
		return nil, err
	}
	// An entry past the head may be under a signed checkpoint: never overwrite one.
	if _, err := s.Get(entryKey(nil, h.Size)); err == nil {
		return nil, corruptAt(h.Size, "it has entries beyond its size of %d", h.Size)
	} else if !errors.Is(err, store.ErrNotFound) {
		return nil, locate(h.Size, err)
	}
	return h, nil
}

// joinHead returns the head that the last leaves make with the stored tiles
// above them, if it has the stored root.
func joinHead(s store.Store, stored tile.Checkpoint, leaves []byte) (_ *head, err error) {
	h := &head{Checkpoint: stored}
	h.partial[0] = leaves
	for level := 1; level < len(h.partial); level++ {
		if t := partialTile(level, h.Size); t.Width > 0 {
			if h.partial[level], err = readTile(s, t); err != nil {
				return nil, err
			}
		}
	}
	tree := tile.FromTiles(h.Size, func(t tile.Tile) ([]byte, error) { return h.partial[t.Level], nil })
	if err := h.setPeaks(tree); err != nil {
		return nil, err
	}
	if h.Root != stored.Root {
		// No entry can be tied to the root any more, so the first is the first bad one.
		return nil, corruptAt(0, "its last entries and hashes do not give its root at size %d", h.Size)
	}
	return h, nil
}

// salvageHead returns what is left of a head that did not load, and the most
// exact account of the damage. The spare copy of the last leaves stands in for
// damaged entries; if that fails too, the head is in doubt.
func salvageHead(s store.Store, stored tile.Checkpoint, damage error) (*head, error) {
	var h *head
	leaves, err := readSpareLeaves(s, stored.Size)
	if err == nil {
		h, err = joinHead(s, stored, leaves)
	}
	if err != nil {
		return &head{Checkpoint: stored, doubt: damage}, damage
	}
	if err := checkEntries(s, stored.Size-stored.Size%tile.Width, leaves, nil); errors.Is(err, ErrCorrupt) {
		damage = err
	}
	return h, damage
}

// setPeaks takes h's peaks and root from a tree of its size.
func (h *head) setPeaks(tree tile.Tree) (err error) {
	for height := range h.peaks {
		if n := h.Size >> height; n%2 == 1 {
			if h.peaks[height], err = tree.Node(height, n-1); err != nil {
				return err
			}
		}
	}
	h.Root, err = tree.Root()
	return err
}

// sign returns the signed checkpoint of h, which must be durable. It signs each head once.
func (l *Log) sign(h *head) (*tile.Signed, error) {
	if signed := h.signed.Load(); signed != nil {
		return signed, nil
	}
	if h.doubt != nil {
		return nil, h.doubt
	}
	l.signMu.Lock()
	defer l.signMu.Unlock()
	if err := l.Err(); err != nil {
		return nil, err
	}
	if h.signed.Load() == nil {
		msg, err := note.Sign(&note.Note{Text: string(h.Body())}, l.signer)
		if err != nil {
			return nil, l.stop(fmt.Errorf("signing the checkpoint at size %d: %w", h.Size, err))
		}
		h.signed.Store(&tile.Signed{Checkpoint: h.Checkpoint, Note: msg[:len(msg):len(msg)]})
	}
	return h.signed.Load(), nil
}
