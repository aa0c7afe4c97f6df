package log_test

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/transparency-dev/merkle/rfc6962"
	"github.com/transparency-dev/merkle/testonly"
	"pgregory.net/rapid"

	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/store"
	"github.com/gatelog/gatelog/log/tile"
)

func samePath(got []tile.Hash, want [][]byte) bool {
	return slices.EqualFunc(got, want, func(g tile.Hash, w []byte) bool { return g == tile.Hash(w) })
}

// checkGrowth grows a log through sizes and compares it with the reference at each.
func checkGrowth(t rapid.TB, f *fixture, sizes []uint64, reopen func() bool) {
	ref := testonly.New(rfc6962.DefaultHasher)
	var earlier []tile.Signed
	for _, size := range sizes {
		proofs := f.growTo(size)
		for _, p := range proofs {
			ref.AppendData(p.Extra)
		}
		for _, p := range slices.Concat(proofs[:min(len(proofs), 40)], proofs[max(len(proofs)-40, 0):]) {
			if !samePath(p.Path, must(ref.InclusionProof(p.Index, size))) {
				t.Fatalf("wrong path for %d at size %d", p.Index, size)
			}
		}
		if reopen() {
			f.reopen()
		}
		earlier = append(earlier, must(f.Checkpoint()))
		for _, at := range earlier {
			if want := tile.Hash(ref.HashAt(at.Size)); at.Root != want || must(f.RootAt(at.Size)) != want {
				t.Fatalf("wrong root for size %d at size %d", at.Size, size)
			}
			if !samePath(must(f.ProveConsistency(at.Size, size)), must(ref.ConsistencyProof(at.Size, size))) {
				t.Fatalf("wrong consistency proof from %d to %d", at.Size, size)
			}
			if i := at.Size / 2; at.Size > 0 && !samePath(must(f.Prove(i, at)).Path, must(ref.InclusionProof(i, at.Size))) {
				t.Fatalf("wrong path for %d under size %d at size %d", i, at.Size, size)
			}
		}
	}
}

func TestTreeMatchesReference(t *testing.T) {
	nearEdge := rapid.Custom(func(t *rapid.T) uint64 {
		return uint64(max(128*rapid.IntRange(0, 6).Draw(t, "edge")+rapid.IntRange(-3, 3).Draw(t, "offset"), 0))
	})
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(nearEdge, 1, 6).Draw(t, "sizes")
		slices.Sort(sizes)
		checkGrowth(t, newFixture(t, 0), sizes, func() bool { return rapid.Bool().Draw(t, "reopen") })
	})
}

func TestThirdLevelOfTiles(t *testing.T) {
	checkGrowth(t, newFixture(t, 0), []uint64{300, 65535, 65536, 65537, 65536 + 257}, func() bool { return true })
}

func TestCreateIsAtomic(t *testing.T) {
	s, cfg := newStore(t), log.Config{Signer: key}
	first := func(result error) func(*log.Tx) error {
		return func(tx *log.Tx) error {
			tx.Set([]byte("k"), []byte("v"))
			must(tx.Append([]byte("genesis")))
			return result
		}
	}
	wantErr(t, "a failed Create", errOf(log.Create(s, cfg, first(errTest))), errTest)
	wantErr(t, "Open with no log", errOf(log.Open(s, cfg)), log.ErrNoLog)

	must(log.Create(s, cfg, first(nil))).Close()
	wantErr(t, "a second Create", errOf(log.Create(s, cfg, nil)), log.ErrExists)
	l := must(log.Open(s, cfg))
	defer l.Close()
	if string(must(l.Entry(0))) != "genesis" || string(must(l.Get([]byte("k")))) != "v" {
		t.Error("what first staged is not there")
	}
}

func TestOpenSignsNothingUntilAsked(t *testing.T) {
	f := newFixture(t, 0)
	want := f.growTo(5)[0].Checkpoint
	f.reopen()
	must(f.Update(t.Context(), func(*log.Tx) error { return nil }))
	if f.Tree() != want.Checkpoint || must(f.RootAt(5)) != want.Root || len(f.signer.signed()) != 1 {
		t.Errorf("tree is %v, signed %v", f.Tree(), f.signer.signed())
	}
	must(f.Checkpoint())
	if got := must(f.Checkpoint()); !bytes.Equal(got.Note, want.Note) || len(f.signer.signed()) != 2 {
		t.Errorf("checkpoint is %q, signed %v", got.Note, f.signer.signed())
	}
}

func TestOpenRefusesAnotherKey(t *testing.T) {
	f := newFixture(t, 0)
	f.Close()
	for name, seed := range map[string]byte{origin: 2, "example.com/other": 1} {
		other, _ := newKey(name, seed)
		wantErr(t, name, errOf(log.Open(f.db, log.Config{Signer: other})), log.ErrWrongKey)
	}
}

// damage overwrites a stored value, or deletes it if value is nil.
func (f *fixture) damage(key string, value []byte) {
	var b store.Batch
	if b.Delete([]byte(key)); value != nil {
		b.Set([]byte(key), value)
	}
	must(0, f.db.Commit(&b))
}

