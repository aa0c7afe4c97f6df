package quorum

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/witness/cosig"
	"github.com/gatelog/gatelog/witness/internal/testlog"
)

func must[T any](v T, err error) T { return testlog.Must(v, err) }

func cosigner(name, label string) *cosig.Signer {
	if label == "pq" {
		return must(cosig.NewMLDSA44(name, [32]byte{}))
	}
	return must(cosig.NewEd25519(name, testlog.Key(label)))
}

// expand turns ";" into a newline, $x into the witness key of the label x, and
// @x into its log key. "$x:name" gives the key a name other than "o".
func expand(s string) []byte {
	return []byte(regexp.MustCompile(`[$@]\w+(:\w+)?`).ReplaceAllStringFunc(strings.ReplaceAll(s, ";", "\n")+"\n", func(ref string) string {
		label, name, named := strings.Cut(ref[1:], ":")
		if !named {
			name = "o"
		}
		if ref[0] == '@' {
			return must(keys.NewVKey(name, testlog.Key(label).Public())).String()
		}
		return cosigner(name, label).Key().String()
	}))
}

func TestRefusedPolicies(t *testing.T) {
	const two = "witness a $a;witness b $b;"
	var many string
	for i := range maxEach + 1 {
		many += fmt.Sprintf("witness w%d $w%d;", i, i)
	}
	for policy, want := range map[string]string{
		two + "group g 2 a a;quorum g":             `line 3: "a" is already a member`,
		two + "group g 1 a;group h 2 g a;quorum h": `line 4: "a" is already a member on line 3`,
		two + "group g 0 a b":                      `line 3: threshold "0"`,
		two + "group g 3 a b":                      `line 3: threshold "3"`,
		two + "group g +1 a b":                     `line 3: threshold "+1"`,
		two + "group g any":                        `line 3: want "group`,
		two + "group g any none":                   `line 3: "none" is not a witness`,
		two + "group g any g":                      `line 3: "g" is not a witness`,
		two + "group a any b":                      `line 3: "a" is already defined`,
		two + "quorum a;quorum a":                  `line 4: a second quorum`,
		two + "quorum none;quorum a":               `line 4: a second quorum`,
		two + "quorum a b":                         `line 3: want "quorum`,
		two + "quorum a # why":                     `line 3: want "quorum`,
		two + "quorum\u00a0a":                      `line 3: a line must start`,
		two + "# nothing more":                     `line 3: the file ends without a quorum`,
		"quorum a;witness a $a":                    `line 1: "a" is not a witness`,
		"witness none $a":                          `line 1: the name "none"`,
		"witness a $a;witness b $a:other":          `line 2: the same public key`,
		"witness a $pq;witness b $pq:other":        `line 2: the same public key`,
		"log @l;log @l:other":                      `line 2: the same public key`,
		"log @l;witness a $l":                      `line 2: the same public key`,
		"witness a $l;log @l":                      `line 2: the same public key`,
		"witness a @a":                             `line 1: this is a log's key`,
		"log $l":                                   `line 1: this is a cosignature key`,
		"log @l url more":                          `line 1: want "log`,
		"witness a $a url more":                    `line 1: want "witness`,
		"# \x1b[2K;quorum none":                    `line 1: control character 0x1b`,
		"quorum none\x7f":                          `line 1: control character 0x7f`,
		"witness K $a;quorum \u212a":               "line 2: \"\u212a\" is not a witness",
		many:                                       `line 65: more than the limit`,
		"gate @g;quorum none":                      `line 1: a line must start`,
	} {
		if _, err := Parse(expand(policy), nil); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", policy, err, want)
		}
	}
}

func TestExtraLines(t *testing.T) {
	_, err := Parse(expand(" # note;;\tquorum  none ;gate\tx y"), func(f []string) error { return errors.New(strings.Join(f, "|")) })
	if fmt.Sprint(err) != "line 4: gate|x|y" {
		t.Error(err)
	}
}

