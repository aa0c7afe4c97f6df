package keys

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"math/big"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func point(s string) [32]byte { return [32]byte(must(hex.DecodeString(s))) }

var (
	smallOrder = [][32]byte{
		point("0100000000000000000000000000000000000000000000000000000000000000"),
		point("ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f"),
		point("0000000000000000000000000000000000000000000000000000000000000000"),
		point("0000000000000000000000000000000000000000000000000000000000000080"),
		point("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05"),
		point("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc85"),
		point("c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a"),
		point("c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac03fa"),
	}
	// Other spellings of points of small order: y is not reduced, or x is -0.
	nonCanonical = [][32]byte{
		point("0100000000000000000000000000000000000000000000000000000000000080"),
		point("ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"),
		point("edffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f"),
		point("edffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"),
		point("eeffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f"),
		point("eeffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"),
	}
	order, _ = new(big.Int).SetString("1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed", 16)
	prime    = new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), 255), big.NewInt(19))
)

func fromLE(b []byte) *big.Int {
	b = slices.Clone(b)
	slices.Reverse(b)
	return new(big.Int).SetBytes(b)
}

func toLE(n *big.Int) (b [32]byte) {
	slices.Reverse(n.FillBytes(b[:]))
	return b
}

func secretScalar(k *Private) *big.Int {
	seed := k.Seed()
	h := sha512.Sum512(seed[:])
	h[0], h[31] = h[0]&248, h[31]&127|64
	return fromLE(h[:32])
}

// addOrder2 adds the point (0, -1), which turns (x, y) into (-x, -y).
func addOrder2(p [32]byte) [32]byte {
	sign := p[31] & 0x80
	p[31] &^= 0x80
	p = toLE(new(big.Int).Sub(prime, fromLE(p[:])))
	p[31] |= sign ^ 0x80
	return p
}

// craft signs with any encodings of A and R, given their discrete logarithms.
func craft(public, nonce [32]byte, a, r *big.Int, msg []byte) Signature {
	h := sha512.Sum512(slices.Concat(nonce[:], public[:], msg))
	s := fromLE(h[:])
	encoded := toLE(s.Mod(s.Add(s.Mul(s, a), r), order))
	return Signature(slices.Concat(nonce[:], encoded[:]))
}

func addToS(sig Signature, n *big.Int) Signature {
	s := toLE(new(big.Int).Add(fromLE(sig[32:]), n))
	return Signature(slices.Concat(sig[:32], s[:]))
}

func batch(k *Private, n, size int) (msgs [][]byte, sigs []Signature) {
	for i := range n {
		msgs = append(msgs, fmt.Appendf(nil, "%*d", size, i))
		sigs = append(sigs, must(k.Sign(msgs[i])))
	}
	return msgs, sigs
}

func TestAgreesWithStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.SliceOfN(rapid.Byte(), 32, 32).Draw(t, "seed")
		msg := rapid.SliceOf(rapid.Byte()).Draw(t, "msg")
		k, std := must(Generate(bytes.NewReader(seed))), ed25519.NewKeyFromSeed(seed)
		sig, v := must(k.Sign(msg)), must(NewVerifier(k.Public()))
		if k.Public() != Public(std[32:]) || k.Seed() != [32]byte(seed) || sig != Signature(ed25519.Sign(std, msg)) {
			t.Fatal("the key or the signature differs")
		}
		if !v.Verify(msg, sig) || !v.VerifyBatch([][]byte{msg}, []Signature{sig}) {
			t.Fatal("a good signature is refused")
		}
		bit := rapid.IntRange(0, 511).Draw(t, "bit")
		sig[bit/8] ^= 1 << (bit % 8)
		if v.Verify(msg, sig) || v.VerifyBatch([][]byte{msg}, []Signature{sig}) {
			t.Fatal("a flipped bit is accepted")
		}
	})
}

