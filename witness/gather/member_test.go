package gather

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gatelog/gatelog/witness/internal/testlog"
)

func TestOperatorIsToldOnceOfUnknownLog(t *testing.T) {
	l := testlog.New(t, origin).Grow(1, "")
	p := newPeer(t, "a", l, down)
	var logged strings.Builder
	g := newGatherer(t, Config{Log: l, Policy: policy(l, "all", p), Logger: slog.New(slog.NewTextHandler(&logged, nil))})
	for range 3 {
		if err := g.Check(patient(t)); err != nil {
			t.Fatal(err)
		}
		p.set(answers(http.MethodPost, http.StatusForbidden, "unknown log"))
	}
	for _, want := range []string{"does not know this log or key", "send the log's verifier key"} {
		if strings.Count(logged.String(), want) != 1 {
			t.Errorf("want %q once in:\n%s", want, &logged)
		}
	}
}

func TestHungWitnessLeavesCheckTimeForTheRest(t *testing.T) {
	l := testlog.New(t, origin).Grow(1, "")
	g := newGatherer(t, Config{Log: l, Policy: policy(l, "all", newPeer(t, "hung", l, hangs), newPeer(t, "good", l, unmonitored))})
	if err := g.Check(within(t, 3*time.Second)); err != nil {
		t.Fatal(err)
	}
	if s := g.Status(); s[0].Err == nil || s[1].Size != 1 {
		t.Errorf("got %+v, want one failure and one cosignature", s)
	}
}

func TestBrokenWitnessStopsOnlyWhatNeedsIt(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
	}{{409, ""}, {409, "<html>"}, {409, "0\n"}, {422, ""}} {
		l := testlog.New(t, origin).Grow(1, "")
		a, b := newPeer(t, "a", l, nil), newPeer(t, "b", l, nil)
		var logged strings.Builder
		g := start(t, Config{Log: l, Policy: policy(l, "all", a, b), Logger: slog.New(slog.NewTextHandler(&logged, nil))})
		must(g.Wait(patient(t), 0))

		b.set(answers(http.MethodPost, c.status, c.body))
		l.Grow(1, "")
		if _, err := g.Wait(within(t, 100*time.Millisecond), 1); err == nil {
			t.Errorf("%v: the quorum was met without b", c)
		}
		eventually(t, "b's failure shows", func() bool { return g.Status()[1].Err != nil })
		if err := g.Alarm(); err != nil {
			t.Fatalf("%v: %v", c, err)
		}
		g.SetPolicy(policy(l, "any", a, b))
		must(g.Wait(patient(t), l.Grow(1, "").Tree().Size-1))

		b.set(nil)
		g.SetPolicy(policy(l, "all", a, b))
		must(g.Wait(patient(t), 2))
		must(0, g.Close())
		if strings.Count(logged.String(), `level=ERROR msg="alarm`) != 1 {
			t.Errorf("%v: want one alarm in:\n%s", c, &logged)
		}
	}
}
