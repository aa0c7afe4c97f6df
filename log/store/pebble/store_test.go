package pebble_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/gatelog/gatelog/log/store"
	"github.com/gatelog/gatelog/log/store/pebble"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func set(s store.Store, key, value string) error {
	var b store.Batch
	b.Set([]byte(key), []byte(value))
	return s.Commit(&b)
}

func dump(s store.Store, start, end []byte) (all string, err error) {
	err = s.Scan(start, end, func(k, v []byte) error { all += fmt.Sprintf("%s=%s ", k, v); return nil })
	return all, err
}

func TestReadsAndWrites(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "db")
	s := must(pebble.Create(dir))
	var b store.Batch
	b.DeleteRange(nil, []byte("z"))
	for _, key := range []string{"\xff", "e", "d", "c", "b", "a", "\x00"} {
		b.Set([]byte(key), []byte("1"))
	}
	b.Delete([]byte("a"))
	b.DeleteRange([]byte("b"), []byte("d"))
	b.DeleteRange([]byte("e"), []byte("d"))
	b.Set([]byte("c"), nil)
	b.Set([]byte("dropped"), nil)
	b.Truncate(b.Len() - 1)
	if err := errors.Join(s.Commit(&b), s.Close(), s.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Get([]byte("c")); !errors.Is(err, store.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}

	s = must(pebble.Open(dir))
	defer s.Close()
	for _, c := range []struct {
		start, end []byte
		want       string
	}{
		{nil, nil, "\x00=1 c= d=1 e=1 \xff=1 "},
		{[]byte("c"), []byte("e"), "c= d=1 "},
		{[]byte("e"), []byte("c"), ""},
	} {
		if got := must(dump(s, c.start, c.end)); got != c.want {
			t.Errorf("scan from %q to %q: %q", c.start, c.end, got)
		}
	}
	if _, err := s.Get([]byte("a")); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("deleted key: %v", err)
	}
	if mode := must(os.Stat(dir)).Mode().Perm(); mode != 0o700 {
		t.Errorf("the folder's mode is %v", mode)
	}
}

func TestEmptyKeyNeverReachesTheDisk(t *testing.T) {
	disk := pebble.WithFS(vfs.NewMem())
	s := must(pebble.Create("db", disk))
	if set(s, "", "v") == nil {
		t.Error("committed an empty key")
	}
	s.Close()
	must(pebble.Open("db", disk)).Close()
}

func TestOpenNeverCreates(t *testing.T) {
	empty := t.TempDir()
	for _, dir := range []string{empty, filepath.Join(empty, "gone")} {
		if _, err := pebble.Open(dir); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", dir, err)
		}
	}
	if left := must(os.ReadDir(empty)); len(left) > 0 {
		t.Errorf("Open left %v", left)
	}
}

func TestDamagedDatabaseIsNeitherAbsentNorReplaced(t *testing.T) {
	for _, lost := range []string{"*.sst", "MANIFEST-*"} {
		dir := t.TempDir()
		s := must(pebble.Create(dir))
		if err := errors.Join(set(s, "k", "v"), s.Close(), must(pebble.Open(dir)).Close()); err != nil {
			t.Fatal(err)
		}
		for _, name := range must(filepath.Glob(filepath.Join(dir, lost))) {
			os.Remove(name)
		}
		if _, err := pebble.Open(dir); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Open without %s: %v", lost, err)
		}
		if _, err := pebble.Create(dir); !errors.Is(err, fs.ErrExist) {
			t.Errorf("Create without %s: %v", lost, err)
		}
	}
}

func TestLock(t *testing.T) {
	const env = "PEBBLE_TEST_LOCKED_DIR"
	dir := os.Getenv(env)
	if dir == "" {
		dir = t.TempDir()
		defer must(pebble.Create(dir)).Close()
		other := exec.Command(os.Args[0], "-test.run=^TestLock$")
		other.Env = append(os.Environ(), env+"="+dir)
		if out, err := other.CombinedOutput(); err != nil {
			t.Errorf("in another process: %s", out)
		}
	}
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	if _, err := pebble.Open(link); !errors.Is(err, pebble.ErrLocked) {
		t.Errorf("got %v", err)
	}
}

