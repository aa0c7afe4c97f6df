package cosig

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"testing"
	"time"

	formats "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"

	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/tile"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var (
	seed    = [32]byte{1}
	body    = tile.Checkpoint{Origin: "example.com/log", Size: 7, Root: tile.Hash{1}}.Body()
	signers = []*Signer{must(NewEd25519("w", keys.FromSeed(seed))), must(NewMLDSA44("w", seed))}
)

func TestAgreesWithReference(t *testing.T) {
	for _, s := range signers {
		at := time.Unix(1679315147, 0)
		line := must(s.Cosign(body, at))
		theirs := must(formats.NewVerifierForCosignatureV1(s.Key().String()))
		n := must(note.Open(slices.Concat(body, []byte("\n"), line), note.VerifierList(theirs)))
		if got := must(formats.CoSigV1Timestamp(n.Sigs[0])); !got.Equal(at) {
			t.Errorf("time %v", got)
		}
		if !bytes.Equal(line, must(s.Cosign(body, at))) {
			t.Error("signing is not deterministic")
		}

		skey := "PRIVATE+KEY+w+00000000+" + base64.StdEncoding.EncodeToString(append([]byte{s.Key().Type()}, seed[:]...))
		sig := must(must(formats.NewSignerForCosignatureV1(skey)).Sign(body))
		key := must(ParseKey(s.Key().String()))
		if !key.Verify(body, sig) {
			t.Error("their cosignature is refused")
		}
		for i := range body {
			if edited := slices.Concat(body[:i], []byte{body[i] ^ 1}, body[i+1:]); key.Verify(edited, sig) {
				t.Errorf("it also verifies %q", edited)
			}
		}
		if sig[7]++; key.Verify(body, sig) || key.Verify(body, sig[:7]) || key.Verify(body, sig[:20]) {
			t.Error("it verifies with another time, or cut short")
		}
	}
}

func TestRefusesWhatCannotBeSigned(t *testing.T) {
	for _, s := range signers {
		for _, unix := range []int64{-1, 0, maxTimestamp + 1} {
			if _, err := s.Cosign(body, time.Unix(unix, 0)); err == nil {
				t.Errorf("signed at time %d", unix)
			}
		}
	}
	if _, err := signers[1].Cosign(append([]byte(strings.Repeat("a", 255)), body...), time.Now()); err == nil {
		t.Error("signed an origin whose length does not fit in a byte")
	}
}
