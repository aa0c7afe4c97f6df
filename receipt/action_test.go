package receipt_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/gatelog/gatelog/canonical"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/vectors/seed"
)

func values(object string) (vs receipt.Values) {
	if err := canonical.DecodeJSON([]byte(object), &vs); err != nil {
		panic(err)
	}
	return vs
}

// salted returns an action with the same salts as any other of as many fields.
func salted(tool, target string, args, bindings receipt.Values) *receipt.Action {
	a := must(receipt.NewAction(tool, target, args, bindings))
	if err := a.DrawSalts(rand.NewChaCha8([32]byte{}), !receipt.IsName(tool)); err != nil {
		panic(err)
	}
	return a
}

func withhold(f *receipt.Field) {
	*f = receipt.Field{Kind: f.Kind, Name: f.Name, Withheld: new(f.Digest())}
}

func TestEveryPartChangesTheHash(t *testing.T) {
	seen := map[receipt.Hash]int{}
	for i, edit := range []func(*receipt.Action){
		func(*receipt.Action) {},
		func(a *receipt.Action) { a.Tool = "u" },
		func(a *receipt.Action) { a.Fields[0].Value = canonical.String("y") },
		func(a *receipt.Action) { a.Fields[0].Salt[15]++ },
		func(a *receipt.Action) { a.Fields[1].Value = canonical.String("1") },
		func(a *receipt.Action) { a.Fields[1].Salt[0]++ },
		func(a *receipt.Action) { a.Fields[1].Name = "m" },
		func(a *receipt.Action) { a.Fields[1].Kind = receipt.Binding },
		func(a *receipt.Action) { a.Fields = a.Fields[:1] },
		// A withheld field cannot be passed off as another.
		func(a *receipt.Action) { withhold(&a.Fields[1]); a.Fields[1].Name = "comment" },
	} {
		a := salted("t", "x", values(`{"n":1}`), nil)
		edit(a)
		if j, ok := seen[a.Hash()]; ok {
			t.Errorf("edits %d and %d give one hash", j, i)
		}
		seen[a.Hash()] = i
	}
}

func TestDrawSalts(t *testing.T) {
	a := salted("a b", "", values(`{"a":0,"b":0}`), values(`{"a":0}`))
	seen := map[receipt.Salt]bool{*a.ToolSalt: true}
	for _, f := range a.Fields {
		seen[f.Salt] = true
	}
	if len(seen) != 5 {
		t.Errorf("%d salts for 5 parts", len(seen))
	}
	if a.DrawSalts(io.LimitReader(rand.NewChaCha8([32]byte{}), 79), true) == nil {
		t.Error("too little randomness was accepted")
	}
}

func TestMatchesChecksTheLoggedTool(t *testing.T) {
	a := salted("a b", "", nil, nil)
	for tool, want := range map[string]bool{a.LoggedTool(): true, "read": false, receipt.Conceal("a b", receipt.Salt{}): false} {
		if a.Matches(&receipt.Decision{Tool: tool, Action: a.Hash()}) != want {
			t.Errorf("matches a decision on %s: %v", tool, !want)
		}
	}
}

