package canonical_test

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"flag"
	"fmt"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gatelog/gatelog/canonical"
)

// TestMain makes runs repeatable. Pass -rapid.seed=0 to explore.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "8949", "rapid.checks": "2000"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func checkRoundTrip(t rapid.TB, v canonical.Value) []byte {
	t.Helper()
	printed, err := v.AppendJSON(nil)
	if err != nil {
		t.Fatalf("AppendJSON(%.40x): %v", v, err)
	}
	if again, err := canonical.FromJSON(printed); err != nil || !bytes.Equal(again, v) {
		t.Fatalf("%.40x prints as %.80s, which reads as %.40x, %v", v, printed, again, err)
	}
	return printed
}

func TestNumbersAreEqualExactlyWhenTheirValuesAre(t *testing.T) {
	// Few digits make equal pairs common; many reach the bignums.
	for _, pattern := range []string{
		`-?(0|10{0,2})(\.[01]{1,2})?([eE][+-]?0?[0-2])?`,
		`-?(0|[1-9][0-9]{0,25})(\.[0-9]{1,25})?([eE][+-]?[0-8]?[0-9]{1,2})?`,
		`-?1844674407370955161[4-7]0?(e-1)?`,
	} {
		rapid.Check(t, func(t *rapid.T) {
			draw := func() (canonical.Value, *big.Rat) {
				literal := rapid.StringMatching(pattern).Draw(t, "number")
				v, err := canonical.FromJSON([]byte(literal))
				if err != nil {
					t.Fatal(err)
				}
				want, _ := new(big.Rat).SetString(literal)
				if got, _ := new(big.Rat).SetString(string(checkRoundTrip(t, v))); got.Cmp(want) != 0 {
					t.Fatalf("%s became %s", want, got)
				}
				return v, want
			}
			a, x := draw()
			b, y := draw()
			if bytes.Equal(a, b) != (x.Cmp(y) == 0) {
				t.Fatalf("%s is %x and %s is %x", x, a, y, b)
			}
		})
	}
}

// document draws Go values that both JSON and CBOR libraries encode exactly.
func document(depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.Uint64().AsAny(), rapid.String().AsAny(),
	}
	if depth > 0 {
		inner := document(depth - 1)
		choices = append(choices, rapid.SliceOf(inner).AsAny(), rapid.MapOf(rapid.String(), inner).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestFromJSONAgreesWithTheCBORLibrary(t *testing.T) {
	documents := rapid.MapOf(rapid.String(), document(2))
	rapid.Check(t, func(t *rapid.T) {
		doc := documents.Draw(t, "document")
		data, err := json.Marshal(doc) // members in random order
		if err != nil {
			t.Fatal(err)
		}
		got, err := canonical.FromJSON(data)
		if want, _ := canonical.Marshal(doc); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%s gives %x, %v; want %x", data, got, err, want)
		}
		checkRoundTrip(t, got)
	})
}

func FuzzFromJSON(f *testing.F) {
	for _, tc := range vectors {
		f.Add([]byte(tc.json))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := canonical.FromJSON(data)
		if strings.Contains(fmt.Sprint(err), "limit") {
			return
		}
		if valid := jsontext.Value(data).IsValid(); valid != (err == nil) {
			t.Fatalf("valid is %v, but the error is %v", valid, err)
		}
		if err == nil {
			checkRoundTrip(t, v)
		}
	})
}

// Any bytes that print as JSON are the one encoding of that JSON, and Strings misses none of its text.
func FuzzAppendJSON(f *testing.F) {
	for _, tc := range vectors {
		f.Add(unhex(tc.cbor))
	}
	for encoding := range notValues {
		f.Add(unhex(encoding))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var visited, want []string
		walkErr := canonical.Value(data).Strings("", func(_, s string) bool {
			visited = append(visited, s)
			return true
		})
		if _, err := canonical.Value(data).AppendJSON(nil); err != nil {
			return
		}
		dec := jsontext.NewDecoder(bytes.NewReader(checkRoundTrip(t, data)))
		for token, err := dec.ReadToken(); err == nil; token, err = dec.ReadToken() {
			if token.Kind() == '"' {
				want = append(want, token.String())
			}
		}
		if walkErr != nil || !slices.Equal(visited, want) {
			t.Errorf("the strings are %q, %v; want %q", visited, walkErr, want)
		}
	})
}
