package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/gatelog/gatelog/log/store"
)

type querier interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// get returns key's value, or nil, and the term at the same instant.
func get(ctx context.Context, q querier, key []byte) (term int64, value []byte, err error) {
	err = q.QueryRow(ctx, "select term, (select value from gatelog_data where key = $1) from gatelog_lead", key).Scan(&term, &value)
	return term, value, err
}

func found(value []byte) ([]byte, error) {
	if value == nil {
		return nil, store.ErrNotFound
	}
	return value, nil
}

// snapshot starts a transaction that sees one instant, and returns the term at that instant.
func (db *DB) snapshot(ctx context.Context) (tx pgx.Tx, term int64, err error) {
	if tx, err = db.scans.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}); err != nil {
		return nil, 0, err
	}
	var stored int
	if err = tx.QueryRow(ctx, "select format, term from gatelog_lead").Scan(&stored, &term); err == nil && stored > format {
		err = newerFormat(stored)
	}
	if err != nil {
		release(tx)
	}
	return tx, term, err
}

func release(tx pgx.Tx) {
	ctx, cancel := context.WithTimeout(context.Background(), Lease)
	defer cancel()
	_ = tx.Rollback(ctx) // which closes the connection if it fails
}

// scan reads a page at a time, so that fn may stop early and may use the same
// transaction. Pages grow with the scan and shrink with the size of its values.
func scan(ctx context.Context, tx pgx.Tx, start, end []byte, fn func(key, value []byte) error) error {
	const maxRows, maxBytes = 4096, 8 << 20
	type pair struct{ Key, Value []byte }
	query, bounds := "select key, value from gatelog_data where key >= $2 order by key limit $1", []any(nil)
	if end != nil {
		query, bounds = "select key, value from gatelog_data where key >= $2 and key < $3 order by key limit $1", []any{end}
	}
	for limit := 16; ; {
		rows, _ := tx.Query(ctx, query, append([]any{limit, notNull(start)}, bounds...)...)
		var page []pair
		size := 0
		for p := (pair{}); size < maxBytes && rows.Next() && rows.Scan(&p.Key, &p.Value) == nil; {
			page, size = append(page, p), size+len(p.Value)
		}
		if rows.Close(); rows.Err() != nil {
			return classify(rows.Err())
		}
		for _, p := range page {
			if err := fn(p.Key, p.Value); err != nil {
				return err
			}
		}
		if len(page) < limit && size < maxBytes {
			return nil
		}
		start, limit = append(page[len(page)-1].Key, 0), min(4*limit, maxRows)
		if size >= maxBytes {
			limit = len(page)
		}
	}
}

func notNull(b []byte) []byte {
	if b == nil {
		return []byte{}
	}
	return b
}

// View gives fn the store as it is at one instant, whoever leads. All that it shows
// is durable. It takes no commit, serves one goroutine, and ends when fn returns.
func (db *DB) View(ctx context.Context, fn func(store.Store) error) error {
	tx, _, err := db.snapshot(ctx)
	if err != nil {
		return classify(err)
	}
	defer release(tx)
	return fn(view{ctx, tx})
}

type view struct {
	ctx context.Context
	tx  pgx.Tx
}

var errReadOnly = errors.New("a view of the database takes no writes")

func (v view) Get(key []byte) ([]byte, error) {
	_, value, err := get(v.ctx, v.tx, key)
	if err != nil {
		return nil, classify(err)
	}
	return found(value)
}

func (v view) Scan(start, end []byte, fn func(key, value []byte) error) error {
	return scan(v.ctx, v.tx, start, end, fn)
}

func (view) Commit(*store.Batch) error { return errReadOnly }
func (view) Purge(_, _ []byte) error   { return errReadOnly }
func (view) Close() error              { return nil }
