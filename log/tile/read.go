package tile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
)

// ReadTile returns exactly t.Width hashes or entries, unverified. A log may
// delete a partial tile once it has the full one, so ReadTile falls back to that.
func ReadTile(ctx context.Context, src Source, t Tile) ([]byte, error) {
	if !t.valid() {
		return nil, fmt.Errorf("%s: %w", t.Path(), fs.ErrInvalid)
	}
	data, err := src.Read(ctx, t.Path())
	if err == nil {
		return prefix(t, data, t.Width)
	}
	// Object stores answer 403 for a file that they do not have.
	if t.Width == Width || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	full := Tile{t.Level, t.Index, Width}
	data, fullErr := src.Read(ctx, full.Path())
	if errors.Is(fullErr, fs.ErrNotExist) {
		return nil, err
	} else if fullErr != nil {
		return nil, fullErr
	}
	return prefix(full, data, t.Width)
}

// prefix checks that data has the shape of t, and returns its first n items.
func prefix(t Tile, data []byte, n int) ([]byte, error) {
	if t.Level != Entries {
		if len(data) != t.Width*HashSize {
			return nil, errLength(t, data)
		}
		return data[:n*HashSize], nil
	}
	entries, err := ParseBundle(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Path(), err)
	}
	if len(entries) != t.Width {
		return nil, fmt.Errorf("%s: %w: %d entries, want %d", t.Path(), ErrMalformed, len(entries), t.Width)
	}
	end := 0
	for _, entry := range entries[:n] {
		end += prefixSize + len(entry)
	}
	return data[:end], nil
}

// RootAt returns the root that src's tiles give for a tree of the given size.
// It means nothing until it is compared with a verified checkpoint.
func RootAt(ctx context.Context, src Source, size uint64) (Hash, error) {
	return treeIn(ctx, src, size).Root()
}

// ProveInclusion builds a path from src's tiles, for [VerifyInclusion] to check.
// A log need only serve the tiles of sizes for which it signed a checkpoint.
func ProveInclusion(ctx context.Context, src Source, index, size uint64) ([]Hash, error) {
	return treeIn(ctx, src, size).ProveInclusion(index)
}

// ProveConsistency builds a proof from src's tiles, for [VerifyConsistency] to check.
func ProveConsistency(ctx context.Context, src Source, oldSize, size uint64) ([]Hash, error) {
	return treeIn(ctx, src, size).ProveConsistency(oldSize)
}

func treeIn(ctx context.Context, src Source, size uint64) Tree {
	return FromTiles(size, func(t Tile) ([]byte, error) { return ReadTile(ctx, src, t) })
}
