package peers

import (
	"context"
	"fmt"
	"net/url"
	"testing"

	"github.com/transparency-dev/formats/log"
	"github.com/transparency-dev/merkle/proof"
	"github.com/transparency-dev/merkle/rfc6962"
	"github.com/transparency-dev/tessera/api"
	"github.com/transparency-dev/tessera/api/layout"
	"github.com/transparency-dev/tessera/client"
	"github.com/transparency-dev/tessera/fsck"
	"golang.org/x/mod/sumdb/note"
)

var hasher = rfc6962.DefaultHasher

func TestTesseraReadsOurTiles(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	g := newGate(t, plainOrigin)
	g.serve()
	vkey := g.logKey()
	served := g.fetcher()
	served.SetAuthorizationHeader("Bearer " + g.token("auditor"))

	var earlier []*log.Checkpoint
	var exported string
	for _, size := range []uint64{3, 255, 256, 257, 513} {
		g.growTo(size)
		exported = g.export()
		for _, source := range []fsck.Fetcher{served, client.FileFetcher{Root: exported}} {
			cp := latest(t, source, vkey)
			if cp.Size != size {
				t.Fatalf("%T has size %d, want %d", source, cp.Size, size)
			}
			check(t, runFsck(ctx, source, vkey))
			check(t, prove(ctx, source, cp, earlier))
		}
		earlier = append(earlier, latest(t, served, vkey))
	}
	// A reader may hold a checkpoint whose partial tiles have since filled.
	for _, cp := range earlier {
		check(t, prove(ctx, served, cp, nil))
	}

	refused(t, runFsck(ctx, g.fetcher(), vkey), "401")
	for _, name := range []string{"tile/entries/002.p/1", "tile/1/000.p/2"} {
		source := client.FileFetcher{Root: damaged(t, exported, name)}
		refused(t, runFsck(ctx, source, vkey), "expected")
		refused(t, prove(ctx, source, latest(t, source, vkey), nil), "does not match")
	}
}

func (g *gate) fetcher() *client.HTTPFetcher {
	return must(client.NewHTTPFetcher(must(url.Parse(g.url)), nil))
}

func latest(t testing.TB, source fsck.Fetcher, vkey string) *log.Checkpoint {
	t.Helper()
	key := must(note.NewVerifier(vkey))
	cp, _, _, err := client.FetchCheckpoint(t.Context(), source.ReadCheckpoint, key, key.Name())
	check(t, err)
	return cp
}

// runFsck calls the library, because Tessera's fsck command exits 0 when a log fails.
func runFsck(ctx context.Context, source fsck.Fetcher, vkey string) error {
	key := must(note.NewVerifier(vkey))
	// A worker ends at its first mismatch, and Check would hang with none left.
	return fsck.New(key.Name(), key, source, leafHashes, fsck.Opts{N: 8}).Check(ctx)
}

func leafHashes(data []byte) (hashes [][]byte, err error) {
	var bundle api.EntryBundle
	err = bundle.UnmarshalText(data)
	for _, entry := range bundle.Entries {
		hashes = append(hashes, hasher.HashLeaf(entry))
	}
	return hashes, err
}

// prove has Tessera's client prove that cp includes its first and last entries,
// and extends the earlier checkpoints.
func prove(ctx context.Context, source fsck.Fetcher, cp *log.Checkpoint, earlier []*log.Checkpoint) error {
	builder := must(client.NewProofBuilder(ctx, cp.Size, source.ReadTile))
	for _, index := range []uint64{0, cp.Size - 1} {
		bundle := must(client.GetEntryBundle(ctx, source.ReadEntryBundle, index/layout.EntryBundleWidth, cp.Size))
		leaf := hasher.HashLeaf(bundle.Entries[index%layout.EntryBundleWidth])
		if err := proof.VerifyInclusion(hasher, index, cp.Size, leaf, must(builder.InclusionProof(ctx, index)), cp.Hash); err != nil {
			return fmt.Errorf("entry %d of %d: %w", index, cp.Size, err)
		}
	}
	for _, old := range earlier {
		if err := proof.VerifyConsistency(hasher, old.Size, cp.Size, must(builder.ConsistencyProof(ctx, old.Size, cp.Size)), old.Hash, cp.Hash); err != nil {
			return fmt.Errorf("from size %d to %d: %w", old.Size, cp.Size, err)
		}
	}
	return nil
}
