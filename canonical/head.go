package canonical

import (
	"encoding/binary"
	"math"
)

// CBOR's major types, for [AppendHead].
const (
	Uint byte = iota
	negative
	Bytes
	Text
	Array
	Map
	Tag
	simple
)

// The tags and simple values that JSON needs.
const (
	tagBignum         = 2
	tagNegativeBignum = 3
	tagFraction       = 4

	simpleFalse = 20
	simpleTrue  = 21
	simpleNull  = 22
)

// AppendHead appends the shortest head of the given major type. n is the value
// of a [Uint], the number of a [Tag], and otherwise a length.
func AppendHead(dst []byte, major byte, n uint64) []byte {
	first := major << 5
	switch {
	case n < 24:
		return append(dst, first|byte(n))
	case n <= math.MaxUint8:
		return append(dst, first|24, byte(n))
	case n <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(dst, first|25), uint16(n))
	case n <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(dst, first|26), uint32(n))
	default:
		return binary.BigEndian.AppendUint64(append(dst, first|27), n)
	}
}

// maxHead is the most that [AppendHead] appends.
const maxHead = 9

// AppendText appends s, which must be valid UTF-8, as a text string.
func AppendText(dst []byte, s string) []byte {
	return append(AppendHead(dst, Text, uint64(len(s))), s...)
}

// AppendBytes appends b as a byte string.
func AppendBytes(dst, b []byte) []byte {
	return append(AppendHead(dst, Bytes, uint64(len(b))), b...)
}
