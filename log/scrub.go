package log

import (
	"bytes"
	"context"
	"errors"

	"github.com/gatelog/gatelog/log/store"
	"github.com/gatelog/gatelog/log/tile"
)

// Scrub checks the stored entries with from <= index < to against the stored
// tiles of every level and the root. It calls visit, unless that is nil, with
// each entry that has passed; the entry is valid only until visit returns.
//
// It returns the index to resume from, also when ctx ends or visit fails.
// Damage is a [*CorruptError] for the first bad index, and quarantines the log.
func (l *Log) Scrub(ctx context.Context, from, to uint64, visit func(index uint64, entry []byte) error) (next uint64, err error) {
	if _, err := l.covering(to); err != nil {
		return from, err
	}
	s := &scrubber{store: l.store, head: l.head.Load()}
	next, err = from, s.checkEdge()
	for err == nil && next < to {
		if err = ctx.Err(); err != nil {
			break
		}
		var leaves []byte
		if leaves, err = s.tile(0, next/tile.Width); err != nil {
			break
		}
		leaves = leaves[next%tile.Width*tile.HashSize:]
		leaves = leaves[:min(uint64(len(leaves)/tile.HashSize), to-next)*tile.HashSize]
		err = checkEntries(l.store, next, leaves, func(index uint64, entry []byte) (err error) {
			if visit != nil {
				err = visit(index, entry)
			}
			if err == nil {
				next++
			}
			return err
		})
	}
	return next, l.notice(err)
}

// A scrubber ties stored tiles to a head, whose edge is known to give its root.
type scrubber struct {
	store store.Store
	head  *head
	last  [maxHeight / tile.Height]struct { // the latest tile to pass at each level
		index  uint64
		hashes []byte
	}
}

// checkEdge compares the head with what the next start would load.
func (s *scrubber) checkEdge() error {
	h := s.head
	if h.doubt != nil {
		return h.doubt
	}
	// Commits go on, so the store may be ahead of h.
	stored, err := readHead(s.store, h.Origin)
	if err != nil {
		return locate(0, err)
	}
	if stored.Size < h.Size || stored.Size == h.Size && stored.Root != h.Root {
		return corruptAt(0, "its stored size and root are not those of its tree at size %d", h.Size)
	}
	for level := 1; level < len(h.partial); level++ {
		if t := partialTile(level, h.Size); t.Width > 0 {
			hashes, err := s.store.Get(tileKey(level, t.Index))
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return locate(firstUnder(t), err)
			}
			if !bytes.HasPrefix(hashes, h.partial[level]) {
				return errTile(t)
			}
		}
	}
	return nil
}

// tile returns the hashes of a tile, once they agree with all the tiles above.
func (s *scrubber) tile(level int, index uint64) ([]byte, error) {
	t, last := tile.At(level, index, s.head.Size), &s.last[level]
	if t.Width < tile.Width {
		return s.head.partial[level], nil
	}
	if last.hashes != nil && last.index == index {
		return last.hashes, nil
	}
	parent, err := s.tile(level+1, index/tile.Width)
	if err != nil {
		return nil, err
	}
	hashes, err := readTile(s.store, t)
	if err != nil {
		return nil, err
	}
	if tile.Root(hashes) != tile.Hash(parent[index%tile.Width*tile.HashSize:]) {
		return nil, errTile(t)
	}
	last.index, last.hashes = index, hashes
	return hashes, nil
}

func errTile(t tile.Tile) error {
	return corruptAt(firstUnder(t), "%s does not match the root", t.Path())
}

// checkEntries compares the entries from first on with their leaf hashes, and
// calls visit, unless that is nil, with each that matches.
func checkEntries(s store.Store, first uint64, leaves []byte, visit func(uint64, []byte) error) error {
	return scanEntries(s, first, first+uint64(len(leaves)/tile.HashSize), func(index uint64, entry []byte) error {
		if tile.LeafHash(entry) != tile.Hash(leaves[(index-first)*tile.HashSize:]) {
			return corruptAt(index, "entry %d does not match its hash", index)
		}
		if visit == nil {
			return nil
		}
		return visit(index, entry)
	})
}
