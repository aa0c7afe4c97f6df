//go:build external

package postgres_test

import (
	"errors"
	"io/fs"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gatelog/gatelog/log/store"
	"github.com/gatelog/gatelog/log/store/postgres"
	"github.com/gatelog/gatelog/log/store/postgres/pgtest"
	"github.com/gatelog/gatelog/log/store/storetest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errorOf[T any](_ T, err error) error { return err }

func want(t *testing.T, err, class error) {
	t.Helper()
	if !errors.Is(err, class) {
		t.Fatalf("got %v, want %v", err, class)
	}
}

func set(s store.Store, key, value string) error {
	var b store.Batch
	b.Set([]byte(key), []byte(value))
	return s.Commit(&b)
}

func connect(t *testing.T, url string) *postgres.DB {
	db := must(postgres.Connect(url))
	t.Cleanup(db.Close)
	return db
}

func TestPostgreSQL(t *testing.T) {
	server := pgtest.Start(t)
	storetest.Run(t, func(t *testing.T) func() (store.Store, error) { return pgtest.Opener(t, server.NewDatabase()) })

	t.Run("a deposed leader neither writes nor reads", func(t *testing.T) {
		url := server.NewDatabase()
		open := pgtest.Opener(t, url)
		for _, use := range []func(store.Store) error{
			func(s store.Store) error { return set(s, "k", "stale") },
			func(s store.Store) error { return s.Commit(new(store.Batch)) },
			func(s store.Store) error { return errorOf(s.Get([]byte("k"))) },
			func(s store.Store) error { return s.Scan(nil, nil, func(_, _ []byte) error { return nil }) },
		} {
			former := must(open())
			server.Depose(url)
			successor := must(open())
			want(t, set(successor, "k", "fresh"), nil)
			want(t, use(former), postgres.ErrDeposed)
			want(t, former.Close(), postgres.ErrDeposed)
			if got := must(successor.Get([]byte("k"))); string(got) != "fresh" {
				t.Fatalf("k is %q", got)
			}
			want(t, successor.Close(), nil)
		}
	})

	t.Run("a commit whose answer is lost is applied once", func(t *testing.T) {
		for _, sent := range []bool{false, true} {
			url := server.NewDatabase()
			cable := server.NewCable(url, []byte("marked"))
			s := must(pgtest.Opener(t, cable.URL)())
			var cuts atomic.Int32
			cable.Cut.Store(new(func() (bool, bool) { return cuts.Add(1) <= 2, sent }))
			want(t, errors.Join(set(s, "k", "marked"), set(s, "next", "v"), s.Close()), nil)
			server.Exec(url, "select 1 / (select count(*) from gatelog_lead where commits = 2), 1 / (select count(*) from gatelog_data where key = 'k')")
			if cuts.Load() != 3 {
				t.Fatalf("it was sent %d times", cuts.Load())
			}
		}
	})

	t.Run("a database that went back is refused", func(t *testing.T) {
		url := server.NewDatabase()
		open := pgtest.Opener(t, url)
		s := must(open())
		want(t, errors.Join(set(s, "a", ""), set(s, "b", ""), set(s, "c", "")), nil)
		server.Exec(url, "update gatelog_lead set commits = 1")
		want(t, set(s, "d", ""), postgres.ErrDeposed)
		s.Close()
		want(t, errorOf(open()), postgres.ErrRolledBack)
	})

	t.Run("tables are never made or misread by accident", func(t *testing.T) {
		url := server.NewDatabase()
		db := connect(t, url)
		want(t, errorOf(db.Lead(t.Context(), "")), fs.ErrNotExist)
		want(t, db.Create(t.Context()), nil)
		want(t, db.Create(t.Context()), fs.ErrExist)
		server.Exec(url, "update gatelog_lead set format = format + 1")
		want(t, errorOf(db.Lead(t.Context(), "")), postgres.ErrNewerFormat)
		want(t, db.View(t.Context(), func(store.Store) error { return nil }), postgres.ErrNewerFormat)
	})

	t.Run("unsafe settings are refused", func(t *testing.T) {
		want(t, connect(t, server.NewDatabase()+"&synchronous_commit=off").Create(t.Context()), postgres.ErrUnsafe)
		const reload = "select pg_reload_conf()"
		for name, statements := range map[string][]string{
			"fsync":            {"alter system set fsync = off", reload},
			"full_page_writes": {"alter system set full_page_writes = off", reload},
			"is local":         {"alter system set synchronous_commit = local", reload, "alter system set synchronous_standby_names = 'standby'", reload},
			"unlogged":         {"alter table gatelog_data set unlogged"},
		} {
			url := server.NewDatabase()
			s := must(pgtest.Opener(t, url)())
			server.Exec(url, statements...)
			var err error
			for deadline := time.Now().Add(time.Minute); err == nil && time.Now().Before(deadline); { // a reload takes a moment
				err = set(s, "k", "v")
			}
			if !errors.Is(err, postgres.ErrUnsafe) || !strings.Contains(err.Error(), name) {
				t.Fatalf("%s: got %v", name, err)
			}
			s.Close()
			server.Exec(url, "alter system reset all")
			server.Crash() // unlike a reload, this is over when it returns
			server.Resume()
		}
	})
}

func TestAPasswordStaysOutOfTheURL(t *testing.T) {
	for _, url := range []string{"postgres://u:hunter2@db/x", "postgres://u@db/x?password=hunter2", "host=db password=hunter2", "postgres://u:hunter2@[/x"} {
		if _, err := postgres.Connect(url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
