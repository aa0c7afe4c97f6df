package tile

import (
	"fmt"
	"math/bits"
)

// A Tree computes roots and proofs, wherever its hashes are kept.
type Tree struct {
	Size uint64
	// Node returns the hash of the index-th run of 2^height leaves. It is asked
	// only for runs that lie wholly within Size.
	Node func(height int, index uint64) (Hash, error)
}

// FromTiles returns the tree of the given size whose hash tiles read returns.
// It reads each tile once and keeps it, so it is for one goroutine and a few proofs.
func FromTiles(size uint64, read func(Tile) ([]byte, error)) Tree {
	tiles := map[Tile][]byte{}
	return Tree{size, func(height int, index uint64) (Hash, error) {
		first, count := index<<(height%Height), 1<<(height%Height)
		t := At(height/Height, first/Width, size)
		data, ok := tiles[t]
		if !ok {
			var err error
			if data, err = read(t); err != nil {
				return Hash{}, err
			}
			if len(data) != t.Width*HashSize {
				return Hash{}, errLength(t, data)
			}
			tiles[t] = data
		}
		return Root(data[first%Width*HashSize:][:count*HashSize]), nil
	}}
}

// Root returns the root of the tree over hashes, which are concatenated as in a
// tile. The root of a full tile is its hash in the level above.
func Root(hashes []byte) Hash {
	switch n := len(hashes) / HashSize; n {
	case 0:
		return EmptyRoot
	case 1:
		return Hash(hashes)
	default:
		split := HashSize << (bits.Len(uint(n-1)) - 1)
		return NodeHash(Root(hashes[:split]), Root(hashes[split:]))
	}
}

// Root returns the root of t.
func (t Tree) Root() (Hash, error) {
	if t.Size == 0 {
		return EmptyRoot, nil
	}
	return t.span(0, t.Size)
}

// ProveInclusion returns the path from the leaf at index to the root.
func (t Tree) ProveInclusion(index uint64) ([]Hash, error) {
	if index >= t.Size {
		return nil, errBeyond(index, t.Size)
	}
	// Above the point where the leaf leaves the right edge, only left siblings exist.
	inner := bits.Len64(index ^ (t.Size - 1))
	return t.climb(make([]Hash, 0, inner+bits.OnesCount64(index>>inner)), 0, index)
}

// ProveConsistency returns the proof that t extends its first oldSize leaves.
func (t Tree) ProveConsistency(oldSize uint64) ([]Hash, error) {
	if oldSize > t.Size {
		return nil, errShrinks(oldSize, t.Size)
	}
	if oldSize == 0 || oldSize == t.Size {
		return nil, nil
	}
	// The proof is the last whole subtree of the old tree, and its path.
	height := bits.TrailingZeros64(oldSize)
	index := oldSize>>height - 1
	if index == 0 { // that subtree is the old root, which the verifier has
		return t.climb(nil, height, index)
	}
	last, err := t.Node(height, index)
	if err != nil {
		return nil, err
	}
	return t.climb([]Hash{last}, height, index)
}

// climb appends the siblings of a node and of its ancestors to path.
func (t Tree) climb(path []Hash, height int, index uint64) ([]Hash, error) {
	for top := bits.Len64(t.Size - 1); height < top; height, index = height+1, index/2 {
		first := (index ^ 1) << height
		if first >= t.Size {
			continue
		}
		sibling, err := t.span(first, min(1<<height, t.Size-first))
		if err != nil {
			return nil, err
		}
		path = append(path, sibling)
	}
	return path, nil
}

// span returns the hash of the subtree of count leaves that starts at first.
func (t Tree) span(first, count uint64) (Hash, error) {
	height := bits.Len64(count) - 1
	left, err := t.Node(height, first>>height)
	if err != nil || count == 1<<height {
		return left, err
	}
	right, err := t.span(first+1<<height, count-1<<height)
	return NodeHash(left, right), err
}

func errLength(t Tile, data []byte) error {
	return fmt.Errorf("%s: %w: %d bytes, want %d", t.Path(), ErrMalformed, len(data), t.Width*HashSize)
}
