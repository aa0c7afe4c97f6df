package log_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/store/pebble"
	"github.com/gatelog/gatelog/log/tile"
)

func entryKey(i uint64) string { return string(binary.BigEndian.AppendUint64([]byte("e"), i)) }

func tileKey(level byte, i uint64) string {
	return string(binary.BigEndian.AppendUint64([]byte{'h', level}, i))
}

func (f *fixture) flip(key string) {
	value := must(f.db.Get([]byte(key)))
	value[len(value)-1] ^= 1
	f.damage(key, value)
}

func scrub(l *log.Log) error { return errOf(l.Scrub(context.Background(), 0, l.Tree().Size, nil)) }

func wantDamage(t *testing.T, what string, err error, index uint64) {
	t.Helper()
	if c, ok := errors.AsType[*log.CorruptError](err); !ok || c.Index != index || !errors.Is(err, log.ErrCorrupt) {
		t.Errorf("%q: got %v, want damage at %d", what, err, index)
	}
}

func TestScrubNamesTheFirstBadIndex(t *testing.T) {
	const size = 1<<16 + 600
	f := newFixture(t, 0)
	f.growTo(size)
	for key, index := range map[string]uint64{
		entryKey(0): 0, entryKey(777): 777, entryKey(size - 1): size - 1,
		tileKey(0, 3): 768, tileKey(1, 0): 0, tileKey(1, 1): 1 << 16, tileKey(2, 0): 0, "mhead": 0,
	} {
		f.flip(key)
		wantDamage(t, key, scrub(f.Log), index)
		wantErr(t, "append", errOf(f.Append(t.Context(), nil)), log.ErrReadOnly)
		f.flip(key)
		f.reopen()
	}
	wantErr(t, "undamaged", scrub(f.Log), nil)
}

func TestScrubResumes(t *testing.T) {
	f := newFixture(t, 0)
	f.growTo(700)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	want := uint64(5)
	visit := func(index uint64, e []byte) error {
		if index != want || !bytes.Equal(e, entry(index)) {
			t.Fatalf("visited %d, want %d", index, want)
		}
		want++
		cancel()
		return nil
	}
	next, err := f.Scrub(ctx, 5, 690, visit)
	wantErr(t, "cancelled", err, context.Canceled)
	f.growTo(800)
	if next, err = f.Scrub(t.Context(), next, 690, visit); next != 690 || want != 690 || err != nil {
		t.Errorf("resumed to %d: %v", next, err)
	}
}

func TestAProofOfAChangedEntryQuarantines(t *testing.T) {
	f := newFixture(t, 0)
	at := f.growTo(300)[0].Checkpoint
	f.flip(entryKey(7))
	wantDamage(t, "proof", errOf(f.Prove(7, at)), 7)
	wantDamage(t, "damage", f.Damage(), 7)
	wantErr(t, "state", errOf(f.Update(t.Context(), func(tx *log.Tx) error { tx.Set([]byte("k"), nil); return nil })), log.ErrReadOnly)
	wantErr(t, "barrier", errOf(f.Update(t.Context(), func(*log.Tx) error { return nil })), nil)
	wantErr(t, "its neighbour", verify(must(f.Prove(8, at))), nil)
}

func TestSalvage(t *testing.T) {
	for key, index := range map[string]uint64{entryKey(280): 280, tileKey(1, 0): 0} {
		f := newFixture(t, 0)
		for _, size := range []uint64{10, 250, 260, 261, 300} {
			f.growTo(size)
		}
		f.Close()
		f.flip(key)
		wantDamage(t, key, errOf(log.Open(f.db, log.Config{Signer: f.signer})), index)
		signed := len(f.signer.signed())
		f.Log = must(log.Open(f.db, log.Config{Signer: f.signer, Salvage: true}))
		wantDamage(t, key, f.Damage(), index)
		wantErr(t, "append", errOf(f.Append(t.Context(), nil)), log.ErrReadOnly)
		wantErr(t, "a bundle", errOf(f.Tile(tile.At(tile.Entries, 0, 300))), nil)
		if at, err := f.Checkpoint(); index == 280 {
			wantErr(t, "a proof beside the damage", errors.Join(err, verify(must(f.Prove(281, at)))), nil)
		} else if !errors.Is(err, log.ErrCorrupt) || len(f.signer.signed()) != signed {
			t.Errorf("signed a root that its tiles do not give: %v", err)
		}
	}
}

