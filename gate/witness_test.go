package gate_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/verify"
	"github.com/gatelog/gatelog/witness"
	"github.com/gatelog/gatelog/witness/quorum"
)

var deploy = client.Call{Tool: "deploy", Target: "production"}

// A testWitness is a real witness that can be down, or made to pause.
type testWitness struct {
	down   atomic.Bool
	before atomic.Pointer[func()]
}

func (w *world) addWitness() *testWitness {
	dir := witness.Dir(filepath.Join(w.t.TempDir(), "witness"))
	key := must(dir.Init(witness.Options{Name: "example.com/witness"}))
	must(dir.AddLog(w.trust().Policy.Logs[0].Key.String(), ""))
	cosigner, tw := must(dir.Open(nil)), new(testWitness)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if before := tw.before.Load(); before != nil {
			(*before)()
		}
		if tw.down.Load() {
			http.Error(rw, "down", http.StatusBadGateway)
			return
		}
		cosigner.Handler().ServeHTTP(rw, r)
	}))
	w.t.Cleanup(func() {
		server.Close()
		cosigner.Close()
	})
	w.setTrust(must(quorum.AddWitness(w.trustFile, "w", key.String(), server.URL, "")))
	return tw
}

func impatient(w *world) { w.cfg.Limits.Witness = 100 * time.Millisecond }

func (w *world) wantNotRun(allow uint64) {
	w.t.Helper()
	receipts := w.audit()
	if o := receipts[len(receipts)-1].Outcome; o == nil || *o != (receipt.Outcome{Allow: allow, Status: receipt.NotRun, Reporter: receipt.ByGate}) {
		w.t.Errorf("the log ends with: %s", receipts[len(receipts)-1].Summary())
	}
}

func TestWhatMustBeWitnessedComesWithCosignatures(t *testing.T) {
	w := newWorld(t)
	w.addWitness()
	run := w.run()
	for _, d := range []*client.Decision{
		w.expect(run, w.approved(run, push), receipt.Approved),
		w.expect(run, withKey(deploy, "k"), receipt.PolicyAllow),
		w.expect(run, withKey(deploy, "k"), receipt.PolicyAllow),
	} {
		if _, err := w.trust().Receipt([]byte(d.Proof), verify.Options{}); err != nil {
			t.Error(err)
		}
	}
	ordinary := w.expect(run, read, receipt.PolicyAllow)
	_, err := w.trust().Receipt([]byte(ordinary.Proof), verify.Options{})
	if bad, ok := errors.AsType[*verify.Invalid](err); !ok || !bad.Has(verify.QuorumNotMet) {
		t.Errorf("an ordinary answer: %v", err)
	}
	must(w.trust().Receipt(must(w.client.Reader(w.AuditorToken).Evidence(ctx, ordinary.Index)).Proof, verify.Options{}))
}

func TestWithoutItsWitnessAnActionDoesNotRun(t *testing.T) {
	w := newWorld(t, impatient)
	w.addWitness().down.Store(true)
	run := w.run()
	for i, call := range []client.Call{w.approved(run, push), deploy} {
		call, allow := withKey(call, api.ID(i).String()), w.size()
		wantStatus(t, errorOf(run.Authorize(ctx, call)), http.StatusServiceUnavailable, "not witnessed")
		w.wantNotRun(allow)
		w.expect(run, call, receipt.AlreadyConsumed) // nor does a retry collect it
	}
	if e := must(w.client.Reader(w.AuditorToken).Evidence(ctx, w.expect(run, read, receipt.PolicyAllow).Index)); e.Unwitnessed == "" {
		t.Error("an export does not say that it is unwitnessed")
	}
}

func TestAWitnessedRuleNeedsWitnesses(t *testing.T) {
	w := newWorld(t)
	wantStatus(t, errorOf(w.run().Authorize(ctx, deploy)), http.StatusServiceUnavailable, "no witnesses")
}

func TestAnUnreadableTrustFileSpendsNoApproval(t *testing.T) {
	var broken atomic.Bool
	w := newWorld(t, func(w *world) {
		read := w.cfg.Witnesses
		w.cfg.Witnesses = func() (*quorum.Policy, error) {
			if broken.Load() {
				return nil, errors.New("line 7: a typo")
			}
			return read()
		}
	})
	run := w.run()
	call := w.approved(run, push)
	broken.Store(true)
	wantStatus(t, errorOf(run.Authorize(ctx, call)), http.StatusServiceUnavailable, "a typo")
	if w.gate.Health() == nil {
		t.Error("the gate calls itself healthy")
	}
	broken.Store(false)
	w.expect(run, call, receipt.Approved)
}

