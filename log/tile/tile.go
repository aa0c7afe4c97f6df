package tile

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
)

const (
	// Height is the number of levels of the tree that one tile spans.
	Height = 8
	// Width is the number of hashes in a full tile, and of entries in a full bundle.
	Width = 1 << Height
	// Entries is the level of entry bundles.
	Entries = -1
	// CheckpointPath is where a log keeps its latest checkpoint.
	CheckpointPath = "checkpoint"

	maxLevel = 63
)

// A Tile names a tile of hashes or, at level [Entries], a bundle of entries.
type Tile struct {
	Level int
	Index uint64
	Width int // 1 to 256; below 256 the tile is partial
}

// At returns the tile at level and index as a tree of the given size has it.
// Its Width is 0 if the tree does not reach it.
func At(level int, index, treeSize uint64) Tile {
	t := Tile{Level: level, Index: index}
	if level < Entries || level > maxLevel {
		return t
	}
	switch n := treeSize >> (Height * max(level, 0)); {
	case index < n/Width:
		t.Width = Width
	case index == n/Width:
		t.Width = int(n % Width)
	}
	return t
}

// All yields every bundle and tile of a tree: the bundles, then each level
// from the leaves up.
func All(treeSize uint64) iter.Seq[Tile] {
	return func(yield func(Tile) bool) {
		for level := Entries; At(level, 0, treeSize).Width > 0; level++ {
			for t := At(level, 0, treeSize); t.Width > 0; t = At(level, t.Index+1, treeSize) {
				if !yield(t) {
					return
				}
			}
		}
	}
}

// Path returns where a log keeps t, such as "tile/0/x001/234.p/5".
func (t Tile) Path() string {
	level := "entries"
	if t.Level != Entries {
		level = strconv.Itoa(t.Level)
	}
	name := fmt.Sprintf("%03d", t.Index%1000)
	for n := t.Index / 1000; n > 0; n /= 1000 {
		name = fmt.Sprintf("x%03d/%s", n%1000, name)
	}
	if t.Width != Width {
		name += ".p/" + strconv.Itoa(t.Width)
	}
	return "tile/" + level + "/" + name
}

var indexDigits = strings.NewReplacer("x", "", "/", "")

// ParsePath accepts only what [Tile.Path] returns for a tile that can exist.
func ParsePath(path string) (Tile, error) {
	level, rest, _ := strings.Cut(strings.TrimPrefix(path, "tile/"), "/")
	index, width, partial := strings.Cut(rest, ".p/")

	// Parse loosely: whatever was wrong, the result will not spell path.
	t := Tile{Level: Entries, Width: Width}
	if level != "entries" {
		t.Level, _ = strconv.Atoi(level)
	}
	t.Index, _ = strconv.ParseUint(indexDigits.Replace(index), 10, 64)
	if partial {
		t.Width, _ = strconv.Atoi(width)
	}
	if !t.valid() || t.Path() != path {
		return Tile{}, errors.New("not a tile path such as tile/0/x001/234.p/5")
	}
	return t, nil
}

func (t Tile) valid() bool {
	return Entries <= t.Level && t.Level <= maxLevel && 0 < t.Width && t.Width <= Width
}
