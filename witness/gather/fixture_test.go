package gather

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/witness"
	"github.com/gatelog/gatelog/witness/internal/testlog"
	"github.com/gatelog/gatelog/witness/quorum"
)

const (
	origin = "example.com/log"
	never  = time.Hour
	soon   = 5 * time.Millisecond
)

func must[T any](v T, err error) T { return testlog.Must(v, err) }

// A peer is a real witness, behind a server that a test can make misbehave.
type peer struct {
	*witness.Witness
	name, url string
	posts     atomic.Int64
	fault     atomic.Pointer[fault]
}

// A fault reports whether it has dealt with the request in the witness's place.
type fault func(http.ResponseWriter, *http.Request) bool

func newPeer(t *testing.T, name string, l *testlog.Log, f fault) *peer {
	d := witness.Dir(t.TempDir())
	must(d.Init(witness.Options{Name: name}))
	must(d.AddLog(l.VKey, ""))
	p := &peer{Witness: must(d.Open(nil)), name: name}
	p.set(f)
	handler := p.Handler()
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			p.posts.Add(1)
		}
		if f := *p.fault.Load(); f == nil || !f(w, r) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() { s.Close(); p.Close() })
	p.url = s.URL
	return p
}

func newOfflinePeer(t *testing.T, name string, l *testlog.Log) *peer {
	p := newPeer(t, name, l, nil)
	p.url = ""
	return p
}

func (p *peer) set(f fault) { p.fault.Store(&f) }

func (p *peer) cosign(request []byte) []byte {
	checkpoint, line, err := p.AddCheckpoint(request)
	return must(slices.Concat(checkpoint, line), err)
}

func down(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }

func hangs(_ http.ResponseWriter, r *http.Request) bool {
	_, _ = io.Copy(io.Discard, r.Body) // or the server would not see the client leave
	<-r.Context().Done()
	return true
}

func slow(d time.Duration) fault {
	return func(http.ResponseWriter, *http.Request) bool { time.Sleep(d); return false }
}

func answers(method string, status int, body string) fault {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == method {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
		return r.Method == method
	}
}

var unmonitored = answers(http.MethodGet, http.StatusNotFound, "")

func publishes(note []byte) fault { return answers(http.MethodGet, http.StatusOK, string(note)) }

func policy(l *testlog.Log, threshold string, peers ...*peer) *quorum.Policy {
	text, names := "log "+l.VKey+"\n", []string{}
	for _, p := range peers {
		text, names = text+fmt.Sprintln("witness", p.name, p.Key(), p.url), append(names, p.name)
	}
	if len(peers) == 0 {
		return must(quorum.Parse([]byte(text+"quorum none\n"), nil))
	}
	return must(quorum.Parse(fmt.Appendf(nil, "%sgroup g %s %s\nquorum g\n", text, threshold, strings.Join(names, " ")), nil))
}

func newGatherer(t *testing.T, cfg Config) *Gatherer {
	g := must(New(cfg))
	t.Cleanup(func() { g.Close() })
	return g
}

func start(t *testing.T, cfg Config) *Gatherer {
	g := newGatherer(t, cfg)
	g.Start()
	return g
}

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// patient is for what must succeed. It is shorter than a submission's time-out,
// so that nothing passes by outlasting a witness that hangs.
func patient(t *testing.T) context.Context { return within(t, submitTimeout-time.Second) }

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for ctx := patient(t); !holds(); time.Sleep(time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatal("never: " + what)
		}
	}
}

// keepGrowing appends to l until the test ends.
func keepGrowing(t *testing.T, l *testlog.Log) {
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for t.Context().Err() == nil {
			_, _ = l.Append(t.Context(), []byte("entry"))
			time.Sleep(time.Millisecond)
		}
	}()
}

// countingLog counts the checkpoints that it is asked to sign.
type countingLog struct {
	*testlog.Log
	signed atomic.Int64
}

func (l *countingLog) Checkpoint() (tile.Signed, error) {
	l.signed.Add(1)
	return l.Log.Checkpoint()
}