// duringTheWait runs f once, when a witness is first asked about the next receipt.
func (w *world) duringTheWait(tw *testWitness, f func()) (next uint64) {
	next, g, once := w.size(), w.gate, sync.OnceFunc(f)
	tw.before.Store(new(func() {
		if head, err := g.Checkpoint(); err == nil && head.Size > next {
			once()
		}
	}))
	return next
}

func TestACrashDuringTheWaitEndsInNotRun(t *testing.T) {
	disk := vfs.NewCrashableMem()
	w := newWorld(t, func(w *world) { w.open = onDisk(disk, "db") })
	tw := w.addWitness()
	tw.down.Store(true)
	run := w.run()
	crashed := make(chan *vfs.MemFS, 1)
	allow := w.duringTheWait(tw, func() { crashed <- disk.CrashClone(vfs.CrashCloneCfg{}) })
	go func() { _, _ = run.Authorize(ctx, deploy) }()
	w.open = onDisk(<-crashed, "db")
	w.restart()
	w.wantNotRun(allow)
	wantStatus(t, errorOf(run.Report(ctx, allow, receipt.Succeeded)), http.StatusConflict, "awaits its outcome")
}

func TestAuthorityIsCheckedAgainAfterTheWait(t *testing.T) {
	for cause, end := range map[string]func(w *world, run *client.Run, grant uint64){
		"approval has expired": func(w *world, _ *client.Run, _ uint64) { w.wait(2 * time.Minute) },
		"run has been revoked": func(w *world, run *client.Run, _ uint64) { w.revoke(receipt.Revoked{Run: uint64(run.ID())}) },
		"grant has ended":      func(w *world, _ *client.Run, grant uint64) { w.revoke(receipt.Revoked{Grant: grant}) },
		"key has been revoked": func(w *world, _ *client.Run, _ uint64) { w.revoke(receipt.Revoked{Key: fingerprint("bob")}) },
		"has been tainted": func(w *world, run *client.Run, _ uint64) {
			w.expect(run, client.Call{Tool: "fetch"}, receipt.PolicyAllow)
		},
		"resource has changed": func(w *world, _ *client.Run, _ uint64) { w.change(api.Protect("main", "alice", push.Target)) },
		"in the meantime": func(w *world, _ *client.Run, _ uint64) {
			w.revoke(receipt.Revoked{Freeze: true})
			w.sign(w.alice, receipt.Change{Unfreeze: true})
		},
	} {
		t.Run(cause, func(t *testing.T) {
			w := newWorld(t)
			tw, bob, run := w.addWitness(), w.enrol("bob", "bob", "admin"), w.run()
			w.change(api.Protect("repo", "alice", "origin/*"))
			grant := w.sign(w.alice, receipt.Change{Grant: &receipt.Grant{Resource: "repo", Agent: "coder", Seconds: 3600}})
			call := w.hold(run, push)
			must(bob.Answer(ctx, must(bob.Request(ctx, call.Request)), receipt.Approve, time.Minute))
			allow := w.duringTheWait(tw, func() { end(w, run, grant) })
			wantStatus(t, errorOf(run.Authorize(ctx, call)), http.StatusServiceUnavailable, cause)
			w.wantNotRun(allow)
		})
	}
}

func TestAnOldCopyOfTheDataSignsNothing(t *testing.T) {
	disk := vfs.NewCrashableMem()
	w := newWorld(t, func(w *world) { w.open = onDisk(disk, "db") })
	tw := w.addWitness()
	run := w.session("s")
	call := w.approved(run, push)
	backup := disk.CrashClone(vfs.CrashCloneCfg{})
	w.expect(run, call, receipt.Approved)
	w.expect(run, deploy, receipt.PolicyAllow)

	w.stop()
	w.open = onDisk(backup.CrashClone(vfs.CrashCloneCfg{}), "db")
	for _, down := range []bool{false, true} {
		tw.down.Store(down)
		if err := w.tryStart(); err == nil {
			t.Fatalf("it starts; witness down: %v", down)
		}
	}

	// A copy that never met the witness starts, but the spent approval does not work again.
	w.open = onDisk(backup, "db")
	w.start()
	run = w.session("s")
	tw.down.Store(false)
	wantStatus(t, errorOf(run.Authorize(ctx, call)), http.StatusServiceUnavailable, "rolled back")
	wantStatus(t, errorOf(run.Authorize(ctx, read)), http.StatusServiceUnavailable, "refuses to sign")
}
