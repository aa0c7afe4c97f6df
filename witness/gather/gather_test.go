package gather

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gatelog/gatelog/witness/client"
	"github.com/gatelog/gatelog/witness/internal/testlog"
)

func TestWaitNeedsNoTick(t *testing.T) {
	l := testlog.New(t, origin)
	p := policy(l, "all", newPeer(t, "a", l, nil), newPeer(t, "b", l, nil))
	g := start(t, Config{Log: l, Policy: p, Interval: never, Refresh: never})
	var wg sync.WaitGroup
	for i := range 100 {
		wg.Go(func() {
			index := must(l.Append(t.Context(), []byte("entry"))).Index
			if i == 50 { // one caller that gives up disturbs nobody
				_, _ = g.Wait(within(t, 0), index)
			} else if cp, err := g.Wait(patient(t), index); err != nil || cp.Size <= index || !must(p.Open(cp)).Met {
				t.Errorf("entry %d: size %d, %v", index, cp.Size, err)
			}
		})
	}
	wg.Wait()
	if _, err := g.Wait(t.Context(), 100); err == nil {
		t.Error("waited for an entry that does not exist")
	}
}

func TestConvergesUnderGrowth(t *testing.T) {
	l := testlog.New(t, origin).Grow(1, "")
	fast, slowest := newPeer(t, "fast", l, nil), newPeer(t, "slowest", l, slow(97*time.Millisecond))
	p := policy(l, "all", fast, newPeer(t, "slow", l, slow(31*time.Millisecond)), slowest)
	keepGrowing(t, l)
	g := start(t, Config{Log: l, Policy: p, Interval: soon})
	for range 4 {
		size := l.Tree().Size
		eventually(t, "a newer quorum", func() bool {
			cp, ok := g.Latest()
			return ok && cp.Size > size && must(p.Open(cp)).Met
		})
	}
	if fast.posts.Load() <= slowest.posts.Load()+2 {
		t.Errorf("the fast witness was held to %d calls, by one that made %d", fast.posts.Load(), slowest.posts.Load())
	}
}

func TestHungWitnessSlowsNoOther(t *testing.T) {
	l := testlog.New(t, origin)
	a, hung := newPeer(t, "a", l, nil), newPeer(t, "hung", l, hangs)
	g := start(t, Config{Log: l, Policy: policy(l, "any", a, hung), Interval: soon})
	for i := range uint64(3) {
		l.Grow(1, "")
		must(g.Wait(patient(t), i))
	}
	g.SetPolicy(policy(l, "all", a, hung))
	for range 3 {
		size := l.Grow(1, "").Tree().Size
		eventually(t, "the live witness keeps up", func() bool { return g.Status()[0].Size == size })
	}
	if _, ok := g.Latest(); ok {
		t.Error("one witness met a quorum of two")
	}
}

