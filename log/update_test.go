package log_test

import (
	"context"
	"errors"
	"maps"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/tile"
)

// A call is an update in progress. The helpers below work in a synctest bubble.
type call struct {
	done   bool
	commit *log.Commit
	err    error
}

// start returns once the update has gone as far as it can.
func (f *fixture) start(ctx context.Context, fn func(*log.Tx) error) *call {
	c := new(call)
	go func() {
		c.commit, c.err = f.Update(ctx, fn)
		c.done = true
	}()
	synctest.Wait()
	return c
}

// hold occupies the sequencer. Calls started before release join one batch.
func (f *fixture) hold() (release func()) {
	held := make(chan struct{})
	f.start(context.Background(), func(*log.Tx) error { <-held; return nil })
	return func() { close(held); synctest.Wait() }
}

func appendOne(tx *log.Tx) error { return errOf(tx.Append(entry(tx.Size()))) }

func TestOneOfAHundredCancels(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 0)
		release, before := f.hold(), f.db.commits
		var calls []*call
		for range 50 {
			calls = append(calls, f.start(t.Context(), appendOne))
		}
		ctx, cancel := context.WithCancel(t.Context())
		quitter := f.start(ctx, appendOne)
		for range 49 {
			calls = append(calls, f.start(t.Context(), appendOne))
		}
		cancel()
		synctest.Wait()
		wantErr(t, "the caller that cancelled", quitter.err, context.Canceled)

		release()
		for i, c := range calls {
			if c.err != nil || c.commit.Proofs[0].Index != uint64(i) || verify(c.commit.Proofs[0]) != nil {
				t.Errorf("caller %d: %+v", i, c)
			}
		}
		if f.Tree().Size != 99 || f.db.commits != before+1 || len(f.signer.signed()) != 1 {
			t.Errorf("%d commits signed %v", f.db.commits-before, f.signer.signed())
		}
	})
}

func TestCancelOnceStartedIsIgnored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 0)
		ctx, cancel := context.WithCancel(t.Context())
		proceed := make(chan struct{})
		c := f.start(ctx, func(tx *log.Tx) error { cancel(); <-proceed; return appendOne(tx) })
		close(proceed)
		synctest.Wait()
		if c.err != nil || len(c.commit.Proofs) != 1 {
			t.Errorf("got %+v", c)
		}
	})
}

func TestFullQueueThenClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 2)
		release := f.hold()
		waiting := []*call{f.start(t.Context(), appendOne), f.start(t.Context(), appendOne)}
		wantErr(t, "a third call", errOf(f.Append(t.Context(), nil)), log.ErrBusy)

		go func() { wantErr(t, "Close", f.Close(), nil) }()
		synctest.Wait()
		wantErr(t, "a call during Close", errOf(f.Append(t.Context(), nil)), log.ErrClosed)
		release()
		for _, c := range waiting {
			if !c.done || c.err != nil {
				t.Errorf("a waiting call: %+v", c)
			}
		}
		wantErr(t, "Err", f.Err(), log.ErrStopped)
	})
}

func TestRefusalWaitsForWhatItSaw(t *testing.T) {
	refusal := errors.New("already taken")
	for result, want := range map[error]error{nil: refusal, errTest: log.ErrStopped} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, 0)
			synced := make(chan error)
			f.db.hook = func() error { return <-synced }
			take := func(tx *log.Tx) error {
				if _, err := tx.Get([]byte("k")); err == nil {
					return refusal
				}
				tx.Set([]byte("k"), nil)
				return nil
			}
			release := f.hold()
			f.start(t.Context(), take)
			second := f.start(t.Context(), take)
			if release(); second.done {
				t.Error("refused on the strength of a write that was not durable")
			}
			synced <- result
			synctest.Wait()
			wantErr(t, "the second call", second.err, want)
		})
	}
}