func TestNewActionLimits(t *testing.T) {
	many := receipt.Values{}
	for _, name := range names(receipt.MaxFields) {
		many[name] = canonical.String("")
	}
	full := salted(strings.Repeat("a", receipt.MaxLabel), "", many, many)
	checkDisclosure(t, full)
	many["extra"] = canonical.String("")
	for name, c := range map[string]struct {
		tool, target   string
		args, bindings receipt.Values
	}{
		"no tool":           {},
		"long tool":         {tool: full.Tool + "a"},
		"tool not UTF-8":    {tool: "\xff"},
		"target not UTF-8":  {tool: "t", target: "\xff"},
		"name not UTF-8":    {tool: "t", args: receipt.Values{"\xff": canonical.String("")}},
		"too many args":     {tool: "t", args: many},
		"too many bindings": {tool: "t", bindings: many},
	} {
		if a, err := receipt.NewAction(c.tool, c.target, c.args, c.bindings); err == nil || a != nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

// checkDisclosure checks that a survives being disclosed, and that neither
// the file nor what an approver sees has a character that a screen would hide.
func checkDisclosure(t interface{ Fatalf(string, ...any) }, a *receipt.Action) {
	disclosure := must(a.Disclosure())
	if b, err := receipt.ParseDisclosure(disclosure); err != nil || !reflect.DeepEqual(a, b) {
		t.Fatalf("%s reads back as %+v, %v", disclosure, b, err)
	}
	for _, line := range append(must(a.Show()), strings.Split(string(disclosure), "\n")...) {
		if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("not escaped: %q", line)
		}
	}
}

func TestDisclosureRoundTrip(t *testing.T) {
	value := rapid.OneOf(rapid.Map(rapid.String(), canonical.String), rapid.Map(
		rapid.SampledFrom([]string{`null`, `1e1000`, `-0.10`, `9007199254740993`, `[]`, `{"\u202e":["   \u0000"]}`, strings.Repeat("[", 64) + strings.Repeat("]", 64)}),
		func(s string) canonical.Value { return must(canonical.FromJSON([]byte(s))) }))
	object := rapid.MapOfN(rapid.String(), value, 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		a := salted(rapid.StringN(1, 8, -1).Draw(t, "tool"), rapid.String().Draw(t, "target"), object.Draw(t, "args"), object.Draw(t, "bindings"))
		hash, withheld := a.Hash(), []string(nil)
		for i := range a.Fields {
			if rapid.Bool().Draw(t, "withhold") {
				withhold(&a.Fields[i])
				withheld = append(withheld, a.Fields[i].Path())
			}
		}
		if checkDisclosure(t, a); a.Hash() != hash || !slices.Equal(a.Withheld(), withheld) {
			t.Fatalf("withholding %v changed the hash, or gave %v", withheld, a.Withheld())
		}
	})
}

func TestWithheldFieldLeavesNoTrace(t *testing.T) {
	a := salted("t", "x", values(`{"password":"hunter2","user":"u"}`), nil)
	salt := must(a.Fields[1].Salt.MarshalText())
	a.Fields[1].Withheld = new(a.Fields[1].Digest()) // its value and salt are left in place
	all := string(must(a.Disclosure())) + strings.Join(must(a.Show()), "\n")
	if strings.Contains(all, "hunter2") || strings.Contains(all, string(salt)) || !strings.Contains(all, "args.password  (withheld)") {
		t.Error(all)
	}
	for name := range a.Values(receipt.Arg) {
		if name != "user" {
			t.Errorf("Values yields %s", name)
		}
	}
}

func TestParseDisclosureRefuses(t *testing.T) {
	const good = `{"tool":"t","target":"x","args":{"a":1},"salts":{"target":"SALT","args":{"a":"SALT"}}}`
	fill := strings.NewReplacer("SALT", strings.Repeat("ab", 16), "HASH", strings.Repeat("cd", 32))
	must(receipt.ParseDisclosure([]byte(fill.Replace(good))))
	for _, c := range []struct{ old, with, want string }{
		{`"tool":"t"`, `"tool":"read","tool":"delete"`, "duplicate"},
		{`"a":1`, `"a":1,"\u0061":2`, "duplicate"},
		{`"tool"`, `"Tool"`, "unknown"},
		{`"tool":"t"`, `"tool":"t","note":""`, "unknown"},
		{`"tool":"t",`, ``, "tool's name"},
		{`"target":"x",`, ``, "target is missing"},
		{`"x"`, `"\ud800"`, "surrogate"},
		{`"x"`, `1`, "wrong type"},
		{`{"a":1}`, `[1]`, "must be an object"},
		{`{"a":1}`, `{"a":1,"b":2}`, "has no salt"},
		{`"salts"`, `"withheld":{"args":{"b":null}},"salts"`, "is null"},
		{`{"a":"SALT"}`, `{"a":null}`, "is null"},
		{`{"a":1}`, `{}`, "args.a has a salt but no value"},
		{`"args":{"a":1}`, `"bindings":{"a":1}`, "args.a has a salt but no value"},
		{`"args":{"a":1}`, `"withheld":{"args":{"a":"HASH"}}`, "args.a has a salt but no value"},
		{`"salts"`, `"withheld":{"args":{"a":"HASH"}},"salts"`, "both given and withheld"},
		{`"salts"`, `"withheld":{"target":"HASH"},"salts"`, "both given and withheld"},
		{`SALT`, `SALT00`, "hex digits"},
		{`SALT`, ``, "hex digits"},
		{`SALT`, strings.Repeat("AB", 16), "hex digits"},
		{`}}}`, `}}}{}`, "after top-level value"},
	} {
		_, err := receipt.ParseDisclosure([]byte(fill.Replace(strings.Replace(good, c.old, c.with, 1))))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s for %s: got %v, want %q", c.with, c.old, err, c.want)
		}
	}
}

