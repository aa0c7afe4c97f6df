package verify

import (
	"archive/zip"
	"compress/flate"
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/log/tile"
)

// A tree hands out only hash tiles that it has tied to a checkpoint's root.
// It works from the root down, so each entry can be judged as it arrives, and
// it keeps at most two tiles a level. It is safe for concurrent use.
type tree struct {
	src    tile.Source
	size   uint64
	levels [64 / tile.Height]level
}

type level struct {
	// edge is the level's partial tile. Together, the edges give the root.
	edge []byte

	mu    sync.Mutex
	index uint64
	full  []byte // the full tile at index, kept for the sake of its other children
}

func openTree(ctx context.Context, src tile.Source, cp tile.Checkpoint) (*tree, error) {
	t := &tree{src: src, size: cp.Size}
	var paths []string
	root, err := tile.FromTiles(cp.Size, func(edge tile.Tile) ([]byte, error) {
		data, err := tile.ReadTile(ctx, src, edge)
		t.levels[edge.Level].edge, paths = data, append(paths, edge.Path())
		return data, unreadable(edge, err)
	}).Root()
	if err != nil {
		return nil, err
	}
	if root != cp.Root {
		return nil, failure(LogCorrupt, "the hashes in %s do not give the checkpoint's root", strings.Join(paths, ", ")).hint(copyAgain)
	}
	return t, nil
}

const copyAgain = "get a fresh copy of the log; if that fails too, the operator's own is damaged or was altered"

// hashes returns the content of a hash tile.
func (t *tree) hashes(ctx context.Context, at tile.Tile) ([]byte, error) {
	l := &t.levels[at.Level]
	switch {
	case at.Width < tile.Width:
		return l.edge, nil
	case at.Level == 0: // each is needed once, and many at a time
		return t.fetch(ctx, at)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.full == nil || l.index != at.Index {
		data, err := t.fetch(ctx, at)
		if err != nil {
			return nil, err
		}
		l.index, l.full = at.Index, data
	}
	return l.full, nil
}

// fetch reads a full tile and checks it against its parent.
func (t *tree) fetch(ctx context.Context, at tile.Tile) ([]byte, error) {
	parent, err := t.hashes(ctx, tile.At(at.Level+1, at.Index/tile.Width, t.size))
	if err != nil {
		return nil, err
	}
	data, err := tile.ReadTile(ctx, t.src, at)
	if err != nil {
		return nil, unreadable(at, err)
	}
	if tile.Root(data) != hashAt(parent, int(at.Index%tile.Width)) {
		return nil, failure(LogCorrupt, "%s, which starts here, is not the tile that the checkpoint commits to", at.Path()).
			at(firstEntry(at)).hint(copyAgain)
	}
	return data, nil
}

// rootAt returns the root that the tree had at an earlier size.
func (t *tree) rootAt(ctx context.Context, size uint64) (tile.Hash, error) {
	earlier := tile.FromTiles(t.size, func(at tile.Tile) ([]byte, error) { return t.hashes(ctx, at) })
	earlier.Size = size
	return earlier.Root()
}

func hashAt(hashes []byte, i int) tile.Hash { return tile.Hash(hashes[i*tile.HashSize:]) }

// firstEntry returns the index of the first entry that a tile covers.
func firstEntry(t tile.Tile) uint64 { return t.Index << (tile.Height * (max(t.Level, 0) + 1)) }

// unreadable turns an error from reading a tile into a failure, if the fault is the evidence's.
func unreadable(t tile.Tile, err error) error {
	_, served := errors.AsType[*tile.StatusError](err)
	switch {
	case served: // any proxy can say 404
		return err
	case errors.Is(err, fs.ErrNotExist):
		return failure(LogCorrupt, "%s, which starts here, is missing", t.Path()).at(firstEntry(t)).hint(copyAgain)
	case damaged(err):
		return failure(LogCorrupt, "the file that starts here is damaged: %v", err).at(firstEntry(t)).hint(copyAgain)
	}
	return err
}

// damaged reports whether err is about what a file holds, not about getting at it.
func damaged(err error) bool {
	_, large := errors.AsType[*text.TooLargeError](err)
	_, garbled := errors.AsType[flate.CorruptInputError](err)
	return large || garbled || errors.Is(err, tile.ErrMalformed) || errors.Is(err, zip.ErrChecksum) || errors.Is(err, zip.ErrFormat)
}
