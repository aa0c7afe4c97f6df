package secrets

import (
	"cmp"
	"go/build"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/zricethezav/gitleaks/v8/config"

	"github.com/gatelog/gatelog/canonical"
)

// A reference scans as gitleaks does: with package regexp, over the whole text.
type reference struct {
	rules    []*rule
	compiled map[string]*regexp.Regexp
}

func newReference(t testing.TB) *reference {
	t.Helper()
	rules, err := parseRules(config.DefaultConfig)
	if err != nil {
		t.Fatal(err)
	}
	return &reference{rules, make(map[string]*regexp.Regexp)}
}

func (ref *reference) regexp(expr string) *regexp.Regexp {
	if ref.compiled[expr] == nil {
		ref.compiled[expr] = regexp.MustCompile(expr)
	}
	return ref.compiled[expr]
}

func containsAny(s string, words []string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s, strings.ToLower(word)) })
}

// secrets returns what the rules find. Only a rule that sweeps needs a keyword.
func (ref *reference) secrets(text string) (secrets []string) {
	for _, r := range ref.rules {
		if words := r.pattern.prefixes(); !containsAny(text, r.Keywords) && !containsAny(text, words) {
			continue
		}
		for _, groups := range ref.regexp(r.Regex).FindAllStringSubmatch(text, -1) {
			match := strings.Trim(groups[0], "\n")
			secret := cmp.Or(cmp.Or(groups[1:]...), match)
			if r.SecretGroup > 0 {
				secret = groups[r.SecretGroup]
			}
			excuses := func(a *allowlist) bool {
				target := map[string]string{"match": match, "": secret}[a.RegexTarget]
				return containsAny(secret, a.Stopwords) ||
					slices.ContainsFunc(a.Regexes, func(p *pattern) bool { return ref.regexp(p.expr).MatchString(target) })
			}
			if (r.Entropy == 0 || entropy(secret) > r.Entropy) && !slices.ContainsFunc(r.Allowlists, excuses) {
				secrets = append(secrets, secret)
			}
		}
	}
	return secrets
}

// check compares the scanner with ref, and returns how many secrets text has.
func (ref *reference) check(t *testing.T, s *Scanner, text string) int {
	t.Helper()
	var got []string
	sc := s.newScan(math.MaxInt32, func(text string, secret span) bool {
		got = append(got, secret.of(text))
		return true
	})
	sc.plain(text)
	want := ref.secrets(text)
	missed := slices.ContainsFunc(want, func(secret string) bool {
		return !slices.ContainsFunc(got, func(hidden string) bool { return strings.Contains(hidden, secret) })
	})
	if missed || len(got) != len(want) {
		t.Fatalf("in %q\ngot  %q\nwant %q", text, got, want)
	}
	return len(want)
}

// sample returns random text that re matches, assertions aside.
func sample(random *rand.Rand, re *syntax.Regexp) (text string) {
	if c := classOf(re); c != nil {
		for {
			if r := rune(random.IntN(0xf0)); c.width(string(r), 0) > 0 {
				return string(r)
			}
		}
	}
	times := 1
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 && random.IntN(2) == 0 {
			return strings.ToLower(string(re.Rune))
		}
		return string(re.Rune)
	case syntax.OpAlternate:
		return sample(random, re.Sub[random.IntN(len(re.Sub))])
	case syntax.OpQuest:
		times = random.IntN(2)
	case syntax.OpStar, syntax.OpPlus:
		times = 1 + random.IntN(12)
	case syntax.OpRepeat:
		times = re.Min + random.IntN(max(re.Max-re.Min, 0)+1)
	}
	for range times {
		for _, sub := range re.Sub {
			text += sample(random, sub)
		}
	}
	return text
}

// samples returns a match of r's, and then others among neighbours and damaged.
func (ref *reference) samples(random *rand.Rand, r *rule) []string {
	one := func(r *rule) string {
		tree, _ := syntax.Parse(r.Regex, syntax.Perl) // parseRules has accepted it
		return sample(random, tree)
	}
	glue := func() string {
		return []string{"", " ", "\n", "\r\n", `"`, "é", "\xff", "public_", "=", "-"}[random.IntN(10)]
	}
	damaged := one(r)
	cut := random.IntN(len(damaged))
	return []string{
		one(r) + " " + strings.Join(r.Keywords, " "),
		glue() + one(r) + glue() + one(ref.rules[random.IntN(len(ref.rules))]) + glue() + one(r),
		damaged[:cut] + glue() + damaged[cut+1:] + glue() + one(r),
	}
}

