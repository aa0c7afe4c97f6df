package gate_test

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/gatelog/gatelog/gate"
	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
)

// told is all that the outside has learnt from a gate.
type told struct {
	checkpoints [][]byte // the text of each that was signed, whether or not it was sent
	answers     []*client.Decision
	approved    []client.Call // whose approval was acknowledged
	used        []client.Call // whose allow was
}

type recording struct {
	keys.Signer
	sync.Mutex
	told
}

func (r *recording) Sign(msg []byte) (keys.Signature, error) {
	r.note(func() { r.checkpoints = append(r.checkpoints, slices.Clone(msg)) })
	return r.Signer.Sign(msg)
}

func (r *recording) note(f func()) {
	r.Lock()
	defer r.Unlock()
	f()
}

func TestPowerLossAtEveryWrite(t *testing.T) {
	type crash struct {
		disk *vfs.MemFS
		told
	}
	var (
		disk    = vfs.NewCrashableMem()
		rec     = &recording{Signer: keyOf("log")}
		random  = rand.New(rand.NewPCG(1, 2))
		armed   atomic.Bool
		crashes []crash
	)
	powerLoss := func() {
		rec.note(func() { // nothing is signed or noted while the disk is copied
			for _, kept := range []int{0, 50} {
				crashes = append(crashes, crash{disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: kept, RNG: random}), rec.told})
			}
		})
	}
	w := newWorld(t, func(w *world) {
		w.cfg.Keys.Log = rec
		w.open = onDisk(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if armed.Load() && op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
				powerLoss()
			}
			return nil
		})), "db")
	})
	run := w.run()

	armed.Store(true)
	for range 2 {
		var agents sync.WaitGroup
		for range 2 {
			agents.Go(func() {
				ask := func(call client.Call) *client.Decision {
					d := must(run.Authorize(ctx, call))
					rec.note(func() { rec.answers = append(rec.answers, d) })
					return d
				}
				must(run.Report(ctx, ask(read).Index, receipt.Succeeded))
				call := push
				call.Request = ask(call).Request
				must(answer(w.alice, call.Request, receipt.Approve))
				rec.note(func() { rec.approved = append(rec.approved, call) })
				if ask(call).Allowed() {
					rec.note(func() { rec.used = append(rec.used, call) })
				}
			})
		}
		agents.Wait()
		w.restart()
	}
	powerLoss()
	armed.Store(false)
	if len(rec.used) != 4 || len(crashes) < 50 {
		t.Fatalf("the workload used %d approvals in %d crashes", len(rec.used), len(crashes))
	}

	w.cfg.Keys.Log = rec.Signer
	for _, c := range crashes {
		w.stop()
		w.open = onDisk(c.disk, "db")
		w.start()
		w.checkKept(run, c.told)
	}
}

// checkKept holds a gate that has just come back to all that it had told.
func (w *world) checkKept(run *client.Run, told told) {
	for _, d := range told.answers {
		e, err := w.client.Reader(w.AuditorToken).Evidence(ctx, d.Index)
		if err != nil || e.Receipt.Leaf != d.Receipt.Leaf {
			w.t.Fatalf("acknowledged receipt %d, or its action, is lost: %v", d.Index, err)
		}
	}
	bodies := map[string]bool{}
	for size := range w.size() + 1 {
		root := must(tile.RootAt(ctx, tile.HTTP(w.server.URL, nil, ""), size))
		bodies[string(tile.Checkpoint{Origin: origin, Size: size, Root: root}.Body())] = true
	}
	for _, signed := range told.checkpoints {
		if !bodies[string(signed)] {
			w.t.Fatalf("the log disagrees with a checkpoint that it signed:\n%s", signed)
		}
	}
	for _, call := range told.approved {
		// The client would take the shorter log for a played-back answer, so ask about the request.
		state := must(run.Wait(ctx, call.Request))
		if used := slices.ContainsFunc(told.used, func(c client.Call) bool { return c.Request == call.Request }); state != "consumed" && (used || state != "approved") {
			w.t.Fatalf("request %v is %s", call.Request, state)
		}
	}
	w.audit()
}

func TestAFailedWriteDeniesUntilRestart(t *testing.T) {
	var failing atomic.Bool
	w := newWorld(t, func(w *world) {
		w.open = onDisk(errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
			if failing.Load() && op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
				return errorfs.ErrInjected
			}
			return nil
		})), "db")
	})
	run := w.run()
	call := w.approved(run, push)
	failing.Store(true)
	wantStatus(t, errorOf(run.Authorize(ctx, call)), http.StatusServiceUnavailable, "must not run")
	failing.Store(false)
	wantStatus(t, errorOf(run.Authorize(ctx, read)), http.StatusServiceUnavailable, "must not run")
	<-w.gate.Done()
	if status, _, _ := w.raw("GET", "/healthz", "", ""); status != http.StatusServiceUnavailable {
		t.Errorf("/healthz says %d", status)
	}
	w.restart()
	w.expect(run, call, receipt.Approved)
}

func TestStateSurvivesItsSnapshots(t *testing.T) {
	w := newWorld(t)
	run := w.run()
	pending, approved, used := w.hold(run, push), w.approved(run, push), w.approved(run, push)
	allow := w.expect(run, used, receipt.Approved)
	for range 2 { // the first write after a start takes a snapshot
		w.restart()
		w.expect(run, pending, receipt.NotApproved)
		w.expect(run, used, receipt.AlreadyConsumed)
	}
	w.restart()
	w.expect(run, approved, receipt.Approved)
	must(run.Report(ctx, allow.Index, receipt.Succeeded))
}

func TestAGateOpensOnlyUnderItsOwnKeys(t *testing.T) {
	w := newWorld(t)
	w.stop()
	own := w.cfg.Keys
	for name, wrong := range map[string]gate.Keys{
		"receipt": {Receipt: keyOf("other"), Log: own.Log, Data: own.Data},
		"log":     {Receipt: own.Receipt, Log: keyOf("other"), Data: own.Data},
		"data":    {Receipt: own.Receipt, Log: own.Log, Data: keyOf("other").Seed()},
	} {
		if w.cfg.Keys = wrong; w.tryStart() == nil {
			t.Errorf("it starts with another %s key", name)
			w.stop()
		}
	}
	w.cfg.Keys = own
	w.start()
	if _, err := gate.Create(w.cfg, w.charter); err == nil {
		t.Error("a second log was made in the store")
	}
	if _, err := w.gate.Authorize(ctx, must(w.gate.Authenticate(w.AgentToken)), &api.Call{}, ""); !errors.Is(err, gate.ErrForbidden) {
		t.Errorf("the first log's agent: %v", err)
	}
}
