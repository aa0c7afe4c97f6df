package gate_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/gatelog/gatelog/gate"
	"github.com/gatelog/gatelog/log/publish"
)

// A farTarget answers reads only after a delay.
type farTarget struct {
	publish.Target
	delay time.Duration
}

func (f farTarget) Get(ctx context.Context, path string) ([]byte, string, error) {
	select {
	case <-ctx.Done():
		return nil, "", ctx.Err()
	case <-time.After(f.delay):
		return f.Target.Get(ctx, path)
	}
}

// An old copy with a tool still running would log its outcome at once, in a place that is taken.
func TestThePublishedLogIsCheckedBeforeAnythingIsSigned(t *testing.T) {
	disk, public := vfs.NewCrashableMem(), publish.Folder(t.TempDir())
	w := newWorld(t, func(w *world) { w.open, w.cfg.Published = onDisk(disk, "db"), public })
	k := w.worker()
	k.during = func(*gate.Permit) { w.open = onDisk(disk.CrashClone(vfs.CrashCloneCfg{}), "db") }
	k.execute("work", "")
	if err := w.gate.Publisher(true, false).Publish(ctx); err != nil {
		t.Fatal(err)
	}
	w.stop()

	w.cfg.Published = farTarget{public, 100 * time.Millisecond}
	if err := w.tryStart(); err == nil || !strings.Contains(err.Error(), "has only 3 entries") {
		t.Errorf("the old copy starts with %v", err)
	}
}

func TestAGateStartsWithoutItsPublishedLog(t *testing.T) {
	w := newWorld(t, impatient, func(w *world) { w.cfg.Published = farTarget{delay: time.Hour} })
	w.restart()
	if err := w.gate.Health(); err != nil {
		t.Error(err)
	}
}
