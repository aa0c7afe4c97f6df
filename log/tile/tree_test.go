package tile_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/transparency-dev/merkle/rfc6962"
	"github.com/transparency-dev/merkle/testonly"
	"golang.org/x/mod/sumdb/tlog"
	"pgregory.net/rapid"

	"github.com/gatelog/gatelog/log/tile"
)

const referenceSize = 1<<16 + 600 // into the third level of tiles

func entry(i uint64) []byte { return fmt.Appendf(nil, "entry %d", i) }

// A reference is one tree as two other implementations compute it.
type reference struct {
	merkle *testonly.Tree
	stored []tlog.Hash
}

func (r *reference) ReadHashes(indexes []int64) (hashes []tlog.Hash, _ error) {
	for _, i := range indexes {
		hashes = append(hashes, r.stored[i])
	}
	return hashes, nil
}

var ref = sync.OnceValue(func() *reference {
	r := &reference{merkle: testonly.New(rfc6962.DefaultHasher)}
	for i := range uint64(referenceSize) {
		r.merkle.AppendData(entry(i))
		r.stored = append(r.stored, must(tlog.StoredHashes(int64(i), entry(i), r))...)
	}
	return r
})

func (r *reference) tile(t tile.Tile) (data []byte, _ error) {
	if t.Level != tile.Entries {
		return tlog.ReadTileData(tlog.Tile{H: tile.Height, L: t.Level, N: int64(t.Index), W: t.Width}, r)
	}
	for i := range uint64(t.Width) {
		data = tile.AppendEntry(data, entry(t.Index*tile.Width+i))
	}
	return data, nil
}

func (r *reference) checkpoint(size uint64) tile.Checkpoint {
	return tile.Checkpoint{Origin: "example.com/log", Size: size, Root: tile.Hash(r.merkle.HashAt(size))}
}

// folder holds the tiles of one size, and none of the partial tiles before it.
func (r *reference) folder(size uint64) fstest.MapFS {
	files := fstest.MapFS{}
	for t := range tile.All(size) {
		files[t.Path()] = &fstest.MapFile{Data: must(r.tile(t))}
	}
	return files
}

// Properties see the same cases on every run. Pass -rapid.seed=0 for fresh ones.
func TestMain(m *testing.M) {
	must(0, flag.Set("rapid.seed", "1"))
	m.Run()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// upTo draws numbers that are mostly next to the edge of a tile.
func upTo(limit uint64) *rapid.Generator[uint64] {
	return rapid.Custom(func(t *rapid.T) uint64 {
		edge := rapid.OneOf(rapid.SampledFrom([]int{0, 256, 512, 65536, 65536 + 256}), rapid.IntRange(0, referenceSize))
		return min(uint64(max(edge.Draw(t, "edge")+rapid.IntRange(-2, 2).Draw(t, "offset"), 0)), limit)
	})
}

func same[H []byte | tlog.Hash](got []tile.Hash, want []H) bool {
	return slices.EqualFunc(got, want, func(g tile.Hash, w H) bool { return g == tile.Hash(w) })
}

func TestTreeMatchesOtherImplementations(t *testing.T) {
	r := ref()
	rapid.Check(t, func(t *rapid.T) {
		size := max(upTo(referenceSize).Draw(t, "size"), 1)
		i := upTo(size-1).Draw(t, "index")
		tree := tile.FromTiles(size, r.tile)
		if root := must(tree.Root()); root != r.checkpoint(size).Root {
			t.Errorf("root = %s", root)
		}
		path := must(tree.ProveInclusion(i))
		if !same(path, must(r.merkle.InclusionProof(i, size))) || !same(path, must(tlog.ProveRecord(int64(size), int64(i), r))) {
			t.Errorf("inclusion proof = %s", path)
		}
		path = must(tree.ProveConsistency(i + 1))
		if !same(path, must(r.merkle.ConsistencyProof(i+1, size))) || !same(path, must(tlog.ProveTree(int64(size), int64(i+1), r))) {
			t.Errorf("consistency proof = %s", path)
		}
	})
}

func TestTreeRefusesWhatItCannotProve(t *testing.T) {
	tree := tile.FromTiles(5, ref().tile)
	if _, err := tree.ProveInclusion(5); err == nil {
		t.Error("proved an entry past the end")
	}
	if _, err := tree.ProveConsistency(6); err == nil {
		t.Error("proved that a tree extends a larger one")
	}
	short := tile.FromTiles(5, func(tile.Tile) ([]byte, error) { return make([]byte, 4*tile.HashSize), nil })
	if _, err := short.Root(); !errors.Is(err, tile.ErrMalformed) {
		t.Errorf("short tile: %v", err)
	}
}

// damaged returns every path that is one change away from path.
func damaged(path []tile.Hash) [][]tile.Hash {
	all := [][]tile.Hash{append(slices.Clone(path), tile.Hash{})}
	for i := range path {
		flipped := slices.Clone(path)
		flipped[i][i] ^= 1
		all = append(all, flipped, slices.Delete(slices.Clone(path), i, i+1))
	}
	return all
}

func TestVerify(t *testing.T) {
	r := ref()
	rapid.Check(t, func(t *rapid.T) {
		size := max(upTo(referenceSize).Draw(t, "size"), 1)
		i := upTo(size-1).Draw(t, "index")
		tree, leaf, older, newer := tile.FromTiles(size, r.tile), tile.LeafHash(entry(i)), r.checkpoint(i), r.checkpoint(size)
		inclusion, consistency := must(tree.ProveInclusion(i)), must(tree.ProveConsistency(i))
		if err := errors.Join(tile.VerifyInclusion(leaf, i, inclusion, newer), tile.VerifyConsistency(older, newer, consistency)); err != nil {
			t.Fatal(err)
		}

		forked, foreign := older, older
		forked.Root[0] ^= 1
		foreign.Origin = "example.com/other"
		wrong := map[string]error{
			"another leaf":   tile.VerifyInclusion(tile.LeafHash(nil), i, inclusion, newer),
			"another index":  tile.VerifyInclusion(leaf, i+1, inclusion, newer),
			"a fork":         tile.VerifyConsistency(forked, newer, consistency),
			"a fork in size": tile.VerifyConsistency(older, forked, nil),
			"another log":    tile.VerifyConsistency(foreign, newer, consistency),
			"shrinking":      tile.VerifyConsistency(newer, older, consistency),
		}
		for n, path := range damaged(inclusion) {
			wrong[fmt.Sprint("damaged inclusion ", n)] = tile.VerifyInclusion(leaf, i, path, newer)
		}
		for n, path := range damaged(consistency) {
			wrong[fmt.Sprint("damaged consistency ", n)] = tile.VerifyConsistency(older, newer, path)
		}
		for name, err := range wrong {
			if err == nil {
				t.Errorf("accepted %s", name)
			}
		}
	})
}

func TestConsistencyFromSizeZeroNeedsTheEmptyRoot(t *testing.T) {
	older := ref().checkpoint(3)
	older.Size = 0
	if err := tile.VerifyConsistency(older, ref().checkpoint(5), nil); !errors.Is(err, tile.ErrEmptyRoot) {
		t.Errorf("got %v", err)
	}
}