func TestQuorums(t *testing.T) {
	// Witnesses a, b and c are online. Each list has the smallest sets that suffice.
	const witnesses = "witness a $a url;witness b $b url;witness c $c url;witness x $x;witness y $y;"
	for _, c := range []struct{ rules, words, full, online string }{
		{"quorum none", "no witness", "", ""},
		{"quorum a", "a", "a", "a"},
		{"quorum x", "x", "x", ""},
		{"group g 2 a b c;quorum g", "2 of (a, b, c)", "ab ac bc", "ab ac bc"},
		{"group g all a x;quorum g", "all of (a, x)", "ax", "a"},
		{"group g 2 a b x;quorum g", "2 of (a, b, x)", "ab ax bx", "ab"},
		{"group g any a b;group h any x y;group q all g h;quorum q", "all of (1 of (a, b), 1 of (x, y))", "ax ay bx by", "a b"},
	} {
		p := must(Parse(expand(witnesses+c.rules), nil))
		if p.Describe() != c.words || p.Required() != (c.full != "") || p.OnlineRequired() != (c.online != "") {
			t.Errorf("%s: %s, required %v, online %v", c.rules, p.Describe(), p.Required(), p.OnlineRequired())
		}
		for set := range 32 {
			var names []string
			for i, name := range "abcxy" {
				if set>>i&1 == 1 {
					names = append(names, string(name), string(name)) // twice counts once
				}
			}
			covers := func(sets string) bool {
				return slices.ContainsFunc(strings.Split(sets, " "), func(s string) bool { return strings.Trim(s, strings.Join(names, "")) == "" })
			}
			if p.Met(names) != covers(c.full) || p.OnlineMet(names) != covers(c.online) {
				t.Errorf("%s with %v: met %v, online %v", c.rules, names, p.Met(names), p.OnlineMet(names))
			}
		}
	}
}

func TestOpen(t *testing.T) {
	p := must(Parse(expand("log @old;log @new;log @other:p;witness a $a;witness b $b;witness pq $pq;group g 2 a b pq;quorum g"), nil))
	body := tile.Checkpoint{Origin: "o", Size: 1}.Body()
	by := func(name, label string) tile.Signed {
		return must(tile.ParseCheckpoint(testlog.Sign(body, name, label)))
	}
	at := func(label string, unix int64) []byte {
		return must(cosigner("o", label).Cosign(body, time.Unix(unix, 0)))
	}
	bad := must(cosigner("o", "a").Cosign([]byte("other\n"), time.Now()))
	badLog := testlog.Sign(nil, "o", "old")[1:]
	cp := by("o", "new")

	for name, c := range map[string]struct {
		cp    tile.Signed
		err   error
		count int
		time  int64 // 0 if the quorum is not met
	}{
		"rotated key":         {cp: by("o", "old")},
		"unknown key":         {cp: by("o", "stranger"), err: ErrUntrusted},
		"another log's key":   {cp: by("p", "other"), err: ErrUntrusted},
		"witnesses alone":     {cp: testlog.With(by("o", "stranger"), at("a", 1), at("b", 1)), err: ErrUntrusted},
		"one witness twice":   {cp: testlog.With(cp, at("a", 1), at("a", 2)), count: 1},
		"unknown witness":     {cp: testlog.With(cp, at("a", 1), at("z", 2)), count: 1},
		"two":                 {cp: testlog.With(cp, at("a", 10), at("pq", 30)), count: 2, time: 10},
		"three":               {cp: testlog.With(cp, at("a", 10), at("b", 20), at("pq", 30)), count: 3, time: 20},
		"refreshed":           {cp: testlog.With(cp, at("a", 10), at("a", 40), at("b", 20)), count: 2, time: 20},
		"bad after good":      {cp: testlog.With(cp, at("a", 1), at("b", 1), bad), err: ErrSignature},
		"bad second log line": {cp: testlog.With(cp, badLog), err: ErrSignature},
	} {
		r, err := p.Open(c.cp)
		if !errors.Is(err, c.err) {
			t.Errorf("%s: got %v, want %v", name, err, c.err)
		} else if err == nil && (len(r.Cosignatures) != c.count || r.Met != (c.time > 0) || max(r.Time.Unix(), 0) != c.time) {
			t.Errorf("%s: %v, met %v at %v", name, r.Witnesses(), r.Met, r.Time)
		}
	}
}

