package gate_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gatelog/gatelog/gate"
	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/store"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
)

// storedKey is a key as the store has it: "e" for an entry, "a" and a prefix for the gate's state.
func storedKey(prefix string, n uint64) string {
	return string(binary.BigEndian.AppendUint64([]byte(prefix), n))
}

// spoil changes the first stored value whose key has a prefix, behind the gate's back.
func spoil(s store.Store, prefix string, change func([]byte) []byte) {
	var b store.Batch
	must(0, s.Scan([]byte(prefix), []byte(prefix+strings.Repeat("\xff", 64)), func(key, value []byte) error {
		if b.Len() == 0 {
			b.Set(key, change(bytes.Clone(value)))
		}
		return nil
	}))
	if b.Len() == 0 {
		panic(fmt.Sprintf("nothing is stored under %q", prefix))
	}
	must(0, s.Commit(&b))
}

func flipLastBit(v []byte) []byte { v[len(v)-1] ^= 1; return v }
func cutShort(v []byte) []byte    { return v[:len(v)-1] }

// offline stops the gate and hands fn its settings, with the store open.
func (w *world) offline(fn func(gate.Config)) {
	w.stop()
	w.cfg.Store = must(w.open(false))
	defer w.cfg.Store.Close()
	fn(w.cfg)
}

func (w *world) fsck(rebuild bool) (result *gate.Checkup) {
	w.offline(func(cfg gate.Config) { result = must(gate.Fsck(ctx, cfg, rebuild)) })
	return result
}

func (w *world) awaitQuarantine(fragment string) {
	w.t.Helper()
	for deadline := time.Now().Add(10 * time.Second); w.gate.Quarantine() == nil && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	if status, _, body := w.raw(http.MethodGet, "/healthz", "", ""); status != http.StatusServiceUnavailable || !strings.Contains(body, fragment) {
		w.t.Fatalf("/healthz: %d %s, want 503 with %q", status, body, fragment)
	}
}

func (w *world) readsFirstRun(token string) bool {
	status, _, _ := w.raw(http.MethodGet, "/v1/receipts/1", token, "")
	return status == http.StatusOK
}

func scrubOften(w *world) { w.cfg.ScrubInterval = 2 * time.Millisecond }

func TestScrubQuarantinesARunningGate(t *testing.T) {
	for prefix, want := range map[string]string{
		storedKey("e", 2): "at index 2", storedKey("ad", 3): "at index 3", "ap": "at index 0",
		"al": "its state is damaged", "at": "its state is damaged", "as": "its state is damaged",
	} {
		t.Run(fmt.Sprintf("%q", prefix), func(t *testing.T) {
			var kept atomic.Pointer[gate.Finding]
			w := newWorld(t, scrubOften, func(w *world) { w.cfg.Damaged = func(f gate.Finding) error { kept.Store(&f); return nil } })
			run := w.session("s")
			w.expect(run, read, receipt.PolicyAllow)
			approved, size := w.approved(run, push), w.size()
			spoil(w.cfg.Store, prefix, cutShort)
			for range 2 {
				w.awaitQuarantine(want)
				wantStatus(t, errorOf(run.Authorize(ctx, approved)), http.StatusServiceUnavailable, want)
				if w.size() != size || prefix != "at" && !w.readsFirstRun(w.AuditorToken) {
					t.Error("the log grew, or an undamaged receipt is unreadable")
				}
				// Only the record of the damage can stop this gate now.
				w.stop()
				w.cfg.Damage, w.cfg.ScrubInterval = kept.Load(), time.Hour
				if w.start(); w.gate.Quarantine() == nil {
					t.Fatal("a restart lifted the quarantine")
				}
			}
		})
	}
}

func TestOrdinaryReadsQuarantine(t *testing.T) {
	for prefix, path := range map[string]string{"e": "/v1/receipts/2", "ad": "/v1/receipts/2/action"} {
		w := newWorld(t)
		run := w.run()
		w.expect(run, read, receipt.PolicyAllow)
		spoil(w.cfg.Store, storedKey(prefix, 2), flipLastBit)
		if status, _, body := w.raw(http.MethodGet, path, w.AuditorToken, ""); status != http.StatusServiceUnavailable {
			t.Errorf("%s: %d %s", path, status, body)
		}
		wantStatus(t, errorOf(run.Authorize(ctx, read)), http.StatusServiceUnavailable, "at index 2")
	}
}

func TestQuarantineWithholdsAnAllowThatWaitsForWitnesses(t *testing.T) {
	w := newWorld(t)
	witness, run := w.addWitness(), w.run()
	auditor, allow := must(w.gate.Authenticate(w.AuditorToken)), w.expect(run, read, receipt.PolicyAllow).Index+1
	spoil(w.cfg.Store, "ad", flipLastBit)
	witness.before.Store(new(func() {
		if w.size() > allow {
			_, _ = w.gate.Disclosure(auditor, allow-1)
		}
	}))
	wantStatus(t, errorOf(run.Authorize(ctx, deploy)), http.StatusServiceUnavailable, "not released, because the gate is in quarantine")
	if w.size() != allow+1 {
		t.Error("the log grew in quarantine")
	}
}