func TestWaitSaysWhoFailed(t *testing.T) {
	l := testlog.New(t, origin).Grow(1, "")
	stranger, impostor := newPeer(t, "stranger", l, answers("POST", 403, "")), newPeer(t, "impostor", l, nil)
	impostor.url = newPeer(t, "other", l, nil).url
	g := start(t, Config{Log: l, Policy: policy(l, "all", newPeer(t, "good", l, nil), stranger, impostor, newPeer(t, "hung", l, hangs))})
	eventually(t, "all have answered", func() bool { s := g.Status(); return s[0].Size == 1 && s[1].Err != nil && s[2].Err != nil })
	_, err := g.Wait(within(t, soon), 0)
	for _, want := range []string{"stranger: the witness does not know this log or key", "impostor: the witness cosigned with another key", "hung: no answer"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if strings.Contains(fmt.Sprint(err), "witness good") || !errors.Is(err, context.DeadlineExceeded) || !errors.Is(err, client.ErrUnknownLog) || g.Alarm() != nil {
		t.Errorf("got %v, and alarm %v", err, g.Alarm())
	}
	go g.Close()
	if _, err := g.Wait(patient(t), 0); !errors.Is(err, ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestRecoversWhenWitnessReturns(t *testing.T) {
	l := testlog.New(t, origin).Grow(1, "")
	a := newPeer(t, "a", l, down)
	g := start(t, Config{Log: l, Policy: policy(l, "all", a, newPeer(t, "b", l, nil)), Interval: soon})
	eventually(t, "a failure", func() bool { return g.Status()[0].Err != nil })
	l.Grow(5, "")
	eventually(t, "b runs ahead", func() bool { return g.Status()[1].Size == 6 })
	a.set(nil)
	must(g.Wait(patient(t), 5))
}

func TestConflicts(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		once   bool
		want   error
	}{
		{409, "2\n", true, nil}, // lower than the truth
		{409, "7\n", true, nil}, // higher
		{409, "11\n", true, ErrRolledBack},
		{409, "", true, nil},
		{409, "5\n", true, nil},
		{422, "", true, nil},
		{500, "", true, nil},
		{500, "", false, context.DeadlineExceeded},
		{200, "— a AAAAAAA=\n", false, context.DeadlineExceeded},
	} {
		l := testlog.New(t, origin).Grow(5, "")
		a := newPeer(t, "a", l, nil)
		g := start(t, Config{Log: l, Policy: policy(l, "all", a), Interval: never})
		must(g.Wait(patient(t), 4))
		a.set(func(w http.ResponseWriter, r *http.Request) bool {
			return (!c.once || a.posts.Load() == 2) && answers("POST", c.status, c.body)(w, r)
		})
		ctx := patient(t)
		if !c.once {
			ctx = within(t, 100*time.Millisecond)
		}
		l.Grow(5, "")
		if _, err := g.Wait(ctx, 9); !errors.Is(err, c.want) || (g.Alarm() != nil) != errors.Is(c.want, ErrRolledBack) || a.posts.Load() > 6 {
			t.Errorf("%d %q: got %v and alarm %v in %d calls, want %v", c.status, c.body, err, g.Alarm(), a.posts.Load(), c.want)
		}
	}
}

func TestEndlessConflictsBackOff(t *testing.T) {
	l := testlog.New(t, origin).Grow(5, "")
	a := newPeer(t, "a", l, nil)
	a.set(func(w http.ResponseWriter, r *http.Request) bool {
		return answers("POST", 409, fmt.Sprintln(1+a.posts.Load()%2))(w, r)
	})
	g := start(t, Config{Log: l, Policy: policy(l, "all", a), Interval: soon})
	if _, err := g.Wait(within(t, 300*time.Millisecond), 4); err == nil || a.posts.Load() > 4*maxConflicts {
		t.Errorf("%v after %d calls", err, a.posts.Load())
	}
}

func TestWitnessPastTheRound(t *testing.T) {
	l := testlog.New(t, origin).Grow(1, "")
	a := newPeer(t, "a", l, down)
	g := start(t, Config{Log: l, Policy: policy(l, "all", a), Interval: never})
	a.cosign(l.Grow(4, "").Request(0).Bytes()) // anyone may relay a checkpoint
	a.set(nil)
	must(g.Wait(patient(t), 4))
}

func TestIdleLog(t *testing.T) {
	l := testlog.New(t, origin).Grow(1, "")
	a := newPeer(t, "a", l, nil)
	p := policy(l, "all", a)
	g := start(t, Config{Log: l, Policy: p, Interval: soon, Refresh: 300 * time.Millisecond})
	first := must(p.Open(must(g.Wait(patient(t), 0)))).Time
	eventually(t, "a fresh cosignature", func() bool { cp, _ := g.Latest(); return must(p.Open(cp)).Time.After(first) })
	if a.posts.Load() > 6 {
		t.Errorf("%d calls in a second, for a log that did not grow", a.posts.Load())
	}
}

func TestNoWitnesses(t *testing.T) {
	l := testlog.New(t, origin).Grow(2, "")
	g := start(t, Config{Log: l, Policy: policy(l, "")})
	if cp, ok := g.Latest(); !ok || cp.Size != 2 || must(g.Wait(t.Context(), 1)).Size != 2 {
		t.Errorf("size %d, %v", cp.Size, ok)
	}
	p := policy(l, "all", newPeer(t, "a", l, nil))
	if g.SetPolicy(p); !must(p.Open(must(g.Wait(patient(t), 1)))).Met {
		t.Error("a witness that was added is not waited for")
	}
}
