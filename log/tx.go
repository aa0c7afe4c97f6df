package log

import (
	"bytes"
	"fmt"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/log/store"
	"github.com/gatelog/gatelog/log/tile"
)

// A Tx stages entries, and writes to the application's keys. It sees all that
// was staged before it, durable or not. It copies what it is given, and is
// valid only until the function that received it returns.
type Tx struct{ batch *batch }

// Size returns the index that the next entry will get.
func (tx *Tx) Size() uint64 { return tx.batch.size() }

// Append stages an entry of at most [tile.MaxEntry] bytes.
func (tx *Tx) Append(entry []byte) (index uint64, err error) {
	if len(entry) > tile.MaxEntry {
		return 0, fmt.Errorf("entry is %w", &text.TooLargeError{Limit: tile.MaxEntry})
	}
	b := tx.batch
	b.entries = append(b.entries, bytes.Clone(entry))
	b.entryBytes += len(entry)
	return b.size() - 1, nil
}

// Entry returns a copy of an entry. Past the last, the error matches [fs.ErrNotExist].
func (tx *Tx) Entry(index uint64) ([]byte, error) {
	switch b := tx.batch; {
	case index >= b.size():
		return nil, errNoIndex(index, b.size())
	case index >= b.base.Size:
		return bytes.Clone(b.entries[index-b.base.Size]), nil
	default:
		return b.log.noticed(readEntry(b.log.store, index))
	}
}

// Get returns a copy of key's value, or [ErrNotFound].
func (tx *Tx) Get(key []byte) ([]byte, error) {
	b, key := tx.batch, tx.key(key)
	switch op, staged := b.index.find(b.writes.Ops(), key); {
	case !staged:
		return b.log.noticed(b.log.store.Get(key))
	case op.Kind == store.Set:
		return bytes.Clone(op.Value), nil
	default:
		return nil, ErrNotFound
	}
}

// Set gives key a value.
func (tx *Tx) Set(key, value []byte) { tx.batch.writes.Set(tx.key(key), value) }

// Delete removes key, if it is there.
func (tx *Tx) Delete(key []byte) { tx.batch.writes.Delete(tx.key(key)) }

// DeleteRange removes every key with start <= key < end. A nil end means no bound.
func (tx *Tx) DeleteRange(start, end []byte) {
	tx.batch.writes.DeleteRange(tx.key(start), appEnd(end))
}

// key returns the stored form of key, valid until the next call.
func (tx *Tx) key(key []byte) []byte {
	tx.batch.key = appKey(tx.batch.key[:0], key)
	return tx.batch.key
}
