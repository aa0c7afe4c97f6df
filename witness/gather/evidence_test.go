package gather

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gatelog/gatelog/witness/internal/testlog"
)

// A log of size 5 learns that it was once at size 10, and is killed.
func TestEvidenceOutlivesTheProcess(t *testing.T) {
	lost := testlog.New(t, origin).Grow(10, "")
	signed := must(lost.Checkpoint()).Note
	check := func(g *Gatherer) { _ = g.Check(patient(t)) }
	for name, c := range map[string]struct {
		learn  func(g *Gatherer, a *peer, cosigned []byte)
		proven bool
	}{
		"at start":                      {func(g *Gatherer, _ *peer, _ []byte) { check(g) }, true},
		"later":                         {func(g *Gatherer, _ *peer, _ []byte) { g.Start() }, true},
		"imported":                      {func(g *Gatherer, _ *peer, cosigned []byte) { _, _ = g.Import(cosigned) }, true},
		"imported, with no cosignature": {func(g *Gatherer, _ *peer, _ []byte) { _, _ = g.Import(signed) }, true},
		"after an unsigned refusal": {func(g *Gatherer, a *peer, _ []byte) {
			a.set(unmonitored)
			check(g)
			a.set(nil)
			check(g)
		}, true},
		"signed by the witness alone": {func(g *Gatherer, a *peer, cosigned []byte) {
			a.set(publishes(slices.Concat(lost.Tree().Body(), []byte("\n"), cosigned[len(signed):])))
			check(g)
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			l := testlog.New(t, origin).Grow(5, "")
			a := newPeer(t, "a", l, nil)
			with, without := policy(l, "all", a), policy(l, "")
			var saved atomic.Pointer[[]byte]
			g := newGatherer(t, Config{Log: l, Policy: with, Interval: never, Save: func(b []byte) error { saved.Store(&b); return nil }})
			c.learn(g, a, a.cosign(lost.Request(0).Bytes()))
			eventually(t, "the evidence is saved", func() bool { return saved.Load() != nil })
			a.set(down)

			restart := func(cfg Config) error {
				counting := &countingLog{Log: l}
				cfg.Log, cfg.Saved = counting, *saved.Load()
				err := newGatherer(t, cfg).Check(patient(t))
				if n := counting.signed.Load(); n > 0 {
					t.Errorf("%d signatures", n)
				}
				return err
			}
			if err := restart(Config{Policy: with}); !errors.Is(err, ErrRolledBack) {
				t.Errorf("with the witness down: %v", err)
			}
			if err := restart(Config{Policy: without}); errors.Is(err, ErrRolledBack) != c.proven {
				t.Errorf("with the witness removed: %v", err)
			}
			if g.SetPolicy(without); (g.Alarm() != nil) != c.proven {
				t.Errorf("with the witness removed while it runs: %v", g.Alarm())
			}
		})
	}
}

func TestEvidenceIsSavedOnce(t *testing.T) {
	l, saves := testlog.New(t, origin).Grow(5, ""), 0
	g := newGatherer(t, Config{Log: l, Policy: policy(l, ""), Save: func([]byte) error { saves++; return nil }})
	for range 3 {
		if _, err := g.Import(must(testlog.New(t, origin).Grow(5, "fork").Checkpoint()).Note); !errors.Is(err, ErrRolledBack) || saves != 1 {
			t.Errorf("%v, after %d saves", err, saves)
		}
	}
}