func TestScanAgreesWithWholeTextRegexps(t *testing.T) {
	s, ref := newScanner(t), newReference(t)
	random := rand.New(rand.NewPCG(1, 2))
	for _, r := range ref.rules {
		found := 0
		for range 4 {
			for _, text := range ref.samples(random, r) {
				found += ref.check(t, s, text)
			}
		}
		if found == 0 {
			t.Errorf("no sample of %s was a secret", r.Regex)
		}
	}
}

func FuzzScan(f *testing.F) {
	s, ref := newScanner(f), newReference(f)
	random := rand.New(rand.NewPCG(3, 4))
	for _, r := range ref.rules {
		if r.sweeps || len(r.Allowlists) > 1 {
			f.Add(ref.samples(random, r)[1])
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		// Only the ASCII spellings of a prefix trigger its rule.
		folds := func(r rune) bool {
			return r > unicode.MaxASCII && min(unicode.ToLower(r), unicode.ToUpper(r)) <= unicode.MaxASCII
		}
		if len(text) < 2000 && !strings.ContainsFunc(text, folds) {
			ref.check(t, s, text)
		}
	})
}

// hostile has no secret in it, but rules read it over and over.
func hostile(size int) string { return strings.Repeat("keykeykey=", size/10) + "!" }

func TestGivingUpFailsClosed(t *testing.T) {
	s := newScanner(t)
	if small := hostile(20); s.Contains(small) || s.Mask(small) != small {
		t.Fatal("a little of the text counts as a secret")
	}
	text := hostile(1 << 16)
	v := canonical.String(text)
	if !s.Contains(text) || !s.InValue("", v) || s.Mask("a "+text) != "[secret]" || previewOf(s, "", v) != "[secret]" {
		t.Error("text that was not scanned to its end passed")
	}
}

func TestOrdinaryTextIsWithinBudget(t *testing.T) {
	s := newScanner(t)
	const curl = `curl -fsSL -H "Accept: text/plain" https://example.com/a`
	for _, unit := range []string{
		curl + "\n", curl + "\r\n", curl + "\r\n\r\n", curl + " && ", "curl x\n",
		"public_key = " + fake(hexDigits, 64) + "\n",
		"token, err := client.RefreshAccessToken(ctx, key, defaultOptions)\n",
		"facebook sourcegraph " + fake(base62, 200) + "\n",
	} {
		sc := s.newScan(500*len(unit), stop)
		budget := sc.budget
		if !sc.plain(strings.Repeat(unit, 500)) {
			t.Errorf("%q counts as a secret", unit)
		}
		t.Logf("%d steps a byte: %.30q", (budget-sc.budget)/500/len(unit), unit)
	}
}

// goSource returns the start of Go's own net, go, encoding and crypto packages.
func goSource(b *testing.B, size int) string {
	var text []byte
	for _, glob := range []string{"net/*.go", "net/*/*.go", "go/*/*.go", "encoding/*/*.go", "crypto/*/*.go"} {
		names, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "src", glob)) // the patterns are valid
		for _, name := range names {
			data, err := os.ReadFile(name)
			if err != nil {
				b.Fatal(err)
			}
			text = append(text, data...)
		}
	}
	if len(text) < size {
		b.Skip("Go's source is not installed")
	}
	return string(text[:size])
}

func BenchmarkScanner(b *testing.B) {
	s := newScanner(b)
	short, source := canonical.String("internal/server/handler_test.go"), goSource(b, 8<<20)
	prose := strings.Repeat("The api client reads its key from the environment, then opens a pull request.\n", 840)
	worst := hostile(8 << 20)
	goOn := func(string, span) bool { return true }
	for _, bench := range []struct {
		name string
		size int
		run  func()
	}{
		{"New", 0, func() { newScanner(b) }},
		{"SafeName", 0, func() { s.SafeName("mcp__github__create_pull_request") }},
		{"short", 0, func() { s.InValue("file", short) }},
		{"short/keyword", 0, func() { s.InValue("path", short) }},
		{"keywords", len(prose), func() { s.Contains(prose) }},
		{"source", len(source), func() {
			if !s.newScan(len(source), goOn).plain(source) {
				b.Fatal("gave up")
			}
		}},
		{"hostile", len(worst), func() { s.Contains(worst) }},
		{"Mask", 1 << 20, func() { s.Mask(source[:1<<20]) }},
	} {
		b.Run(bench.name, func(b *testing.B) {
			b.SetBytes(int64(bench.size))
			for b.Loop() {
				bench.run()
			}
		})
	}
}
