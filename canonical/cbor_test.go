package canonical_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/gatelog/gatelog/canonical"
)

func unhex(s string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	if err != nil {
		panic(err)
	}
	return b
}

// A hash has the methods that must not affect its encoding.
type hash [2]byte

func (hash) MarshalText() ([]byte, error)   { return []byte("text"), nil }
func (hash) MarshalBinary() ([]byte, error) { return []byte("binary"), nil }
func (*hash) UnmarshalText([]byte) error    { return errors.New("UnmarshalText was called") }
func (*hash) UnmarshalBinary([]byte) error  { return errors.New("UnmarshalBinary was called") }

type pair struct {
	_     struct{} `cbor:",toarray"`
	Role  string
	Count uint8
}

type record struct {
	List  []string        `cbor:"2,keyasint"`
	Hash  hash            `cbor:"1,keyasint"`
	Count uint8           `cbor:"3,keyasint,omitempty"`
	Pair  *pair           `cbor:"4,keyasint,omitempty"`
	Value canonical.Value `cbor:"5,keyasint,omitzero"`
	Raw   cbor.RawMessage `cbor:"6,keyasint,omitzero"`
}

var records = map[string]record{
	"a2 01420102 0280": {Hash: hash{1, 2}, List: []string{}},
	"a6 01420000 02816161 031818 0482616202 05a16161f6 064100": {
		List: []string{"a"}, Count: 24, Pair: &pair{Role: "b", Count: 2}, Value: unhex("a16161f6"), Raw: unhex("4100"),
	},
}

func TestStructs(t *testing.T) {
	for encoding, want := range records {
		data := unhex(encoding)
		if got, err := canonical.Marshal(want); err != nil || !bytes.Equal(got, data) {
			t.Errorf("Marshal = %x, %v; want %s", got, err, encoding)
		}
		got := record{Count: 9} // must not survive
		err := canonical.Unmarshal(data, &got)
		clear(data) // must not be shared
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("Unmarshal(%s) = %+v, %v", encoding, got, err)
		}
	}
	if got, err := canonical.Marshal(record{}); err != nil || !bytes.Equal(got, unhex("a2 01420000 0280")) {
		t.Errorf("nil slice: got %x, %v", got, err)
	}
	if _, err := canonical.Marshal(record{Value: unhex("1801")}); !errors.Is(err, canonical.ErrNotCanonical) {
		t.Errorf("invalid Value: got %v", err)
	}
}

func checkClass(t *testing.T, name string, err, want error) {
	t.Helper()
	for _, class := range []error{canonical.ErrMalformed, canonical.ErrNotCanonical} {
		if errors.Is(err, class) != errors.Is(want, class) {
			t.Errorf("%s: got %v, want %v", name, err, want)
			return
		}
	}
}

var refusedByAll = map[string]error{
	"a2616201616102": canonical.ErrNotCanonical, // unsorted keys
	"a2616101616102": canonical.ErrNotCanonical, // duplicate keys
	"1801":           canonical.ErrNotCanonical,
	"1900ff":         canonical.ErrNotCanonical,
	"780161":         canonical.ErrNotCanonical,
	"811801":         canonical.ErrNotCanonical,
	"9fff":           canonical.ErrNotCanonical,
	"7f6161ff":       canonical.ErrNotCanonical,

	"":                   canonical.ErrMalformed,
	"0100":               canonical.ErrMalformed, // trailing bytes
	"8201":               canonical.ErrMalformed,
	"1c":                 canonical.ErrMalformed,
	"ff":                 canonical.ErrMalformed,
	"61ff":               canonical.ErrMalformed, // not UTF-8
	"f93c00":             canonical.ErrMalformed, // a float
	"f7":                 canonical.ErrMalformed, // undefined
	"9bffffffffffffffff": canonical.ErrMalformed,
	"7bffffffffffffffff": canonical.ErrMalformed,

	strings.Repeat("81", 200) + "00": canonical.ErrMalformed,
}

