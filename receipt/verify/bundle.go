package verify

import (
	"context"
	"errors"

	"github.com/gatelog/gatelog/log/tile"
)

// A leaf is an entry that the checkpoint commits to.
type leaf struct {
	index uint64
	hash  tile.Hash
	data  []byte
}

// leaves returns the entries of one bundle. With an error, it returns those
// before the first bad one.
func (t *tree) leaves(ctx context.Context, index uint64) ([]leaf, error) {
	hashes, err := t.hashes(ctx, tile.At(0, index, t.size))
	if err != nil {
		return nil, err
	}
	at := tile.At(tile.Entries, index, t.size)
	bundle, err := tile.ReadTile(ctx, t.src, at)
	err = unreadable(at, err)
	if errors.As(err, new(*Failure)) {
		// One wrong length spoils the bundle's shape, but the hashes can still tell which.
		if bundle, _ = t.src.Read(ctx, at.Path()); bundle == nil {
			return nil, err
		}
	} else if err != nil {
		return nil, err
	}
	leaves := make([]leaf, at.Width)
	for i := range leaves {
		l := leaf{index: firstEntry(at) + uint64(i), hash: hashAt(hashes, i)}
		var whole bool
		if l.data, bundle, whole = tile.CutEntry(bundle); !whole || tile.LeafHash(l.data) != l.hash {
			return leaves[:i], failure(LogCorrupt, "what %s holds here is not the entry that the checkpoint commits to", at.Path()).
				at(l.index).hint(copyAgain)
		}
		leaves[i] = l
	}
	if err != nil {
		return nil, err
	}
	return leaves, nil
}