func TestOneRuleForSingleAndBatch(t *testing.T) {
	k, nonce, msg := FromSeed([32]byte{1}), FromSeed([32]byte{2}), []byte("edge")
	a, r, v := secretScalar(k), secretScalar(nonce), must(NewVerifier(k.Public()))
	cases := map[Signature]bool{
		craft(k.Public(), nonce.Public(), a, r, msg):            true,
		craft(k.Public(), addOrder2(nonce.Public()), a, r, msg): true,  // only with the cofactor
		craft(k.Public(), [32]byte{2}, a, r, msg):               false, // not a point
		addToS(must(k.Sign(msg)), order):                        false,
		{}:                                                      false,
	}
	for _, p := range smallOrder {
		cases[craft(k.Public(), p, a, new(big.Int), msg)] = true
	}
	for _, p := range nonCanonical {
		cases[craft(k.Public(), p, a, new(big.Int), msg)] = false
	}
	for _, n := range []int{1, 7, 256} { // the library changes algorithm at 190
		msgs, sigs := batch(k, n, 1)
		for sig, want := range cases {
			msgs[n/2], sigs[n/2] = msg, sig
			if single, all := v.Verify(msg, sig), v.VerifyBatch(msgs, sigs); single != want || all != want {
				t.Errorf("%x: alone %v, among %d %v, want %v", sig, single, n, all, want)
			}
		}
	}

	mixed := addOrder2(k.Public())
	v = must(NewVerifier(mixed))
	for i := range 16 {
		msg := []byte{byte(i)}
		sig := craft(mixed, nonce.Public(), a, r, msg)
		if !v.Verify(msg, sig) || !v.VerifyBatch([][]byte{msg}, []Signature{sig}) {
			t.Errorf("a key of mixed order is refused for message %d", i)
		}
	}
}

func TestBatch(t *testing.T) {
	k := FromSeed([32]byte{1})
	v := must(NewVerifier(k.Public()))
	msgs, sigs := batch(k, 4, 1)
	if !v.VerifyBatch(nil, nil) || v.VerifyBatch(msgs, sigs[:3]) || v.VerifyBatch(msgs[:3], sigs) {
		t.Error("want an empty batch to pass, and unequal lengths to fail")
	}
	sigs[0], sigs[1] = addToS(sigs[0], big.NewInt(1)), addToS(sigs[1], big.NewInt(-1))
	if v.VerifyBatch(msgs, sigs) {
		t.Error("two errors cancelled each other")
	}
}

func TestWeakKeys(t *testing.T) {
	unreduced := point("f0ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f") // y = 3, of large order
	must(NewVerifier(Public{3}))
	for _, p := range slices.Concat(smallOrder, nonCanonical, [][32]byte{{2}, unreduced}) {
		_, errNew := NewVerifier(p)
		_, errSSH := ParsePublic(Public(p).String())
		_, errVKey := ParseVKey(RawVKey{"a", TypeEd25519, p[:]}.String())
		if !errors.Is(errNew, ErrWeakKey) || !errors.Is(errSSH, ErrWeakKey) || !errors.Is(errVKey, ErrWeakKey) {
			t.Errorf("%x: %v; %v; %v", p, errNew, errSSH, errVKey)
		}
	}
}

func TestPrivateKeyNeverPrints(t *testing.T) {
	k := FromSeed([32]byte(bytes.Repeat([]byte{'Z'}, 32)))
	var out bytes.Buffer
	for _, v := range []any{k, *k, struct{ hidden *Private }{k}} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%x", "%d"} {
			fmt.Fprintf(&out, verb, v)
		}
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "key", v)
	}
	for _, secret := range []string{"ZZZZ", "5a5a5a5a", "0x5a, 0x5a, 0x5a", "90 90 90", "WlpaWlpa"} {
		if strings.Contains(out.String(), secret) {
			t.Errorf("the seed shows as %q", secret)
		}
	}
}

func BenchmarkEd25519(b *testing.B) {
	k := must(Generate(rand.Reader))
	v, public := must(NewVerifier(k.Public())), k.Public()
	msgs, sigs := batch(k, 256, 300)
	run := func(name string, signatures int, fn func() bool) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if !fn() {
					b.Fatal("failed")
				}
			}
			b.ReportMetric(b.Elapsed().Seconds()*1e6/float64(b.N*signatures), "µs/signature")
		})
	}
	run("sign", 1, func() bool { return must(k.Sign(msgs[0])) == sigs[0] })
	run("verify", 1, func() bool { return v.Verify(msgs[0], sigs[0]) })
	run("batch", len(sigs), func() bool { return v.VerifyBatch(msgs, sigs) })
	run("standard-verify", 1, func() bool { return ed25519.Verify(public[:], msgs[0], sigs[0][:]) })
}
