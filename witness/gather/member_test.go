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
