package gather

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/witness/internal/testlog"
)

func TestOfflineWitnesses(t *testing.T) {
	l := testlog.New(t, origin).Grow(3, "")
	x, y := newOfflinePeer(t, "x", l), newOfflinePeer(t, "y", l)
	cfg := Config{Log: l, Policy: policy(l, "all", newPeer(t, "a", l, nil), x, y), Interval: never}
	var saved []byte
	cfg.Save = func(b []byte) error { saved = b; return nil }
	g := start(t, cfg)
	// Between any two steps the process is killed, and the log moves on.
	moveOn := func() {
		cfg.Saved = saved
		must(0, g.Close())
		g = start(t, cfg)
		must(g.Wait(patient(t), l.Grow(1, "").Tree().Size-1))
	}

	forX := must(g.Request(patient(t), 0))
	moveOn()
	if r := must(g.Import(x.cosign(forX))); r.Met || fmt.Sprint(r.Witnesses()) != "[a x]" {
		t.Errorf("met %v by %v", r.Met, r.Witnesses())
	}
	moveOn()
	if _, ok := g.Latest(); ok {
		t.Error("the quorum is met without y")
	}
	if r := must(g.Import(y.cosign(must(g.Request(patient(t), 0))))); !r.Met {
		t.Errorf("not met by %v", r.Witnesses())
	}
	moveOn()
	if cp, ok := g.Latest(); !ok || cp.Size != 3 || !must(cfg.Policy.Open(cp)).Met {
		t.Errorf("size %d, %v", cp.Size, ok)
	}
	if next := x.cosign(must(g.Request(patient(t), 3))); !strings.HasPrefix(string(next), origin+"\n6\n") {
		t.Errorf("the next request is for\n%s", next)
	}
}

func TestRefusedImports(t *testing.T) {
	l := testlog.New(t, origin).Grow(3, "")
	x, full := newOfflinePeer(t, "x", l), errors.New("disk full")
	g := start(t, Config{Log: l, Policy: policy(l, "all", x), Save: func([]byte) error { return full }})
	if _, err := g.Request(t.Context(), 0); !errors.Is(err, full) {
		t.Errorf("a request that could not be saved: %v", err)
	}
	if _, err := g.Request(t.Context(), 4); err == nil {
		t.Error("a request from beyond the log")
	}
	forked := x.cosign(testlog.New(t, origin).Grow(3, "fork").Request(0).Bytes())
	for note, want := range map[string]string{
		"hello\n": "checkpoint line",
		string(newOfflinePeer(t, "z", l).cosign(l.Request(0).Bytes())): "no witness in the trust file",
		strings.Replace(string(forked), "\n3\n", "\n9\n", 1):           "does not verify",
	} {
		if _, err := g.Import([]byte(note)); !strings.Contains(fmt.Sprint(err), want) || g.Alarm() != nil {
			t.Errorf("got %v and alarm %v, want %q", err, g.Alarm(), want)
		}
	}
	if _, err := g.Import(forked); !errors.Is(err, ErrRolledBack) || g.Alarm() == nil {
		t.Errorf("a fork: %v, alarm %v", err, g.Alarm())
	}
}

func TestImportSavesOnlyWhatIsNew(t *testing.T) {
	l := testlog.New(t, origin).Grow(3, "")
	x := newOfflinePeer(t, "x", l)
	older := x.cosign(l.Request(0).Bytes())
	newer := x.cosign(l.Grow(1, "").Request(3).Bytes())
	saves, fault := 0, errors.New("disk full")
	g := newGatherer(t, Config{Log: l, Policy: policy(l, "all", x), Save: func([]byte) error { saves++; return fault }})
	if _, err := g.Import(newer); !errors.Is(err, fault) {
		t.Fatal(err)
	}
	fault = nil
	for _, note := range [][]byte{newer, newer, older, newer, older} {
		if !must(g.Import(note)).Met {
			t.Error("the quorum is not met")
		}
	}
	if saves != 2 {
		t.Errorf("%d saves, want one that failed and one that did not", saves)
	}
}
