package monitor_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt/forge"
	"github.com/gatelog/gatelog/receipt/monitor"
	"github.com/gatelog/gatelog/receipt/verify"
	"github.com/gatelog/gatelog/witness"
	"github.com/gatelog/gatelog/witness/client"
	"github.com/gatelog/gatelog/witness/quorum"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A server is an HTTP server whose handler a test can change.
type server struct {
	*httptest.Server
	handler atomic.Pointer[http.HandlerFunc]
}

func newServer(t *testing.T, handler http.HandlerFunc) *server {
	s := new(server)
	s.set(handler)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load())(w, r) }))
	t.Cleanup(s.Close)
	return s
}

func (s *server) set(handler http.HandlerFunc) { s.handler.Store(&handler) }

func serving(h *forge.History) http.HandlerFunc { return http.FileServerFS(h.FS()).ServeHTTP }

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// A world is a log, a real witness of it, and what a monitor has said of them.
type world struct {
	t            *testing.T
	h            *forge.History
	log, witness *server
	config       monitor.Config
	indexes      []uint64
	notices      []string
}

func newWorld(t *testing.T, size uint64) *world {
	w := &world{t: t, h: forge.New("monitor")}
	w.h.Append(w.h.Run())
	grow(w.h, size, "read_file")

	dir := witness.Dir(t.TempDir())
	key, err := dir.Init(witness.Options{Name: "witness.example"})
	check(t, err)
	_, err = dir.AddLog(w.h.VKey(w.h.LogKey), "")
	check(t, err)
	cosigner, err := dir.Open(nil)
	check(t, err)
	t.Cleanup(func() { check(t, cosigner.Close()) })
	w.log, w.witness = newServer(t, serving(w.h)), newServer(t, cosigner.Handler().ServeHTTP)

	file, err := quorum.AddWitness(w.h.Trust(), "w", key.String(), w.witness.URL, "")
	check(t, err)
	trust, err := verify.ParseTrust(file)
	check(t, err)
	w.config = monitor.Config{
		Trust: trust, Log: tile.HTTP(w.log.URL, nil, ""), Dir: t.TempDir(),
		Each:   func(e *verify.Entry) error { w.indexes = append(w.indexes, e.Index); return nil },
		Notice: func(message string) { w.notices = append(w.notices, message) },
	}
	return w
}

func grow(h *forge.History, size uint64, tool string) *forge.History {
	for h.Size() < size {
		h.Append(h.Allow(1, h.Action(tool, "x", `{}`)))
	}
	return h
}

func (w *world) open() *monitor.Monitor {
	w.t.Helper()
	m, err := monitor.Open(w.config)
	check(w.t, err)
	return m
}

// poll starts a monitor from the saved state, and has it look once.
func (w *world) poll() error { return w.open().Poll(w.t.Context()) }

// showWitness has the witness cosign its first checkpoint.
func (w *world) showWitness(note []byte) {
	cp, err := tile.ParseCheckpoint(note)
	check(w.t, err)
	_, err = client.AddCheckpoint(w.t.Context(), nil, w.witness.URL, client.Request{Checkpoint: cp})
	check(w.t, err)
}

// wantEachOnce requires the entries below size to have been handed on, in order.
func (w *world) wantEachOnce(size uint64) {
	w.t.Helper()
	for i, index := range w.indexes {
		if index != uint64(i) {
			w.t.Fatalf("got entry %d in place %d", index, i)
		}
	}
	if uint64(len(w.indexes)) != size {
		w.t.Fatalf("got %d entries, want %d", len(w.indexes), size)
	}
}

func (w *world) noticesWith(part string) int {
	return len(slices.DeleteFunc(slices.Clone(w.notices), func(n string) bool { return !strings.Contains(n, part) }))
}

func (w *world) wantInvalid(err error, code verify.Code) *verify.Failure {
	w.t.Helper()
	bad, ok := errors.AsType[*verify.Invalid](err)
	if !ok || !bad.Has(code) {
		w.t.Fatalf("got %v, want %s", err, code)
	}
	return bad.Failures[0]
}

// wantAlarm requires a verdict that names two saved files: the given checkpoints, as the log signed them.
func (w *world) wantAlarm(err error, code verify.Code, notes ...[]byte) {
	w.t.Helper()
	hint := w.wantInvalid(err, code).Hint
	paths, err := filepath.Glob(filepath.Join(w.config.Dir, "evidence", "*"))
	check(w.t, err)
	for _, path := range paths {
		saved, err := os.ReadFile(path)
		check(w.t, err)
		notes = slices.DeleteFunc(notes, func(note []byte) bool { return bytes.HasPrefix(saved, note) && strings.Contains(hint, path) })
	}
	if len(paths) != 2 || len(notes) > 0 {
		w.t.Fatalf("%q, with hint %q, lack %q", paths, hint, notes)
	}
}

func TestResumesWhereItStopped(t *testing.T) {
	w := newWorld(t, 3)
	for _, size := range []uint64{3, 3, 255, 256, 1030} {
		w.log.set(serving(grow(w.h, size, "read_file")))
		check(t, w.poll())
		w.wantEachOnce(size)
	}
}

func TestRemembersSpentApprovals(t *testing.T) {
	w := newWorld(t, 2)
	allow := w.h.Pass(w.h.Hold(1, w.h.Action("git_push", "origin", `{}`)), w.h.Alice)
	w.log.set(serving(w.h))
	check(t, w.poll())

	again := w.h.Append(w.h.Receipt(allow))
	w.log.set(serving(w.h))
	for range 2 { // a restart must not step over it
		if f := w.wantInvalid(w.poll(), verify.HistoryInvalid); *f.Index != again || !strings.Contains(f.Message, "ALREADY_CONSUMED") {
			t.Errorf("got %v", f)
		}
	}
	w.wantEachOnce(again)
}

