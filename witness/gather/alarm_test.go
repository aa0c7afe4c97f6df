package gather

import (
	"errors"
	"net/http"
	"testing"

	"github.com/gatelog/gatelog/witness/internal/testlog"
)

// A log is saved at size 5 and cosigned at size 10. Then it starts again.
func TestCheck(t *testing.T) {
	l := testlog.New(t, origin).Grow(5, "")
	a := newPeer(t, "a", l, nil)
	p := policy(l, "all", a)
	var at5, at10 []byte
	run := func(saved *[]byte) {
		g := start(t, Config{Log: l, Policy: p, Save: func(b []byte) error { *saved = b; return nil }})
		must(g.Wait(patient(t), l.Tree().Size-1))
		must(0, g.Close())
	}
	run(&at5)
	lagging := answers(http.MethodGet, 200, string(a.cosign(l.Request(5).Bytes())))
	l.Grow(5, "")
	run(&at10)
	copyOf := func(n int) *testlog.Log { return testlog.New(t, origin).Grow(n, "") }
	restored, forked, grown := copyOf(5), copyOf(5).Grow(7, "fork"), copyOf(12)

	for _, c := range []struct {
		name   string
		log    *testlog.Log
		saved  []byte
		fault  fault
		want   error
		signed int64
	}{
		{"restored", restored, at5, nil, ErrRolledBack, 0},
		{"restored, nothing saved", restored, nil, nil, ErrRolledBack, 0},
		{"restored, no monitoring", restored, at5, unmonitored, ErrRolledBack, 0},
		{"restored, monitoring lags", restored, at5, lagging, ErrRolledBack, 0},
		{"restored, neither", restored, nil, unmonitored, ErrRolledBack, 1},
		{"restored, witness down", restored, at5, down, nil, 0},
		{"restored but for what was saved", restored, at10, down, ErrRolledBack, 0},
		{"forked", forked, at5, nil, ErrRolledBack, 0},
		{"forked, no monitoring", forked, at5, unmonitored, ErrRolledBack, 1},
		{"sound", grown, at10, nil, nil, 0},
		{"sound, saved long ago", grown, at5, nil, nil, 0},
		{"sound, no monitoring", grown, at10, unmonitored, nil, 0},
		{"sound, forged monitoring", grown, at10, publishes(testlog.Sign(forked.Tree().Body(), origin, "forger")), nil, 0},
		{"a fork that nobody cosigned", grown, at10, publishes(must(forked.Checkpoint()).Note), ErrRolledBack, 0},
		{"sound, neither", grown, nil, unmonitored, nil, 1},
	} {
		a.set(c.fault)
		counting := &countingLog{Log: c.log}
		g := newGatherer(t, Config{Log: counting, Policy: p, Saved: c.saved})
		if err := g.Check(t.Context()); !errors.Is(err, c.want) || counting.signed.Load() != c.signed {
			t.Errorf("%s: got %v after %d signatures, want %v after %d", c.name, err, counting.signed.Load(), c.want, c.signed)
		}
	}
}

func TestLateAlarm(t *testing.T) {
	for name, grow := range map[string]int{"witness ahead": 0, "another root": 5, "another past": 7} {
		l := testlog.New(t, origin).Grow(5, "").Grow(grow, "fork")
		a, b := newPeer(t, "a", l, down), newPeer(t, "b", l, nil)
		a.cosign(testlog.New(t, origin).Grow(10, "").Request(0).Bytes())
		g := newGatherer(t, Config{Log: l, Policy: policy(l, "any", a, b), Interval: soon})
		must(0, g.Check(t.Context()))
		g.Start()
		must(g.Wait(patient(t), 4))

		a.set(unmonitored) // so the alarm rests on its word
		eventually(t, name, func() bool { return g.Alarm() != nil })
		a.name = "renamed"
		g.SetPolicy(policy(l, "any", a, b))
		if _, err := g.Wait(patient(t), 4); !errors.Is(err, ErrRolledBack) || !errors.Is(g.Status()[0].Err, ErrRolledBack) {
			t.Errorf("%s: Wait: %v, status: %v", name, err, g.Status()[0].Err)
		}
		g.SetPolicy(policy(l, "any", b))
		must(g.Wait(patient(t), l.Grow(1, "").Tree().Size-1))
	}
}
