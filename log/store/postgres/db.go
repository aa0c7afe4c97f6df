// Package postgres keeps a [store.Store] in a PostgreSQL database that several
// processes share. [Connect], then [DB.Lead] to be the one that writes.
//
// A lease decides who should lead, but safety does not rest on it or on any
// clock: each commit is a compare-and-swap on the leader's term and the number
// of commits so far, and each read checks the term.
package postgres

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/gatelog/gatelog/log/store"
)

// Lease is how long a leader may be silent before another takes over.
const Lease = 3 * time.Second

// format is the version of the schema.
const format = 1

//go:embed schema.sql
var schema string

var (
	// ErrLed reports a database that another process leads.
	ErrLed = errors.New("another process leads the database")
	// ErrDeposed reports the use of a store after another process has taken the lead.
	ErrDeposed = errors.New("another process has taken the lead, or the database has gone back in time")
	// ErrUnsafe reports a setting under which the database could lose a commit that it acknowledged.
	ErrUnsafe = errors.New("the database could lose an acknowledged commit")
	// ErrRolledBack reports a database with fewer commits than this process has seen in it.
	ErrRolledBack = errors.New("the database has lost commits, and to go on from it would fork the log")
	// ErrNewerFormat reports tables that a later release made.
	ErrNewerFormat = errors.New("a newer release of gatelog wrote the database")
)

// A DB is a connection to a database. It is safe for concurrent use.
type DB struct {
	// Each has its own connections, so that none waits for another: a scan's callback reads, and no read may starve the lease.
	writes, reads, scans *pgxpool.Pool
	seen                 atomic.Int64 // the most commits
}

// Connect prepares connections to the database at a postgres:// URL. A password
// comes from PGPASSWORD or a password file, since URLs end up in logs.
func Connect(address string) (*DB, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" {
		return nil, errors.New("a database is named by a URL such as postgres://gatelog@db.example.com/gatelog")
	}
	if _, has := u.User.Password(); has || u.Query().Has("password") {
		return nil, errors.New("the database's URL holds a password; put that in ~/.pgpass, or in a file that ?passfile= names")
	}
	cfg, err := pgxpool.ParseConfig(address)
	if err != nil {
		return nil, err
	}
	// Every statement goes by key. A plan made while the table was small would go on reading all of it.
	maps.Copy(cfg.ConnConfig.RuntimeParams, map[string]string{"enable_seqscan": "off", "jit": "off", "default_transaction_isolation": "read committed"})
	cfg.ConnConfig.ConnectTimeout, cfg.ConnConfig.ValidateConnect = Lease/2, pgconn.ValidateConnectTargetSessionAttrsPrimary
	db := new(DB)
	for pool, size := range map[**pgxpool.Pool]int32{&db.writes: 3, &db.reads: 8, &db.scans: 8} {
		own := cfg.Copy()
		own.MaxConns = size
		if *pool, err = pgxpool.NewWithConfig(context.Background(), own); err != nil {
			return nil, err
		}
	}
	return db, nil
}

// Close closes the connections. Close any store first.
func (db *DB) Close() {
	db.writes.Close()
	db.reads.Close()
	db.scans.Close()
}

// Create makes the tables of an empty store. If they exist, the error matches [fs.ErrExist].
func (db *DB) Create(ctx context.Context) error {
	return classify(pgx.BeginFunc(ctx, db.writes, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, schema); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, "insert into gatelog_lead (format) values ($1)", format); err != nil {
			return err
		}
		_, err := db.leader(ctx, tx)
		return err
	}))
}

// A Leader is the process that last took the lead.
type Leader struct {
	Term    int64
	Address string
	// Live says that its lease has not run out.
	Live bool
}

// Leader says who leads. If the database has no tables, the error matches [fs.ErrNotExist].
func (db *DB) Leader(ctx context.Context) (Leader, error) { return db.leader(ctx, db.writes) }

func (db *DB) leader(ctx context.Context, q querier) (l Leader, err error) {
	var stored int
	var commits int64
	var hazard *string
	seen := db.seen.Load() // first, lest it overtake the answer
	err = q.QueryRow(ctx, "select format, term, address, beat > clock_timestamp() - $1::interval, commits, gatelog_hazard() from gatelog_lead", Lease).
		Scan(&stored, &l.Term, &l.Address, &l.Live, &commits, &hazard)
	switch {
	case err != nil:
		return Leader{}, classify(err)
	case stored > format:
		return Leader{}, newerFormat(stored)
	case hazard != nil:
		return Leader{}, fmt.Errorf("%w: %s", ErrUnsafe, *hazard)
	case commits < seen:
		return Leader{}, fmt.Errorf("%w: it has %d, and had %d", ErrRolledBack, commits, seen)
	}
	db.saw(commits)
	return l, nil
}

func newerFormat(stored int) error {
	return fmt.Errorf("%w: its tables have format %d, and this one reads up to %d", ErrNewerFormat, stored, format)
}

func (db *DB) saw(commits int64) {
	for seen := db.seen.Load(); seen < commits && !db.seen.CompareAndSwap(seen, commits); {
		seen = db.seen.Load()
	}
}

// Lead takes the lead, unless another process holds a live lease: then the error
// is [ErrLed]. Others are told that the leader can be reached at address.
func (db *DB) Lead(ctx context.Context, address string) (*Store, error) {
	if _, err := db.Leader(ctx); err != nil {
		return nil, err
	}
	s := &Store{db: db, term: 1 + rand.Int64N(1<<62)}
	// The row's lock orders this after any commit that is under way, and before the next, which then fails.
	err := db.writes.QueryRow(ctx, `update gatelog_lead set term = $1, address = $2, beat = clock_timestamp()
		where beat <= clock_timestamp() - $3::interval and commits >= $4 returning commits`, s.term, address, Lease, db.seen.Load()).Scan(&s.commits)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, ErrLed
	} else if err != nil {
		return nil, classify(err)
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.calls.Go(s.renew)
	return s, nil
}

// classify gives the database's errors the classes that callers know.
func classify(err error) error {
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	switch e.Code {
	case "42P01":
		return fmt.Errorf("the database has no tables of a gate: %w", fs.ErrNotExist)
	case "42P07":
		return fmt.Errorf("the database has the tables of a gate: %w", fs.ErrExist)
	case "GL001":
		return fmt.Errorf("%w: %s", ErrUnsafe, e.Message)
	case "XX001", "XX002":
		return fmt.Errorf("%w: %s", store.ErrCorrupt, e.Message)
	}
	return err
}
