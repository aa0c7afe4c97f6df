package forge

import (
	"fmt"

	"github.com/gatelog/gatelog/log/tile"
)

// An export writes a log in the tlog-tiles layout as its entries come. It
// holds only the tree's right edge.
type export struct {
	put func(path string, data []byte) error // must not keep data
	err error                                // the first that put returned

	size   uint64
	bundle []byte
	edge   [64 / tile.Height][]byte // the partial tile of each level
}

func (e *export) write(path string, data []byte) {
	if e.err == nil {
		e.err = e.put(path, data)
	}
}

func (e *export) add(entry []byte) {
	index, hash := e.size, tile.LeafHash(entry)
	e.size++
	if e.bundle = tile.AppendEntry(e.bundle, entry); e.size%tile.Width == 0 {
		e.write(tile.At(tile.Entries, index/tile.Width, e.size).Path(), e.bundle)
		e.bundle = e.bundle[:0]
	}
	for level := range e.edge {
		hashes := append(e.edge[level], hash[:]...)
		if e.edge[level] = hashes; len(hashes) < tile.Width*tile.HashSize {
			return
		}
		index /= tile.Width
		e.write(tile.At(level, index, e.size).Path(), hashes)
		hash, e.edge[level] = tile.Root(hashes), hashes[:0]
	}
}

// finish writes the partial tiles, and the policies and checkpoint of h.
func (e *export) finish(h *History) error {
	if len(e.bundle) > 0 {
		e.write(tile.At(tile.Entries, e.size/tile.Width, e.size).Path(), e.bundle)
	}
	for level, hashes := range e.edge {
		if len(hashes) > 0 {
			e.write(tile.At(level, e.size>>(tile.Height*(level+1)), e.size).Path(), hashes)
		}
	}
	for digest, policy := range h.Policies {
		e.write(fmt.Sprintf("policies/%v.cedar", digest), policy)
	}
	// The root depends only on the partial tiles.
	root := must(tile.FromTiles(e.size, func(t tile.Tile) ([]byte, error) { return e.edge[t.Level], nil }).Root())
	body := tile.Checkpoint{Origin: h.Origin, Size: e.size, Root: root}.Body()
	e.write(tile.CheckpointPath, h.SignNote(body, h.Now.Std(), h.Witnesses...))
	return e.err
}
