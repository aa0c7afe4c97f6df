package gate_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/gatelog/gatelog/gate"
	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/gate/httpapi"
	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/store"
	"github.com/gatelog/gatelog/log/store/pebble"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
	"github.com/gatelog/gatelog/receipt/verify"
	"github.com/gatelog/gatelog/witness/quorum"
)

const origin = "example.com/gate"

const testPolicy = `permit (principal, action, resource);
forbid (principal, action == Action::"wipe", resource);
@approval("admin") forbid (principal, action == Action::"git_push", resource);
@approval("2 of finance") forbid (principal, action == Action::"pay", resource) when { context.args.amount > 100 };
@witnessed permit (principal, action == Action::"deploy", resource);
@taints permit (principal, action == Action::"fetch", resource);
@approval("admin") forbid (principal, action == Action::"send", resource) when { context.tainted };
@risk("high") permit (principal, action == Action::"delete", resource);
@amount("amount") permit (principal, action == Action::"refund", resource);
@approval("admin, not owner") forbid (principal, action == Action::"release", resource);
forbid (principal, action == Action::"post", resource) when { context.secret };
`

var (
	ctx  = context.Background()
	read = client.Call{Tool: "read_file", Target: "README.md"}
	push = client.Call{Tool: "git_push", Target: "origin/main", Args: map[string]any{"force": false}}
	pay  = client.Call{Tool: "pay", Target: "acme", Args: map[string]any{"amount": 500}}
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func keyOf(name string) *keys.Private { return keys.FromSeed(sha256.Sum256([]byte(name))) }

func enrolment(person, key string, roles ...string) receipt.Approver {
	return receipt.Approver{Person: person, Key: keyOf(key).Public(), Roles: roles}
}

// A world is a gate behind an HTTP server whose address survives restarts.
// Alice is its admin. When the test ends, its log must pass the audit.
type world struct {
	t       testing.TB
	cfg     gate.Config
	charter gate.Charter
	// open opens the store; the default is Pebble on a disk in memory.
	open func(create bool) (store.Store, error)

	ahead     atomic.Int64 // of the gate's clock, in nanoseconds
	witnesses atomic.Pointer[quorum.Policy]
	handler   atomic.Pointer[http.Handler]

	*gate.Created
	gate      *gate.Gate
	server    *httptest.Server
	trustFile []byte
	client    *client.Client
	alice     *client.Approver
}

func onDisk(disk vfs.FS, dir string) func(bool) (store.Store, error) {
	return func(create bool) (store.Store, error) {
		if create {
			return pebble.Create(dir, pebble.WithFS(disk))
		}
		return pebble.Open(dir, pebble.WithFS(disk))
	}
}

func newWorld(t testing.TB, adjust ...func(*world)) *world {
	w := &world{t: t, open: onDisk(vfs.NewMem(), "db")}
	w.cfg = gate.Config{
		Origin:    origin,
		Keys:      gate.Keys{Receipt: keyOf("receipt"), Log: keyOf("log"), Data: keyOf("data").Seed()},
		Now:       func() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) },
		Witnesses: func() (*quorum.Policy, error) { return w.witnesses.Load(), nil },
	}
	w.charter = gate.Charter{Admins: []receipt.Approver{enrolment("alice", "alice", "admin")}, Threshold: 1, Policy: []byte(testPolicy), Agent: "coder"}
	for _, f := range adjust {
		f(w)
	}
	w.cfg.Store = must(w.open(true))
	w.Created = must(gate.Create(w.cfg, w.charter))
	if err := w.cfg.Store.Close(); err != nil {
		t.Fatal(err)
	}
	w.setTrust(must(verify.NewTrustFile(origin, w.Genesis)))
	w.start()
	w.server = httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { (*w.handler.Load()).ServeHTTP(rw, r) }))
	w.client = must(client.New(ctx, client.Config{URL: w.server.URL, Trust: w.trust()}))
	w.alice = w.signIn("alice")
	t.Cleanup(func() {
		defer w.server.Close()
		defer w.stop()
		if w.gate != nil && w.gate.Health() == nil {
			w.audit()
		}
	})
	return w
}

func (w *world) trust() *verify.Trust { return must(verify.ParseTrust(w.trustFile)) }

func (w *world) setTrust(file []byte) {
	w.trustFile = file
	w.witnesses.Store(w.trust().Policy)
}

func (w *world) tryStart() (err error) {
	w.cfg.Store = must(w.open(false))
	if w.gate, err = gate.Open(ctx, w.cfg); err != nil {
		return errors.Join(err, w.cfg.Store.Close())
	}
	w.handler.Store(new(httpapi.New(w.gate, httpapi.Options{})))
	return nil
}

func (w *world) start() {
	w.t.Helper()
	if err := w.tryStart(); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) stop() {
	if w.gate != nil {
		_ = w.gate.Close() // a fault is some tests' point
		_ = w.cfg.Store.Close()
		w.gate = nil
	}
}

func (w *world) restart() {
	w.stop()
	w.start()
}