func TestRebuildTiles(t *testing.T) {
	f := newFixture(t, 0)
	f.growTo(600)
	f.Close()
	f.damage(tileKey(0, 1), nil)
	f.flip(tileKey(1, 0))
	f.flip(entryKey(9))
	commits := f.db.commits
	if err := log.RebuildTiles(t.Context(), f.db, log.Config{Signer: key}); !errors.Is(err, log.ErrCorrupt) || f.db.commits != commits {
		t.Errorf("over a changed entry: %v, after %d commits", err, f.db.commits-commits)
	}
	f.flip(entryKey(9))
	must(0, log.RebuildTiles(t.Context(), f.db, log.Config{Signer: key}))
	f.reopen()
	wantErr(t, "rebuilt", scrub(f.Log), nil)
}

func flipInTables(dir string, stored []byte) {
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*.sst"))) {
		data := must(os.ReadFile(path))
		if at := bytes.Index(data, stored); at >= 0 {
			data[at] ^= 1
			must(0, os.WriteFile(path, data, 0o600))
		}
	}
}

func TestFlippedBitInATable(t *testing.T) {
	dir, random := t.TempDir(), rand.NewChaCha8([32]byte{})
	s := must(pebble.Create(dir))
	l := must(log.Create(s, log.Config{Signer: key}, func(tx *log.Tx) error {
		for range 600 {
			e := make([]byte, 500)
			must(random.Read(e))
			must(tx.Append(e))
		}
		return nil
	}))
	victim := must(l.Entry(300))
	must(0, errors.Join(l.Close(), s.Purge(nil, nil), s.Close()))
	flipInTables(dir, victim[100:130])

	s = must(pebble.Open(dir))
	defer s.Close()
	l = must(log.Open(s, log.Config{Signer: key}))
	defer l.Close()
	wantDamage(t, "a read", errOf(l.Entry(300)), 300)
	first, err := l.Scrub(t.Context(), 0, 600, nil)
	wantDamage(t, "the scrub", err, first)
	if errOf(l.Entry(first)) == nil || errOf(l.Entry(first-1)) != nil {
		t.Errorf("%d is not the first entry of the damaged block", first)
	}
	// A compaction that meets the block must not take the store down.
	(&fixture{db: &hookedStore{Store: s}}).damage(entryKey(0), must(l.Entry(0)))
	wantErr(t, "compaction", s.Purge(nil, nil), log.ErrCorrupt)
	wantErr(t, "a proof", verify(must(l.Prove(400, must(l.Checkpoint())))), nil)
}

func TestRebuildReplacesADamagedTableOfTiles(t *testing.T) {
	dir := t.TempDir()
	s := must(pebble.Create(dir))
	f := &fixture{Log: must(log.Create(s, log.Config{Signer: key}, nil))}
	f.growTo(2000)
	victim := must(f.Tile(tile.At(0, 3, 2000)))
	must(0, errors.Join(f.Close(), s.Purge(nil, nil), s.Close()))
	flipInTables(dir, victim[:30])

	s = must(pebble.Open(dir))
	defer s.Close()
	must(0, log.RebuildTiles(t.Context(), s, log.Config{Signer: key}))
	l := must(log.Open(s, log.Config{Signer: key}))
	defer l.Close()
	wantErr(t, "rebuilt", scrub(l), nil)
	// Pebble drops the table in the background, once it has seen the deletion.
	for deadline := time.Now().Add(5 * time.Second); s.Purge(nil, nil) != nil; {
		if time.Now().After(deadline) {
			t.Fatal("the damaged table is still in the way of compactions")
		}
	}
}