func TestRefusedEncodings(t *testing.T) {
	for encoding, want := range refusedByAll {
		data := unhex(encoding)
		checkClass(t, encoding+" as any", canonical.Unmarshal(data, new(any)), want)
		checkClass(t, encoding+" as a struct", canonical.Unmarshal(data, new(record)), want)
		checkClass(t, encoding+" as a Value", canonical.Unmarshal(data, new(canonical.Value)), want)
		_, err := canonical.Value(data).AppendJSON(nil)
		checkClass(t, encoding+" to JSON", err, want)
	}
}

func TestRefusedStructs(t *testing.T) {
	for _, tc := range []struct {
		name, encoding string
		want           error
	}{
		{"unsorted fields", "a2 0280 01420102", canonical.ErrNotCanonical},
		{"repeated field", "a3 01420102 0280 0280", canonical.ErrNotCanonical},
		{"long head in a raw field", "a3 01420102 0280 061801", canonical.ErrNotCanonical},
		{"1.0 in a Value", "a3 01420102 0280 05c482200a", canonical.ErrNotCanonical},
		{"unknown field", "a3 01420102 0280 0700", canonical.ErrMalformed},
		{"missing field", "a1 01420102", canonical.ErrMalformed},
		{"zero not left out", "a3 01420102 0280 0300", canonical.ErrMalformed},
		{"null for a list", "a2 01420102 02f6", canonical.ErrMalformed},
		{"short hash", "a2 014101 0280", canonical.ErrMalformed},
		{"long hash", "a2 0143010203 0280", canonical.ErrMalformed},
		{"hash as an array", "a2 01820102 0280", canonical.ErrMalformed},
		{"self-described", "d9d9f7 a2 01420102 0280", canonical.ErrMalformed},
		{"31337 in a byte", "a3 01420102 0280 03197a69", canonical.ErrMalformed},
	} {
		var got record
		err := canonical.Unmarshal(unhex(tc.encoding), &got)
		checkClass(t, tc.name, err, tc.want)
		if !reflect.ValueOf(got).IsZero() {
			t.Errorf("%s: left %+v behind", tc.name, got)
		}
		if err != nil && strings.Contains(err.Error(), "31337") {
			t.Errorf("%s: error repeats the input: %v", tc.name, err)
		}
	}
	checkClass(t, "not a pointer", canonical.Unmarshal([]byte{0}, 0), canonical.ErrMalformed)
}

func TestAppendAgreesWithMarshal(t *testing.T) {
	check := func(got []byte, v any) {
		t.Helper()
		if want, err := canonical.Marshal(v); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%v: got %x, want %x, %v", v, got, want, err)
		}
	}
	for _, n := range []uint64{0, 23, 24, 255, 256, 65535, 65536, 1<<32 - 1, 1 << 32, math.MaxUint64} {
		check(canonical.AppendHead(nil, canonical.Uint, n), n)
	}
	got := canonical.AppendHead(nil, canonical.Tag, 18)
	got = canonical.AppendHead(got, canonical.Array, 3)
	got = canonical.AppendBytes(canonical.AppendText(got, "ü"), make([]byte, 32))
	got = canonical.AppendHead(got, canonical.Map, 0)
	check(got, cbor.Tag{Number: 18, Content: []any{"ü", [32]byte{}, struct{}{}}})
}

func FuzzUnmarshal(f *testing.F) {
	for encoding := range records {
		f.Add(unhex(encoding))
	}
	for encoding := range refusedByAll {
		f.Add(unhex(encoding))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var r record
		if err := canonical.Unmarshal(data, &r); err != nil {
			if errors.Is(err, canonical.ErrMalformed) == errors.Is(err, canonical.ErrNotCanonical) {
				t.Fatalf("error is not of exactly one class: %v", err)
			}
		} else if again, err := canonical.Marshal(r); err != nil || !bytes.Equal(again, data) {
			t.Fatalf("accepted %x, which encodes as %x, %v", data, again, err)
		}
	})
}

func BenchmarkUnmarshal(b *testing.B) {
	data := unhex("a4 01420000 02816161 031818 0482616202")
	b.ReportAllocs()
	for b.Loop() {
		if err := canonical.Unmarshal(data, new(record)); err != nil {
			b.Fatal(err)
		}
	}
}
