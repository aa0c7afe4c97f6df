package gate_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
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
	run := w.run()
	allow := w.size()
	wantStatus(t, errorOf(run.Authorize(ctx, deploy)), http.StatusServiceUnavailable, "no witnesses")
	w.wantNotRun(allow)
}

func TestAuthorityIsCheckedAgainAfterTheWait(t *testing.T) {
	w := newWorld(t)
	tw := w.addWitness()
	run := w.run()
	call := w.hold(run, push)
	must(w.alice.Answer(ctx, must(w.alice.Request(ctx, call.Request)), receipt.Approve, time.Minute))
	allow, g := w.size(), w.gate
	tw.before.Store(new(func() {
		if head, err := g.Checkpoint(); err == nil && head.Size > allow {
			w.ahead.Store(int64(2 * time.Minute))
		}
	}))
	wantStatus(t, errorOf(run.Authorize(ctx, call)), http.StatusServiceUnavailable, "approval has expired")
	w.wantNotRun(allow)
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
