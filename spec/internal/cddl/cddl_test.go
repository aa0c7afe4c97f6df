package cddl_test

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/gatelog/gatelog/spec/internal/cddl"
)

func TestMatch(t *testing.T) {
	// Each case is a type, then CBOR in hex that it matches, then CBOR that it does not.
	for _, c := range [][3]string{
		{`1..16`, "01 10", "00 11 20 6131"},
		{`-7 / "a"`, "26 6161", "07 4161"},
		{`uint .gt 0`, "01 1bffffffffffffffff", "00 20"},
		{`bytes .size (1..2)`, "4100 420000", "40 43000000 6161"},
		{`text .regexp "a|b*"`, "6161 60", "626162 62610a"},
		{`#6.18([bytes .cbor uint])`, "d2814101", "814101 d1814101 d2814120 d281420101"},
		{`[1*2 uint, ? text]`, "8101 8301016161", "80 83010101 816161"},
		{`[+ uint, label: true]`, "8201f5", "81f5 8201f4"},
		{`{1: uint, ? 2: true}`, "a10100 a2010002f5", "a0 a2010002f4 a201000300"},
		{`{(1: uint // 2: uint), 3: null}`, "a2010003f6 a2020003f6", "a103f6 a30100020003f6"},
		{`{* text => uint}`, "a0 a2616100616200", "a10000 a1616120"},
	} {
		schema, err := cddl.Parse("t = " + c[0])
		if err != nil {
			t.Fatal(c[0], err)
		}
		for i, want := range []bool{true, false} {
			for encoded := range strings.FieldsSeq(c[1+i]) {
				var v any
				data, _ := hex.DecodeString(encoded)
				if err := cbor.Unmarshal(data, &v); err != nil || schema.Match("t", v) != want {
					t.Errorf("%s on %s: want %t; %v", c[0], encoded, want, err)
				}
			}
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, source := range []string{"a = b", "a = 1 a = 2", "time = 1", "a = [1", "a = uint .lt 3", "a<T> = T", "a = {? (1: 1)}"} {
		if _, err := cddl.Parse(source); err == nil {
			t.Errorf("%q parses", source)
		}
	}
}

// FuzzParse holds that a schema is read, or refused with a line, and that a rule cannot be defined twice.
func FuzzParse(f *testing.F) {
	f.Add("t = #6.18([bytes .cbor u, 1*2 1..16]) ; a comment\nu = {(1: uint .gt 0 // ? a: -7 / \"a\"), * text .size (1..2) => null}")
	f.Add(`t = text .regexp "("`)
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := cddl.Parse(source); err != nil && !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("the error is %q", err)
		}
		if _, err := cddl.Parse("t = uint\n" + source + "\nt = uint"); err == nil {
			t.Error("a second definition passed")
		}
	})
}
