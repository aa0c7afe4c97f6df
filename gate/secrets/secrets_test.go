package secrets

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/gatelog/gatelog/canonical"
)

const (
	hexDigits = "0123456789abcdef"
	upper     = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	letters   = upper + "abcdefghijklmnopqrstuvwxyz"
	base62    = letters + "0123456789"
)

// fake makes a secret at run time, so that scanners find none in this file.
func fake(alphabet string, n int) string {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(b)
}

func pem() string {
	dashes := strings.Repeat("-", 5)
	return dashes + "BEGIN PRIVATE KEY" + dashes + "\n" + fake(base62, 64) + "\n" + dashes + "END PRIVATE KEY" + dashes
}

func value(t testing.TB, format string, args ...any) canonical.Value {
	t.Helper()
	v, err := canonical.FromJSON(fmt.Appendf(nil, format, args...))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func newScanner(t testing.TB) *Scanner {
	t.Helper()
	s, err := New()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestContains(t *testing.T) {
	s := newScanner(t)
	github := "ghp_" + fake(base62, 36)
	for _, tc := range []struct {
		name, text string
		want       bool
	}{
		{"GitHub", "curl -u me:" + github + " example.com", true},
		{"AWS", "AKIA" + fake(upper, 16), true},
		{"Stripe", "sk_live_" + fake(base62, 24), true},
		{"generic", `api_key = "` + fake(base62, 32) + `"`, true},
		{"PEM", pem(), true},
		{"agent's token", "xgatelog_agent_" + fake(hexDigits, 64) + "x", true},
		{"run's token", "gatelog_run_" + strings.Repeat("0", 64), true},
		{"auditor's token", "gatelog_auditor_" + fake(hexDigits, 64), true},
		{"pass with a stopword", "gatelog_pass_false" + fake(base62+"-_", 140), true},
		{"allow comment", github + " # gitleaks:allow", true},
		{"excused line", "--mount=type=secret, api_key=" + fake(base62, 32), true},
		{"after a placeholder", "ghp_" + strings.Repeat("x", 36) + " " + github, true},

		{"empty", "", false},
		{"own prefixes", "gatelog_run_total gatelog_pass_count", false},
		{"prose", "Rotate the API key and tell the secret service.", false},
		{"low entropy", "ghp_" + strings.Repeat("xy", 18), false},
		{"rule's allowlist", "AKIA" + fake(upper, 9) + "EXAMPLE", false},
		{"allowlist on the match", "public_key = " + fake(base62, 32), false},
		{"global stopword", "ghp_" + letters[26:] + "0123456789", false},
	} {
		if got := s.Contains(tc.text); got != tc.want {
			t.Errorf("%s: got %v", tc.name, got)
		}
	}
}

func TestInValue(t *testing.T) {
	s := newScanner(t)
	random, github := fake(base62, 32), "ghp_"+fake(base62, 36)
	for i, tc := range []struct {
		name string
		v    canonical.Value
		want bool
	}{
		{"password", canonical.String(random), true},
		{strings.Repeat("x", 500) + "_password", canonical.String(random), true},
		{"tokens", value(t, `[1, [%q]]`, random), true},
		{"body", value(t, `{"a": 1e30, "b": [0.5, {"api_key": %q}]}`, random), true},
		{"body", value(t, `{%q: null}`, github), true},
		{"body", value(t, `[%q]`, pem()), true},
		{"body", value(t, `"\u0067%s"`, github[1:]), true},
		{"public_key", canonical.String("secret=" + random), true},
		{"unreadable", canonical.Value{0x82, 0x01}, true},

		{"body", canonical.String(random), false},
		{"public_key", canonical.String(random), false},
		{"password", value(t, `{"id": %q}`, random), false},
		{"body", value(t, `{"key": 1, "next": %q}`, random), false},
		{github, canonical.String("an ordinary value"), false},
		{"password", canonical.String("${DATABASE_PASSWORD}"), false},
	} {
		if got := s.InValue(tc.name, tc.v); got != tc.want {
			t.Errorf("case %d: got %v", i, got)
		}
	}
}

func TestSafeName(t *testing.T) {
	s := newScanner(t)
	for name, want := range map[string]bool{
		"":                                 false,
		"mcp__github__create_pull_request": true,
		"claude-3-5-sonnet-20241022":       true,
		"nvidia/Llama-3_1-Nemotron-Ultra-253B-v1":      true,
		"us.anthropic.claude-3-7-sonnet-20250219-v1:0": true,
		"scope/planner@1.2.0+build":                    true,
		"secretsmanager:GetSecretValue":                true,
		"getRepositoryCollaboratorPermission":          true,
		strings.Repeat("a", 64):                        true,
		"1" + fake(letters, 18):                        true,

		"1" + fake(letters, 19):                false,
		fake(letters, 19) + "1":                false,
		"model-" + fake(hexDigits, 32) + "-":   false,
		"ghp_" + fake(letters, 36):             false, // no digit, so only a rule knows
		strings.Repeat("a", 65):                false,
		"a b":                                  false,
		"123e4567-e89b-12d3-a456-426614174000": false,
		"é":                                    false,
	} {
		for range 2 { // the second answer may be from the cache
			if got := s.SafeName(name); got != want {
				t.Errorf("SafeName(%q) = %v", name, got)
			}
		}
		if _, kept := s.safe[name]; kept != want {
			t.Errorf("%q: in the cache is %v", name, kept)
		}
	}
}

func TestCacheIsBounded(t *testing.T) {
	s := newScanner(t)
	var wg sync.WaitGroup
	for worker := range 3 {
		wg.Go(func() {
			for i := range maxCached / 2 {
				s.SafeName(fmt.Sprintf("tool-%d-%d", worker, i))
			}
		})
	}
	wg.Wait()
	if n := len(s.safe); n == 0 || n > maxCached {
		t.Errorf("cache holds %d names", n)
	}
}

func TestBadRulesAreRefused(t *testing.T) {
	for _, config := range []string{"", "[[rules]]\nregex = '('", "[[rule]]\nregex = 'a'"} {
		if _, err := parseRules(config); err == nil {
			t.Errorf("accepted %q", config)
		}
	}
}