func TestLogBreaksItsWord(t *testing.T) {
	for name, test := range map[string]struct {
		size uint64
		tool string
		code verify.Code
	}{
		"a fork of the same size": {6, "wipe", verify.LogForked},
		"a longer fork":           {300, "wipe", verify.LogForked},
		"a shorter log":           {4, "read_file", verify.LogTruncated},
	} {
		for _, to := range []string{"monitor", "witness"} {
			t.Run(name+" than the "+to+" saw", func(t *testing.T) {
				w := newWorld(t, 3)
				other := grow(w.h.Clone(), test.size, test.tool)
				promised := grow(w.h, 6, "read_file").Checkpoint(6)
				if to == "witness" {
					w.showWitness(promised)
				} else {
					w.log.set(serving(w.h))
					check(t, w.poll())
				}
				before := uint64(len(w.indexes))
				w.log.set(serving(other))
				w.wantAlarm(w.poll(), test.code, promised, other.Checkpoint(test.size))
				w.wantEachOnce(before)
				if w.open(); w.noticesWith("checkpoints that conflict") != 1 {
					t.Errorf("a restart said only %q", w.notices)
				}
			})
		}
	}
}

func TestWitnessAheadOfACache(t *testing.T) {
	w := newWorld(t, 3)
	stale, fresh := serving(w.h), serving(grow(w.h, 6, "read_file"))
	w.showWitness(w.h.Checkpoint(6))
	var reads atomic.Int32
	w.log.set(func(rw http.ResponseWriter, r *http.Request) {
		if reads.Add(1) <= 2 {
			stale(rw, r)
		} else {
			fresh(rw, r)
		}
	})
	check(t, w.poll())
	w.wantEachOnce(6)
}

func TestUselessWitnessIsANotice(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"no endpoint": http.NotFound,
		"down":        hangUp,
		"a checkpoint that the log never signed": func(rw http.ResponseWriter, _ *http.Request) {
			_, _ = rw.Write(forge.New("stranger").Checkpoint(1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 3)
			w.witness.set(handler)
			m := w.open()
			check(t, errors.Join(m.Poll(t.Context()), m.Poll(t.Context())))
			w.wantEachOnce(3)
			if w.noticesWith("not comparing with witness w") != 1 {
				t.Errorf("got %q, want one notice of the witness", w.notices)
			}
		})
	}
}

func TestLogFailsPartOfTheWay(t *testing.T) {
	for path, reached := range map[string]uint64{"/tile/entries/001": 256, "/tile/entries/000": 0} {
		w := newWorld(t, 600)
		whole := serving(w.h)
		w.log.set(func(rw http.ResponseWriter, r *http.Request) {
			if r.URL.Path == path {
				hangUp(rw, r)
			}
			whole(rw, r)
		})
		if err := w.poll(); !errors.Is(err, monitor.ErrUnreachable) {
			t.Fatalf("got %v", err)
		}
		w.wantEachOnce(reached)
		w.log.set(whole)
		check(t, w.poll())
		w.wantEachOnce(600)
	}
}

func TestRunOutlastsAnOutage(t *testing.T) {
	w := newWorld(t, 3)
	maintenance := func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, "<h1>Back soon</h1>") }
	// Each notice of trouble brings on the next stage.
	stages := []http.HandlerFunc{http.NotFound, maintenance, serving(grow(w.h, 5, "read_file"))}
	w.log.set(hangUp)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	w.config.Notice = func(message string) {
		if message == "the log answers again" {
			cancel()
		} else if strings.HasPrefix(message, "cannot read the log") && len(stages) > 0 {
			w.log.set(stages[0])
			stages = stages[1:]
		}
	}
	check(t, w.open().Run(ctx, time.Millisecond))
	w.wantEachOnce(5)
}

func TestRunStopsAtARefusedToken(t *testing.T) {
	w := newWorld(t, 3)
	w.log.set(func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(http.StatusUnauthorized) })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := w.open().Run(ctx, time.Millisecond); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
}

func TestUndeliveredEntryIsNotSkipped(t *testing.T) {
	w := newWorld(t, 3)
	each, full := w.config.Each, errors.New("disk full")
	w.config.Each = func(*verify.Entry) error { return full }
	m := w.open()
	for range 2 {
		if err := m.Poll(t.Context()); !errors.Is(err, full) || errors.Is(err, monitor.ErrUnreachable) {
			t.Fatalf("got %v", err)
		}
	}
	w.config.Each = each
	check(t, w.poll())
	w.wantEachOnce(3)
}

func TestDamagedStateIsNoFreshStart(t *testing.T) {
	w := newWorld(t, 3)
	check(t, w.poll())
	path := filepath.Join(w.config.Dir, "state.json")
	state, err := os.ReadFile(path)
	check(t, err)
	for _, damaged := range [][]byte{nil, []byte("{}"), state[:len(state)/2], bytes.Replace(state, []byte(`\n3\n`), []byte(`\n4\n`), 1)} {
		check(t, os.WriteFile(path, damaged, 0o600))
		if _, err := monitor.Open(w.config); !errors.Is(err, monitor.ErrState) || errors.As(err, new(*verify.Invalid)) {
			t.Errorf("%q gave %v", damaged, err)
		}
	}
}