func TestCreatedDatabaseSurvivesPowerLoss(t *testing.T) {
	disk := vfs.NewCrashableMem()
	defer must(pebble.Create("/a/b/db", pebble.WithFS(disk))).Close()
	s, err := pebble.Open("/a/b/db", pebble.WithFS(disk.CrashClone(vfs.CrashCloneCfg{})))
	if err != nil {
		t.Fatal(err)
	}
	s.Close()
}

// failing returns disk with the syncs of some files failing while on is set.
func failing(disk vfs.FS, files string, on *atomic.Bool) pebble.Option {
	return pebble.WithFS(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if on.Load() && strings.Contains(op.Path, files) && (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData) {
			return errorfs.ErrInjected
		}
		return nil
	})))
}

func TestFailedCommitStopsTheStore(t *testing.T) {
	var broken atomic.Bool
	disk := vfs.NewCrashableMem()
	s := must(pebble.Create("db", failing(disk, ".log", &broken)))
	broken.Store(true)
	commitErr := set(s, "k", "unsynced")
	broken.Store(false)
	_, getErr := s.Get([]byte("k"))
	for i, err := range []error{commitErr, getErr, set(s, "k", "later"), s.Close()} {
		if !errors.Is(err, errorfs.ErrInjected) {
			t.Errorf("call %d: got %v", i, err)
		}
	}

	// The write is in the page cache, as after kill -9. Once it can be read, it must last.
	s = must(pebble.Open("db", pebble.WithFS(disk)))
	defer s.Close()
	afterPowerLoss := must(pebble.Open("db", pebble.WithFS(disk.CrashClone(vfs.CrashCloneCfg{}))))
	defer afterPowerLoss.Close()
	for _, s := range []store.Store{s, afterPowerLoss} {
		if got := must(dump(s, nil, nil)); got != "k=unsynced " {
			t.Errorf("got %q", got)
		}
	}
}

func TestFailedRecoveryIsAnError(t *testing.T) {
	var broken atomic.Bool
	disk := vfs.NewMem()
	s := must(pebble.Create("db", pebble.WithFS(disk)))
	if err := errors.Join(set(s, "k", "v"), s.Close()); err != nil {
		t.Fatal(err)
	}
	broken.Store(true)
	if _, err := pebble.Open("db", failing(disk, ".sst", &broken)); !errors.Is(err, errorfs.ErrInjected) {
		t.Fatalf("got %v", err)
	}
	s = must(pebble.Open("db", pebble.WithFS(disk)))
	defer s.Close()
	if got := must(dump(s, nil, nil)); got != "k=v " {
		t.Errorf("got %q", got)
	}
}

func TestUnsyncedManifestIsMadeDurable(t *testing.T) {
	var broken atomic.Bool
	disk := vfs.NewCrashableMem()
	s := must(pebble.Create("db", failing(disk, "MANIFEST", &broken), pebble.WithWriteBuffer(32<<10)))
	broken.Store(true)
	// A value this large is flushed at once, and leaves the next WAL empty. The
	// flush may fail before the commit returns, but the WAL is synced by then.
	_ = set(s, "k", strings.Repeat("v", 64<<10))
	for _, err := s.Get([]byte("k")); err == nil; _, err = s.Get([]byte("k")) {
		runtime.Gosched()
	}
	s.Close()

	// The restart deletes the flushed WAL, and the deletion reaches the disk.
	must(pebble.Open("db", pebble.WithFS(disk))).Close()
	must(0, must(disk.OpenDir("db")).Sync())
	s = must(pebble.Open("db", pebble.WithFS(disk.CrashClone(vfs.CrashCloneCfg{}))))
	defer s.Close()
	if _, err := s.Get([]byte("k")); err != nil {
		t.Error(err)
	}
}
