package log

import (
	"encoding/binary"
	"errors"
	"fmt"

	"golang.org/x/mod/sumdb/note"

	"github.com/gatelog/gatelog/log/store"
	"github.com/gatelog/gatelog/log/tile"
)

// The layout of a log in its store. Numbers are big-endian.
//
//	a key          the application's value
//	e index        the entry
//	h level index  the tile's hashes
//	m edge offset  leaf hashes of the unfinished tile, from that offset in it
//	m head         size, root
//	m identity     format version, key hash, origin
//
// A tile of level 0 is stored once, when it is full: until then its entries
// stand for it. Higher tiles change 256 times less often, and are rewritten.
// The edge keys are a spare copy, one for each commit, read only after damage.
const (
	formatVersion = 1

	appPrefix   = 'a'
	entryPrefix = 'e'
	tilePrefix  = 'h'
)

var (
	headKey     = []byte("mhead")
	identityKey = []byte("midentity")
)

func appKey(dst, key []byte) []byte { return append(append(dst, appPrefix), key...) }

// appEnd is appKey for the end of a range, where nil means no bound.
func appEnd(end []byte) []byte {
	if end == nil {
		return []byte{appPrefix + 1}
	}
	return appKey(nil, end)
}

func entryKey(dst []byte, index uint64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, entryPrefix), index)
}

func tileKey(level int, index uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{tilePrefix, byte(level)}, index)
}

func edgeKey(offset int) []byte { return append([]byte("medge"), byte(offset)) }

// readSpareLeaves returns the hashes of the unfinished tile of level 0.
func readSpareLeaves(s store.Store, size uint64) (leaves []byte, err error) {
	width := partialTile(0, size).Width
	for n := 0; n < width; n = len(leaves) / tile.HashSize {
		more, err := s.Get(edgeKey(n))
		if err != nil {
			return nil, err
		}
		if len(more) == 0 || len(more) > (width-n)*tile.HashSize || len(more)%tile.HashSize != 0 {
			return nil, fmt.Errorf("%w: the spare hashes have the wrong length", ErrCorrupt)
		}
		leaves = append(leaves, more...)
	}
	return leaves, nil
}

func encodeHead(c tile.Checkpoint) []byte {
	return append(binary.BigEndian.AppendUint64(nil, c.Size), c.Root[:]...)
}

func readHead(s store.Store, origin string) (tile.Checkpoint, error) {
	b, err := s.Get(headKey)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return tile.Checkpoint{}, err
	}
	if len(b) != 8+tile.HashSize {
		return tile.Checkpoint{}, fmt.Errorf("%w: its size and root are missing", ErrCorrupt)
	}
	return tile.Checkpoint{Origin: origin, Size: binary.BigEndian.Uint64(b), Root: tile.Hash(b[8:])}, nil
}

func encodeIdentity(signer note.Signer) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{formatVersion}, signer.KeyHash()), signer.Name()...)
}

func checkIdentity(s store.Store, signer note.Signer) error {
	b, err := s.Get(identityKey)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return ErrNoLog
	case err != nil:
		return err
	case len(b) > 0 && b[0] > formatVersion:
		return fmt.Errorf("the log is in format %d and this release reads format %d: use a newer release", b[0], formatVersion)
	case len(b) <= 5 || b[0] != formatVersion:
		return fmt.Errorf("%w: its identity is unreadable", ErrCorrupt)
	}
	if hash, origin := binary.BigEndian.Uint32(b[1:]), string(b[5:]); hash != signer.KeyHash() || origin != signer.Name() {
		return fmt.Errorf("%w: %s+%08x, not %s+%08x", ErrWrongKey, origin, hash, signer.Name(), signer.KeyHash())
	}
	return nil
}

// readEntry returns an entry that the tree is known to have.
func readEntry(s store.Store, index uint64) ([]byte, error) {
	entry, err := s.Get(entryKey(nil, index))
	if errors.Is(err, store.ErrNotFound) {
		return nil, errLost(index)
	}
	return entry, locate(index, err)
}

// scanEntries visits entries that the tree is known to have, and skips none.
func scanEntries(s store.Store, from, to uint64, fn func(index uint64, entry []byte) error) error {
	next := from
	var fnErr error
	err := s.Scan(entryKey(nil, from), entryKey(nil, to), func(key, entry []byte) error {
		if len(key) != 1+8 || binary.BigEndian.Uint64(key[1:]) != next || len(entry) > tile.MaxEntry {
			return errLost(next)
		}
		next++
		fnErr = fn(next-1, entry)
		return fnErr
	})
	switch {
	case fnErr != nil || next >= to: // damage past the last entry is another's
		return fnErr
	case err == nil:
		return errLost(next)
	}
	return locate(next, err)
}

func errLost(index uint64) error { return corruptAt(index, "entry %d is missing", index) }

// readTile returns a stored tile whose width is known.
func readTile(s store.Store, t tile.Tile) ([]byte, error) {
	hashes, err := s.Get(tileKey(t.Level, t.Index))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, locate(firstUnder(t), err)
	}
	if len(hashes) != t.Width*tile.HashSize {
		return nil, corruptAt(firstUnder(t), "%s is missing or has the wrong length", t.Path())
	}
	return hashes, nil
}