func TestEdits(t *testing.T) {
	add := func(name, url, threshold string) func([]byte) ([]byte, error) {
		return func(p []byte) ([]byte, error) {
			return AddWitness(p, name, cosigner("o", name).Key().String(), url, threshold)
		}
	}
	remove := func(name, threshold string) func([]byte) ([]byte, error) {
		return func(p []byte) ([]byte, error) { return RemoveWitness(p, name, threshold) }
	}
	const (
		a  = "witness a $a;"
		ab = a + "witness b $b;"
		q  = ";quorum witnesses"
	)
	for _, c := range []struct {
		before     string
		edit       func([]byte) ([]byte, error)
		after, err string
	}{
		{"# hi;log @l;quorum none;gate  g", add("a", "http://w", ""), "# hi;log @l;witness a $a http://w;group witnesses all a" + q + ";gate  g", ""},
		{a + "quorum a", add("b", "", ""), ab + "group witnesses all a b" + q, ""},
		{a + "group witnesses 1 a;# why" + q, add("b", "", ""), ab + "group witnesses 1 a b;# why" + q, ""},
		{a + "group witnesses all a" + q, add("b", "", "any"), ab + "group witnesses any a b" + q, ""},
		{ab + "group witnesses all a b" + q, remove("b", ""), a + "group witnesses all a" + q, ""},
		{ab + "group witnesses 2 a b" + q, remove("b", "1"), a + "group witnesses 1 a" + q, ""},
		{"log @l;" + a + "group witnesses 1 a" + q, remove("a", ""), "log @l;quorum none", ""},
		{ab + "quorum a", remove("b", ""), a + "group witnesses all a" + q, ""},
		{ab + "group witnesses 2 a b" + q, remove("b", ""), "", "give a new threshold"},
		{a + "quorum a", remove("b", ""), "", "no witness named"},
		{a + "quorum a", add("a", "", ""), "", "taken on line 1"},
		{"log @a;quorum none", add("a", "", ""), "", "same public key"},
		{"quorum none", add("a", "", "2"), "", "threshold"},
		{"quorum none", add("a", "", "1 x"), "", "threshold"},
		{"quorum none", add("a", "w.example", ""), "", "URL"},
		{"quorum none", add("a", "http://w\nlog x", ""), "", "URL"},
		{ab + "group g any a;group witnesses all g b" + q, add("c", "", ""), "", "by hand"},
		{ab + "group g any a b;quorum g", remove("a", ""), "", "by hand"},
	} {
		got, err := c.edit(expand(c.before))
		if c.err != "" && !strings.Contains(fmt.Sprint(err), c.err) || c.err == "" && string(got) != string(expand(c.after)) {
			t.Errorf("%s: got %q, %v; want %s%s", c.before, got, err, c.after, c.err)
		}
	}
}

// FuzzParse checks that a policy which parses can be met, but not by nobody, and
// that a witness which is added to it can be removed again.
func FuzzParse(f *testing.F) {
	f.Add(expand("log @l url;witness a $a url;witness b $b;group g any a;group h 2 g b;quorum h"))
	f.Add(expand("witness a $a;group witnesses all a;quorum witnesses"))
	vkey := cosigner("o", "added").Key().String()
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Parse(data, nil)
		if err != nil {
			return
		}
		var all []string
		for _, w := range p.Witnesses {
			all = append(all, w.Name)
		}
		if !p.Met(all) || p.Met(nil) == p.Required() || p.OnlineMet(nil) == p.OnlineRequired() {
			t.Errorf("%s is met by nobody, or not by everybody", p.Describe())
		}
		if added, err := AddWitness(data, "added", vkey, "", ""); err == nil {
			if after := must(Parse(must(RemoveWitness(added, "added", "")), nil)); after.Describe() != p.Describe() {
				t.Errorf("%s became %s", p.Describe(), after.Describe())
			}
		}
	})
}
