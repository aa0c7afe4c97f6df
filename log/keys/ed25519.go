package keys

// This is the only file that imports curve25519-voi.

import (
	"crypto/rand"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"

	"github.com/oasisprotocol/curve25519-voi/curve"
	"github.com/oasisprotocol/curve25519-voi/curve/scalar"
	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
)

// Private is a private key in memory. It prints as its fingerprint.
type Private struct {
	public Public
	secret func() ed25519.PrivateKey // a closure, which reflection cannot print
}

// Generate returns a key whose seed is read from rand.
func Generate(rand io.Reader) (*Private, error) {
	var seed [32]byte
	if _, err := io.ReadFull(rand, seed[:]); err != nil {
		return nil, fmt.Errorf("generating a key: %w", err)
	}
	return FromSeed(seed), nil
}

// FromSeed returns the key that RFC 8032 derives from seed.
func FromSeed(seed [32]byte) *Private {
	key := ed25519.NewKeyFromSeed(seed[:])
	return &Private{Public(key[32:]), func() ed25519.PrivateKey { return key }}
}

// Seed returns the secret from which [FromSeed] makes the key again.
func (k *Private) Seed() [32]byte { return [32]byte(k.secret()) }

// Public returns the public half of the key.
func (k *Private) Public() Public { return k.public }

// Sign signs msg. It never fails.
func (k *Private) Sign(msg []byte) (Signature, error) {
	return Signature(ed25519.Sign(k.secret(), msg)), nil
}

func (k *Private) String() string { return "private key " + k.public.Fingerprint().String() }

// A Verifier checks signatures under one key. It is safe for concurrent use.
type Verifier struct {
	public Public
	negA   *curve.ExpandedEdwardsPoint
}

// ErrWeakKey reports a public key that no honest signer can have.
var ErrWeakKey = errors.New("weak Ed25519 public key")

// NewVerifier checks a key, and expands it once for all its signatures.
func NewVerifier(public Public) (*Verifier, error) {
	var a curve.EdwardsPoint
	if !decodePoint(&a, public) {
		return nil, fmt.Errorf("%w: not the canonical encoding of a point", ErrWeakKey)
	}
	if a.IsSmallOrder() {
		return nil, fmt.Errorf("%w: it has small order, so anyone can sign with it", ErrWeakKey)
	}
	return &Verifier{public, curve.NewExpandedEdwardsPoint(a.Neg(&a))}, nil
}

// Public returns the key that v checks.
func (v *Verifier) Public() Public { return v.public }

// Verify reports whether sig is a signature of msg.
func (v *Verifier) Verify(msg []byte, sig Signature) bool {
	var (
		r, sum curve.EdwardsPoint
		s, k   scalar.Scalar
	)
	return v.decode(&r, &s, &k, msg, &sig) &&
		sum.ExpandedTripleScalarMulBasepointVartime(&k, v.negA, &s, &r).IsSmallOrder()
}

// VerifyBatch reports whether [Verifier.Verify] would accept every sigs[i] for
// msgs[i], several times faster and wrongly with probability 2⁻¹²⁸. It does not
// say which one failed.
func (v *Verifier) VerifyBatch(msgs [][]byte, sigs []Signature) bool {
	n := len(sigs)
	if len(msgs) != n {
		return false
	}
	// Weigh each equation by a random z, so that errors cannot cancel, and add
	// them up. With one key, only the Rs remain as separate terms:
	//
	//	Σ[z]R = [Σzk](-A) + [Σzs]B
	const weightSize = 16
	random := make([]byte, n*weightSize)
	rand.Read(random)
	type term struct {
		z scalar.Scalar
		r curve.EdwardsPoint
	}
	var (
		terms        = make([]term, n)
		zs           = make([]*scalar.Scalar, n)
		rs           = make([]*curve.EdwardsPoint, n)
		s, k, sz, kz scalar.Scalar
		weight       [32]byte
	)
	for i := range terms {
		zs[i], rs[i] = &terms[i].z, &terms[i].r
		copy(weight[:weightSize], random[i*weightSize:])
		if _, err := zs[i].SetBits(weight[:]); err != nil || !v.decode(rs[i], &s, &k, msgs[i], &sigs[i]) {
			return false
		}
		sz.Add(&sz, s.Mul(&s, zs[i]))
		kz.Add(&kz, k.Mul(&k, zs[i]))
	}
	var rz, sum curve.EdwardsPoint
	rz.MultiscalarMulVartime(zs, rs)
	return sum.ExpandedTripleScalarMulBasepointVartime(&kz, v.negA, &sz, &rz).IsSmallOrder()
}

// decode sets the terms of one signature's equation. Single and batch
// verification share it, and so accept the same encodings.
func (v *Verifier) decode(r *curve.EdwardsPoint, s, k *scalar.Scalar, msg []byte, sig *Signature) bool {
	if !scalar.ScMinimalVartime(sig[32:]) || !decodePoint(r, [32]byte(sig[:32])) {
		return false
	}
	var digest [sha512.Size]byte
	h := sha512.New()
	h.Write(sig[:32])
	h.Write(v.public[:])
	h.Write(msg)
	_, errK := k.SetBytesModOrderWide(h.Sum(digest[:0]))
	_, errS := s.SetBits(sig[32:])
	return errK == nil && errS == nil
}

func decodePoint(p *curve.EdwardsPoint, encoding [32]byte) bool {
	y := curve.CompressedEdwardsY(encoding)
	_, err := p.SetCompressedY(&y)
	return err == nil && y.IsCanonicalVartime()
}
