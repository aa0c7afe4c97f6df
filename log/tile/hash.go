// Package tile holds the public formats of a transparency log, and a client
// that reads one: RFC 6962 hashes and proofs, and the C2SP specifications
// tlog-checkpoint, tlog-proof and tlog-tiles.
//
// To check a proof file, call [ParseProof], verify the signatures on its
// checkpoint, then call [VerifyInclusion]. To read a log, start with [HTTP] or
// [FS]. Nothing here verifies a signature, and every parser accepts only one
// spelling of each value.
package tile

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
)

// HashSize is the length of a [Hash] in bytes.
const HashSize = sha256.Size

// A Hash is the hash of a leaf or of a subtree.
type Hash [HashSize]byte

// EmptyRoot is the root of a tree with no leaves.
var EmptyRoot = Hash(sha256.Sum256(nil))

// LeafHash returns the hash under which entry is in a tree.
func LeafHash(entry []byte) (h Hash) {
	d := sha256.New()
	d.Write([]byte{0})
	d.Write(entry)
	d.Sum(h[:0])
	return h
}

// NodeHash returns the hash of the subtree with the given children.
func NodeHash(left, right Hash) Hash {
	buf := [1 + 2*HashSize]byte{1}
	copy(buf[1:], left[:])
	copy(buf[1+HashSize:], right[:])
	return sha256.Sum256(buf[:])
}

// String returns h in lower-case hex.
func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText returns h in lower-case hex.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText accepts only what [Hash.MarshalText] returns.
func (h *Hash) UnmarshalText(text []byte) error {
	b, err := hex.AppendDecode(nil, text)
	if err != nil || len(b) != HashSize || Hash(b).String() != string(text) {
		return errors.New("a hash must be 64 lower-case hex digits")
	}
	*h = Hash(b)
	return nil
}
