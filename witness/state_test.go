package witness

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/store"
	"github.com/gatelog/gatelog/log/store/pebble"
	"github.com/gatelog/gatelog/witness/client"
	"github.com/gatelog/gatelog/witness/cosig"
	"github.com/gatelog/gatelog/witness/internal/testlog"
)

// hookedKey calls a function before each signature.
type hookedKey struct {
	*keys.Private
	before func()
}

func (k hookedKey) Sign(msg []byte) (keys.Signature, error) {
	k.before()
	return k.Private.Sign(msg)
}

// hookedStore hands each commit to a function.
type hookedStore struct {
	store.Store
	commit func(*store.Batch) error
}

func (s hookedStore) Commit(b *store.Batch) error { return s.commit(b) }

func signerWith(before func()) *cosig.Signer {
	return must(cosig.NewEd25519("w", hookedKey{testlog.Key("w"), before}))
}

func onDisk(disk vfs.FS) []pebble.Option {
	return []pebble.Option{pebble.WithFS(disk), pebble.WithWriteBuffer(256 << 10)}
}

func newStore(t *testing.T, disk vfs.FS) store.Store {
	db := must(pebble.Create("db", onDisk(disk)...))
	t.Cleanup(func() { db.Close() })
	check(claim(db, signerWith(nil).Key()))
	return db
}

func resumeOn(d Dir, db store.Store, beforeSigning func()) *Witness {
	return must(d.resume(db, signerWith(beforeSigning), slog.New(slog.DiscardHandler)))
}

// In the race that the specification describes, two requests are checked
// against one old size, and the smaller is stored last.
func TestRequestsFromOneSizeRace(t *testing.T) {
	l := testlog.New(t, origin)
	d, db := newDir(t, "", l.VKey), newStore(t, vfs.NewMem())
	small, large := l.Grow(3, "").Request(0), l.Grow(3, "").Request(0)

	var (
		w        *Witness
		once     sync.Once
		overtook = make(chan error, 1)
	)
	w = resumeOn(d, hookedStore{db, func(b *store.Batch) error {
		once.Do(func() { // small has been checked, and is not yet stored
			go func() { overtook <- add(w, large) }()
			time.Sleep(50 * time.Millisecond)
		})
		return db.Commit(b)
	}}, func() {})
	check(add(w, small))
	wantConflict(t, <-overtook, 3)
}

func TestLogsShareCommits(t *testing.T) {
	const logs = 8
	d, db := newDir(t, ""), newStore(t, vfs.NewMem())
	var (
		w       *Witness
		batches []int
		wg      sync.WaitGroup
	)
	waiting := func() int {
		w.state.mu.Lock()
		defer w.state.mu.Unlock()
		if w.state.waiting == nil {
			return 0
		}
		return w.state.waiting.batch.Len()
	}
	w = resumeOn(d, hookedStore{db, func(b *store.Batch) error {
		for batches = append(batches, b.Len()); len(batches) == 1 && b.Len()+waiting() < logs; {
			time.Sleep(time.Millisecond) // the first sync lasts until all the others wait
		}
		return db.Commit(b)
	}}, func() {})
	for i := range logs {
		l := testlog.New(t, fmt.Sprint(origin, i))
		must(d.AddLog(l.VKey, ""))
		wg.Go(func() { check(add(w, l.Request(0))) })
	}
	wg.Wait()
	if stored := len(must(w.state.records())); len(batches) > 2 || stored != logs {
		t.Errorf("stored %d logs in batches of %v", stored, batches)
	}
}

func TestFailedWriteStopsTheWitness(t *testing.T) {
	for _, persisted := range []bool{false, true} {
		l := testlog.New(t, origin).Grow(3, "")
		d, db := newDir(t, "", l.VKey), newStore(t, vfs.NewMem())
		fault, failures := errors.New("disk fault"), 0
		w := resumeOn(d, hookedStore{db, func(b *store.Batch) error {
			if failures++; failures > 1 {
				return db.Commit(b) // the disk seems well again
			}
			if persisted {
				check(db.Commit(b))
			}
			return fault
		}}, func() { t.Error("signed after a failed write") })
		for _, r := range []client.Request{l.Request(0), testlog.New(t, origin).Grow(3, "fork").Request(0)} {
			if err := add(w, r); !errors.Is(err, fault) {
				t.Errorf("got %v", err)
			}
		}
		<-w.Failed()
		if err := w.Close(); !errors.Is(err, fault) {
			t.Errorf("Close: %v", err)
		}
	}
}

// Power is lost before each write and each signature. Whatever part of the
// unsynced data survives, the witness must remember all that it had signed.
func TestPowerLossAtEveryWrite(t *testing.T) {
	type crash struct {
		disk   *vfs.MemFS
		signed uint64
	}
	var (
		disk    = vfs.NewCrashableMem()
		mu      sync.Mutex
		armed   bool
		signed  uint64
		crashes []crash
		random  = rand.New(rand.NewPCG(1, 1))
	)
	lose := func(update func()) {
		mu.Lock()
		defer mu.Unlock()
		if update(); armed {
			for _, percent := range []int{0, 50} {
				crashes = append(crashes, crash{disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: percent, RNG: random}), signed})
			}
		}
	}
	faulty := errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			lose(func() {})
		}
		return nil
	}))
	l := testlog.New(t, origin)
	d, db := newDir(t, "", l.VKey), newStore(t, faulty)
	lose(func() { armed = true })
	for range 2 { // the second time with a restart, which has writes of its own
		w := resumeOn(d, db, func() { lose(func() { signed = l.Tree().Size }) })
		for range 4 {
			old := l.Tree().Size
			check(add(w, l.Grow(1, "").Request(old)))
		}
		check(w.Close())
		db = must(pebble.Open("db", onDisk(faulty)...))
	}
	check(db.Close())
	lose(func() { armed = false })

	fork := testlog.New(t, origin).Grow(20, "fork")
	for _, c := range crashes {
		check(os.RemoveAll(d.path("logs", client.OriginHash(origin), "head"))) // never synced
		w := resumeOn(d, must(pebble.Open("db", onDisk(c.disk)...)), func() {})
		stored := must(w.state.records())[client.OriginHash(origin)].Size
		if stored < c.signed {
			t.Fatalf("signed size %d, and remembers only %d", c.signed, stored)
		}
		if c.signed > 0 && (add(w, fork.Request(0)) == nil || add(w, fork.Request(stored)) == nil) {
			t.Fatalf("cosigned a fork after size %d", c.signed)
		}
		check(errors.Join(add(w, l.Request(stored)), w.Close()))
	}
	if len(crashes) < 50 {
		t.Errorf("only %d crashes were tried", len(crashes))
	}
}