func (w *world) wait(d time.Duration) { w.ahead.Add(int64(d)) }

// audit checks the whole log as an auditor would, whatever witnesses say, and returns its receipts.
func (w *world) audit() (receipts []*receipt.Receipt) {
	w.t.Helper()
	trust := must(verify.ParseTrust(must(verify.NewTrustFile(origin, w.Genesis))))
	_, err := trust.Log(ctx, tile.HTTP(w.server.URL, nil, w.AuditorToken), verify.LogOptions{Each: func(e *verify.Entry) error {
		if _, benchmark := w.t.(*testing.B); !benchmark {
			receipts = append(receipts, e.Receipt)
		}
		return nil
	}})
	if err != nil {
		w.t.Errorf("the audit: %v", err)
	}
	return receipts
}

func (w *world) size() uint64 { return must(w.gate.Checkpoint()).Size }

func (w *world) signIn(key string) *client.Approver { return must(w.client.SignIn(ctx, keyOf(key))) }

func (w *world) run() *client.Run { return w.session("") }

func (w *world) session(name string) *client.Run {
	return must(w.client.StartRun(ctx, w.AgentToken, api.StartRun{Planner: "test", Model: "none", Session: name}))
}

// expect makes a call, which must get the given reason.
func (w *world) expect(run *client.Run, call client.Call, want receipt.Reason) *client.Decision {
	w.t.Helper()
	d, err := run.Authorize(ctx, call)
	if err != nil {
		w.t.Fatalf("%s: %v, want %s", call.Tool, err, want)
	}
	if d.Reason != want || d.Decision != want.Effect() {
		w.t.Fatalf("%s: %s %s (%s), want %s", call.Tool, d.Decision, d.Reason, d.Message, want)
	}
	return d
}

// hold makes a call that must be held, and returns it with its request.
func (w *world) hold(run *client.Run, call client.Call) client.Call {
	w.t.Helper()
	call.Request = w.expect(run, call, receipt.ApprovalRequired).Request
	return call
}

func (w *world) approved(run *client.Run, call client.Call) client.Call {
	w.t.Helper()
	call = w.hold(run, call)
	must(answer(w.alice, call.Request, receipt.Approve))
	return call
}

func answer(by *client.Approver, id api.ID, verdict receipt.Verdict) (*api.Answered, error) {
	q, err := by.Request(ctx, id)
	if err != nil {
		return nil, err
	}
	return by.Answer(ctx, q, verdict, client.DefaultValidity)
}

// change has Alice propose and approve a change, and returns a new agent's token.
func (w *world) change(change api.Propose) string {
	w.t.Helper()
	q, token, err := w.alice.Propose(ctx, change)
	if err != nil {
		w.t.Fatal(err)
	}
	must(answer(w.alice, q.ID, receipt.Approve))
	return token
}

// sign has a person propose and approve a change, and returns the request's number.
func (w *world) sign(by *client.Approver, change receipt.Change) uint64 {
	w.t.Helper()
	q, _, err := by.Propose(ctx, api.Propose{Change: change})
	if err != nil {
		w.t.Fatal(err)
	}
	if state := must(answer(by, q.ID, receipt.Approve)).State; state != ledger.Consumed {
		w.t.Fatalf("the proposal to %v is %s", change, state)
	}
	return uint64(q.ID)
}

func (w *world) revoke(what receipt.Revoked) { must(w.alice.Revoke(ctx, what)) }

func fingerprint(key string) *keys.Fingerprint { return new(keyOf(key).Public().Fingerprint()) }

// agent enrols an agent, and returns a run of it.
func (w *world) agent(name, owner string) *client.Run {
	token := w.change(api.Propose{Change: receipt.Change{Agent: &receipt.Agent{Name: name, Owner: owner}}})
	return must(w.client.StartRun(ctx, token, api.StartRun{Planner: "test", Model: "none"}))
}

func (w *world) enrol(person, key string, roles ...string) *client.Approver {
	w.t.Helper()
	w.change(api.Propose{Change: receipt.Change{Approver: new(enrolment(person, key, roles...))}})
	return w.signIn(key)
}

// raw sends a request as any HTTP client might. Headers come in pairs.
func (w *world) raw(method, path, token, body string, headers ...string) (status int, header http.Header, answer string) {
	req := must(http.NewRequest(method, w.server.URL+path, strings.NewReader(body)))
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		w.t.Fatal(err)
	}
	defer resp.Body.Close()
	return resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body)))
}

func (w *world) runToken() string {
	return must(w.gate.StartRun(ctx, must(w.gate.Authenticate(w.AgentToken)), &api.StartRun{Planner: "test", Model: "none"})).Token
}

func wantStatus(t testing.TB, err error, status int, fragment string) {
	t.Helper()
	if p, ok := errors.AsType[*api.Problem](err); !ok || p.Status != status || !strings.Contains(p.Detail, fragment) {
		t.Fatalf("got %#v, want status %d with %q", err, status, fragment)
	}
}

// errorOf drops a result.
func errorOf[T any](_ T, err error) error { return err }
