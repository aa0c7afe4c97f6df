package tile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

const (
	// MaxEntry is the length of the largest entry that a bundle can hold.
	MaxEntry = math.MaxUint16
	// MaxBundle is the length of the largest bundle.
	MaxBundle = Width * (prefixSize + MaxEntry)

	prefixSize = 2
)

// ErrMalformed reports a tile or bundle that was read but has the wrong shape.
var ErrMalformed = errors.New("malformed tile")

// AppendEntry appends entry to a bundle. It panics if entry is longer than [MaxEntry].
func AppendEntry(bundle, entry []byte) []byte {
	if len(entry) > MaxEntry {
		panic("tile: entry is too long for a bundle")
	}
	return append(binary.BigEndian.AppendUint16(bundle, uint16(len(entry))), entry...)
}

// ParseBundle returns the entries of a bundle, as slices of it.
func ParseBundle(bundle []byte) ([][]byte, error) {
	entries := make([][]byte, 0, min(Width, len(bundle)/prefixSize))
	for len(bundle) > 0 {
		if len(entries) == Width {
			return nil, fmt.Errorf("%w: more than %d entries", ErrMalformed, Width)
		}
		entry, rest, whole := CutEntry(bundle)
		if !whole {
			return nil, fmt.Errorf("%w: entry %d of the bundle is cut short", ErrMalformed, len(entries))
		}
		entries, bundle = append(entries, entry), rest
	}
	return entries, nil
}

// CutEntry slices a bundle after its first entry, and reports whether that is whole.
func CutEntry(bundle []byte) (entry, rest []byte, whole bool) {
	if len(bundle) < prefixSize {
		return nil, nil, false
	}
	end := prefixSize + int(binary.BigEndian.Uint16(bundle))
	if len(bundle) < end {
		return nil, nil, false
	}
	return bundle[prefixSize:end:end], bundle[end:], true
}