func TestShow(t *testing.T) {
	got := must(salted("run\u200b", "a\u202eb\x1b[2K", values(`{
		"code":   "if x:\n    y\ntarget  \"safe\"",
		"pad":    "ls`+strings.Repeat(" ", 500)+`; rm",
		"indent": "`+strings.Repeat(" ", 500)+`rm",
		"n":      1, "s": "1", "w": "(withheld)", "e": "", "lit": "\\u202e",
		"o\n":    {"k": "\u202e"}}`), values(`{"cwd":"/ws"}`)).Show())
	want := []string{
		`tool          "run\u200b"`,
		`target        "a\u202eb\u001b[2K"`,
		`args.code     "if x:\n"`,
		`              "    y\n"`,
		`              "target  \"safe\""`,
		`args.e        ""`,
		`args.indent   "` + strings.Repeat(" ", 34) + strings.Repeat(`\u0020`, 466) + `rm"`,
		`args.lit      "\\u202e"`,
		`args.n        1`,
		`args."o\n"    {"k":"\u202e"}`,
		`args.pad      "ls  ` + strings.Repeat(`\u0020`, 498) + `; rm"`,
		`args.s        "1"`,
		`args.w        "(withheld)"`,
		`bindings.cwd  "/ws"`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

func FuzzParseDisclosure(f *testing.F) {
	seed.Files(f, "action.json")
	a := salted("a b", "x", values(`{"a":[1.5,{"b":null}],"c":"\u202e\n"}`), values(`{"cwd":"/"}`))
	f.Add(must(a.Disclosure()))
	withhold(&a.Fields[0])
	withhold(&a.Fields[2])
	f.Add(bytes.ReplaceAll(must(a.Disclosure()), []byte("\n"), nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		if a, err := receipt.ParseDisclosure(data); err == nil {
			checkDisclosure(t, a)
		}
	})
}

func TestShowSteps(t *testing.T) {
	for steps, want := range map[string][]string{
		`[{"tool":"build","target":"go test"},{"tool":"write_file","target":"/a\n2. b","bindings":{"place":"outside"},"args":{"x y":["\u202e"]}}]`: {
			`1. build "go test"`, `2. write_file "/a\n2. b"  args."x y"=["\u202e"]  bindings.place="outside"`,
		},
		`[{"tool":"a b","target":"","args":{},"args.x":1}]`: {`1. "a b" ""  "args"={}  "args.x"=1`},
		`[{"tool":"a","target":""},{"tool":"b"}]`:           {`[{"tool":"a","target":""},{"tool":"b"}]`},
		`[]`: {`[]`},
	} {
		value, err := canonical.FromJSON([]byte(steps))
		if err != nil {
			t.Fatal(err)
		}
		action, err := receipt.NewAction("shell", "", nil, receipt.Values{receipt.StepsBinding: value})
		if err != nil {
			t.Fatal(err)
		}
		lines, err := action.Show()
		got := lines[2:]
		for i := range got {
			got[i] = got[i][len("bindings.steps  "):]
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
