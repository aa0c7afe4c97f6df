package store

import "bytes"

// A Kind says what an [Op] does.
type Kind uint8

// The kinds of [Op].
const (
	Set Kind = iota
	Delete
	DeleteRange
)

// An Op is one write in a [Batch].
type Op struct {
	Kind  Kind
	Key   []byte
	Value []byte // for DeleteRange, the end of the range
}

// Covers reports whether op writes or deletes key.
func (op Op) Covers(key []byte) bool {
	if op.Kind == DeleteRange {
		return bytes.Compare(op.Key, key) <= 0 && bytes.Compare(key, op.Value) < 0
	}
	return bytes.Equal(op.Key, key)
}

// A Batch is a list of writes to commit together. It copies what it is given.
// The zero value is an empty batch. It is not safe for concurrent use.
type Batch struct {
	ops []Op
	buf []byte // every op's bytes, so that a reused batch allocates nothing
}

// Set gives key a value.
func (b *Batch) Set(key, value []byte) { b.add(Set, key, value) }

// Delete removes key, if it is there.
func (b *Batch) Delete(key []byte) { b.add(Delete, key, nil) }

// DeleteRange removes every key with start <= key < end. Unlike a scan it has
// no open end: if end is not above start, it does nothing.
func (b *Batch) DeleteRange(start, end []byte) {
	if bytes.Compare(start, end) < 0 {
		b.add(DeleteRange, start, end)
	}
}

func (b *Batch) add(kind Kind, key, value []byte) {
	start := len(b.buf)
	b.buf = append(append(b.buf, key...), value...)
	mid, end := start+len(key), len(b.buf)
	b.ops = append(b.ops, Op{kind, b.buf[start:mid:mid], b.buf[mid:end:end]})
}

// Ops returns the writes in order. They are valid until [Batch.Truncate] drops them.
func (b *Batch) Ops() []Op { return b.ops }

// Len returns the number of writes.
func (b *Batch) Len() int { return len(b.ops) }

// Size returns the total length of the keys and values.
func (b *Batch) Size() int { return len(b.buf) }

// Truncate drops all but the first n writes, and keeps their memory for reuse.
func (b *Batch) Truncate(n int) {
	size := len(b.buf)
	for _, op := range b.ops[n:] {
		size -= len(op.Key) + len(op.Value)
	}
	clear(b.ops[n:])
	b.ops, b.buf = b.ops[:n], b.buf[:size]
}