func TestOpenRefusesDamage(t *testing.T) {
	const zeros = "\x00\x00\x00\x00\x00\x00"
	for _, c := range []struct {
		key   string
		value []byte
		want  string
	}{
		{"midentity", []byte{2}, "use a newer release"},
		{"midentity", []byte{1}, "corrupt: its identity"},
		{"mhead", nil, "corrupt: its size and root"},
		{"e" + zeros + "\x01\x01", nil, "corrupt: entry 257 is missing"},
		{"e" + zeros + "\x01\x2b", nil, "corrupt: entry 299 is missing"},
		{"e" + zeros + "\x01\x01", []byte("changed"), "entry 257 does not match"},
		{"e" + zeros + "\x01\x2c", []byte("extra"), "beyond its size"},
		{"h\x01" + zeros + "\x00\x00", nil, "corrupt: tile/1/000.p/1"},
		{"h\x01" + zeros + "\x00\x00", make([]byte, 32), "do not give its root"},
	} {
		f := newFixture(t, 0)
		f.growTo(300)
		f.Close()
		f.damage(c.key, c.value)
		if _, err := log.Open(f.db, log.Config{Signer: key}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.key, err, c.want)
		}
	}
}

func TestProveEarlierCheckpoint(t *testing.T) {
	f := newFixture(t, 0)
	then := f.growTo(255)[254]
	f.growTo(257)
	if now := must(f.Prove(254, then.Checkpoint)); verify(now) != nil || !bytes.Equal(now.Bytes(), then.Bytes()) {
		t.Errorf("got %s", now.Bytes())
	}
	wantErr(t, "an entry after the checkpoint", errOf(f.Prove(255, then.Checkpoint)), fs.ErrNotExist)

	forked, foreign := then.Checkpoint, then.Checkpoint
	forked.Root[0] ^= 1
	foreign.Origin = "example.com/other"
	for _, at := range []tile.Signed{forked, foreign} {
		if _, err := f.Prove(0, at); err == nil {
			t.Errorf("proved under %v", at.Checkpoint)
		}
	}
}

func TestReadsStopAtTheSyncedSize(t *testing.T) {
	f := newFixture(t, 0)
	f.growTo(255)
	f.db.hook = func() error {
		if size := must(f.Checkpoint()).Size; size != 255 {
			t.Errorf("signed size %d before the commit returned", size)
		}
		wantErr(t, "Entry", errOf(f.Entry(255)), fs.ErrNotExist)
		wantErr(t, "Entries", f.Entries(0, 256, nil), fs.ErrNotExist)
		wantErr(t, "RootAt", errOf(f.RootAt(256)), fs.ErrNotExist)
		wantErr(t, "ProveConsistency", errOf(f.ProveConsistency(1, 256)), fs.ErrNotExist)
		for unsynced := range tile.All(257) {
			wantErr(t, unsynced.Path(), errOf(f.Tile(unsynced)), fs.ErrNotExist)
		}
		return nil
	}
	f.growTo(257)
}

func TestEntrySizes(t *testing.T) {
	f := newFixture(t, 0)
	for _, size := range []int{0, tile.MaxEntry} {
		p := must(f.Append(t.Context(), make([]byte, size)))
		if err := verify(p); err != nil || len(must(f.Entry(p.Index))) != size {
			t.Errorf("entry of %d bytes: %v", size, err)
		}
	}
	if _, err := f.Append(t.Context(), make([]byte, tile.MaxEntry+1)); err == nil || !strings.Contains(err.Error(), "65535") {
		t.Errorf("got %v", err)
	}
}

func TestStop(t *testing.T) {
	for name, sabotage := range map[string]func(*fixture){
		"commit": func(f *fixture) { f.db.hook = func() error { return errTest } },
		"signer": func(f *fixture) { f.signer.fail = errTest },
		"panic": func(f *fixture) {
			wantErr(t, "panic", errOf(f.Update(t.Context(), func(*log.Tx) error { panic(errTest) })), log.ErrStopped)
		},
	} {
		f := newFixture(t, 0)
		at := f.growTo(1)[0].Checkpoint
		sabotage(f)
		wantErr(t, name, errOf(f.Append(t.Context(), nil)), log.ErrStopped)
		<-f.Done()

		f.db.hook, f.signer.fail = nil, nil // the fault passes, and it makes no difference
		for _, err := range []error{
			f.Err(), errOf(f.Append(t.Context(), nil)), errOf(f.Checkpoint()), errOf(f.Entry(0)), f.Entries(0, 1, nil),
			errOf(f.Get(nil)), f.Scan(nil, nil, nil), errOf(f.Prove(0, at)), errOf(f.RootAt(0)),
			errOf(f.ProveConsistency(0, 1)), errOf(f.Tile(tile.At(0, 0, 1))), f.Close(),
		} {
			if !errors.Is(err, log.ErrStopped) || !strings.Contains(err.Error(), errTest.Error()) {
				t.Errorf("after a failed %s: got %v", name, err)
			}
		}
		if signed := f.signer.signed(); len(signed) != 1 {
			t.Errorf("after a failed %s: signed %v", name, signed)
		}
	}
}