func TestBarrierWritesNothing(t *testing.T) {
	f := newFixture(t, 0)
	before := f.db.commits
	must(f.Update(t.Context(), func(*log.Tx) error { return nil }))
	wantErr(t, "Update", errOf(f.Update(t.Context(), func(tx *log.Tx) error { must(tx.Append(nil)); return errTest })), errTest)
	if f.db.commits != before || len(f.signer.signed()) > 0 {
		t.Errorf("%d commits signed %v", f.db.commits-before, f.signer.signed())
	}
}

func TestBatchesAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 0)
		release := f.hold()
		for range 40 {
			f.start(t.Context(), func(tx *log.Tx) error { return errOf(tx.Append(make([]byte, tile.MaxEntry))) })
		}
		release()
		if signed := f.signer.signed(); len(signed) != 2 || signed[1].Size != 40 {
			t.Errorf("signed %v", signed)
		}
	})
}

// A model is what the updates that succeeded should have left.
type model struct {
	state   map[string]string
	entries []string
}

type step struct{ Op, Key, Value string }

func (m *model) apply(t *testing.T, tx *log.Tx, s step) {
	switch s.Op {
	case "set":
		tx.Set([]byte(s.Key), []byte(s.Value))
		m.state[s.Key] = s.Value
	case "delete":
		tx.Delete([]byte(s.Key))
		delete(m.state, s.Key)
	case "range":
		tx.DeleteRange([]byte(s.Key), []byte(s.Value))
		maps.DeleteFunc(m.state, func(k, _ string) bool { return s.Key <= k && k < s.Value })
	case "tail":
		tx.DeleteRange([]byte(s.Key), nil)
		maps.DeleteFunc(m.state, func(k, _ string) bool { return s.Key <= k })
	case "append":
		must(tx.Append([]byte(s.Value)))
		m.entries = append(m.entries, s.Value)
	case "read":
		for _, k := range modelKeys {
			got, err := tx.Get([]byte(k))
			if want, ok := m.state[k]; string(got) != want || ok == errors.Is(err, log.ErrNotFound) {
				t.Errorf("Get(%q) = %q, %v; want %q, %v", k, got, err, want, ok)
			}
		}
		for i, want := range m.entries {
			if got := must(tx.Entry(uint64(i))); string(got) != want {
				t.Errorf("Entry(%d) = %q, want %q", i, got, want)
			}
		}
	}
}

var modelKeys = []string{"", "b", "mhead", "\xff"}

func TestUpdatesMatchModel(t *testing.T) {
	type update struct {
		Steps []step
		Fails bool
	}
	words := rapid.SampledFrom(modelKeys)
	ops := rapid.SampledFrom([]string{"set", "read", "set", "read", "delete", "range", "tail", "append"})
	steps := rapid.Custom(func(t *rapid.T) step { return step{ops.Draw(t, "op"), words.Draw(t, "key"), words.Draw(t, "value")} })
	updates := rapid.Custom(func(t *rapid.T) update {
		return update{rapid.SliceOf(steps).Draw(t, "steps"), rapid.Bool().Draw(t, "fails")}
	})
	batches := rapid.SliceOfN(rapid.SliceOf(updates), 3, 3)
	for seed := range 100 {
		synctest.Test(t, func(t *testing.T) {
			f, m := newFixture(t, 0), model{state: map[string]string{}}
			for _, batch := range batches.Example(seed) {
				release := f.hold()
				for _, u := range batch {
					f.start(t.Context(), func(tx *log.Tx) error {
						next := model{maps.Clone(m.state), m.entries}
						for _, s := range u.Steps {
							next.apply(t, tx, s)
						}
						if u.Fails {
							return errTest
						}
						m = next
						return nil
					})
				}
				release()
			}
			f.reopen()
			stored := map[string]string{}
			must(0, f.Scan(nil, nil, func(k, v []byte) error { stored[string(k)] = string(v); return nil }))
			if !maps.Equal(stored, m.state) || f.Tree().Size != uint64(len(m.entries)) {
				t.Errorf("seed %d: stored %q and %d entries, want %q", seed, stored, f.Tree().Size, m)
			}
		})
	}
}