func TestSalvagedGateHonoursARevocationPastTheDamage(t *testing.T) {
	w := newWorld(t)
	w.expect(w.run(), read, receipt.PolicyAllow)
	next := w.change(api.Propose{Change: receipt.Change{Auditor: true}})
	w.offline(func(cfg gate.Config) { spoil(cfg.Store, storedKey("e", 2), flipLastBit) })
	w.start()
	w.awaitQuarantine("at index 2")
	if w.readsFirstRun(w.AuditorToken) || w.readsFirstRun(w.AgentToken) || !w.readsFirstRun(next) {
		t.Error("only the auditor's present token may read")
	}
}

func TestFsckNamesAReceiptThatTheGateDidNotSign(t *testing.T) {
	w := newWorld(t)
	w.expect(w.run(), read, receipt.PolicyAllow)
	w.offline(func(cfg gate.Config) {
		l := must(log.Open(cfg.Store, log.Config{Signer: must(keys.NoteSigner(origin, cfg.Keys.Log))}))
		defer l.Close()
		must(l.Append(ctx, flipLastBit(must(l.Entry(2)))))
	})
	if damage := w.fsck(true).Damage; len(damage) != 1 || *damage[0].Index != 3 || !strings.Contains(damage[0].Cause, "signature") {
		t.Errorf("got %v", damage)
	}
}

func TestFsckLeavesADamagedEntry(t *testing.T) {
	w := newWorld(t)
	w.expect(w.run(), read, receipt.PolicyAllow)
	w.offline(func(cfg gate.Config) { spoil(cfg.Store, storedKey("e", 1), flipLastBit) })
	if result := w.fsck(true); len(result.Repairs) > 0 || len(result.Damage) == 0 || *result.Damage[0].Index != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestFsckRebuilds(t *testing.T) {
	frozen := func(v []byte) []byte {
		l := must(ledger.Restore(v))
		l.Frozen = true
		return must(l.Snapshot())
	}
	for _, c := range []struct {
		prefix string
		change func([]byte) []byte
		repair string
	}{
		{"h\x00", flipLastBit, "hash tiles"},
		{"h\x01", cutShort, "hash tiles"},
		{"al", frozen, "snapshot"},
		{"ad", flipLastBit, "disclosure or note of receipt 2"},
	} {
		w := newWorld(t)
		run := w.run()
		for w.expect(run, read, receipt.PolicyAllow); c.prefix[0] == 'h' && w.size() <= tile.Width; {
			w.expect(run, read, receipt.PolicyAllow)
		}
		approved := w.approved(run, push)
		w.offline(func(cfg gate.Config) { spoil(cfg.Store, c.prefix, c.change) })
		if len(w.fsck(false).Damage) == 0 {
			t.Errorf("%q: no damage found", c.prefix)
		}
		result := w.fsck(true)
		if len(result.Damage) > 0 || !slices.ContainsFunc(result.Repairs, func(r string) bool { return strings.Contains(r, c.repair) }) {
			t.Fatalf("%q: got %+v", c.prefix, result)
		}
		w.start()
		w.expect(run, approved, receipt.Approved)
	}
}

func TestLostSideStateEndsOnlyItsRuns(t *testing.T) {
	w := newWorld(t)
	start := func(token, session string) (*api.Run, error) {
		caller, err := w.gate.Authenticate(token)
		if err != nil {
			return nil, err
		}
		return w.gate.StartRun(ctx, caller, &api.StartRun{Planner: "test", Model: "none", Session: session})
	}
	lost, other := must(start(w.AgentToken, "lost")), w.session("other")
	child := must(start(lost.Token, ""))
	w.raw(http.MethodPost, "/v1/authorize", lost.Token, `{"tool":"read_file","target":"a","args":{}}`, "Idempotency-Key", "k")
	w.offline(func(cfg gate.Config) { spoil(cfg.Store, "ai", cutShort) })
	if result := w.fsck(true); len(result.Damage) > 0 {
		t.Fatalf("got %+v", result)
	}
	w.start()
	if errorOf(start(lost.Token, "")) == nil || errorOf(start(child.Token, "")) == nil || errorOf(start(w.AgentToken, "lost")) == nil {
		t.Error("the run, its child or its session goes on")
	}
	w.expect(other, read, receipt.PolicyAllow)
}

func TestFsckUnderTheWrongDataKeyDropsNothing(t *testing.T) {
	w := newWorld(t)
	w.expect(w.run(), read, receipt.PolicyAllow)
	w.offline(func(cfg gate.Config) {
		cfg.Keys.Data[0] ^= 1
		if _, err := gate.Fsck(ctx, cfg, true); err == nil || !strings.Contains(err.Error(), "data key") {
			t.Errorf("got %v", err)
		}
	})
}
