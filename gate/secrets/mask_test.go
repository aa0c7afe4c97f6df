package secrets

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gatelog/gatelog/canonical"
)

// The numbers are published examples.
var personal = map[marker][]string{
	cardMarker: {"4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "3782 822463 10005", "6011111111111117"},
	idMarker: {
		"078-05-1120", "078 05 1120", "AB123456C", "AB 12 34 56 C", "12345678Z", "X1234567L",
		"529.982.247-25", "11010519491231002X", "RSSMRA85T10A562S",
	},
	phoneMarker: {
		"+14155550132", "+1 (415) 555-0132", "+44 20 7946 0958", "+44 (0)20 7946 0958", "+33 1 99 00 12 34", "+1.415.555.0132",
		"(415) 555-0132", "415-555-0132", "415.555.0132", "1-800-555-0199", "020 7946 0958", "07700 900123", "01 99 00 12 34",
	},
	mailMarker: {"alice@example.com", "o'brien+tag@mail.example.co.uk", "josé.garcía@example.es", "12345@163.com"},
}

var ordinary = []string{
	"2024-01-15", "2024-01-15 10:30:00", "2024-01-15T10:30:00+01:00", "01-02-2024", "01.02.2024", "+2024-01-15 10:30",
	"20240115103000", "1705314600008", "v1.26.8", "10.0.19045.3803", "192.168.100.200", "+192.168.100.200", "2001:db8::1",
	fake(hexDigits, 40), "a4111111111111111f", "41111111-1111-1111-4111-111111111111", "aaaaaaaa-4111-1111-1111-111111111111",
	"$1,234,567.89", "1 234 567 890", "+1234567.89", "+12 345", "0.4111111111111111", "4155550132",
	"/home/alice/src/main.go", "git@github.com:gatelog/gatelog.git", "me@example.com:/srv/www", "left-pad@1.3.0",
	"tool@v1.2.3-rc.alpha", "logo@2x.png", "root@localhost",
	// Each fails only its check.
	"4111 1111 1111 1112", "000-05-1120", "666-05-1120", "078-00-1120", "078-05-0000", "12345678A", "529.982.247-26", "110105194912310021",
}

func TestMaskPersonalData(t *testing.T) {
	s := newScanner(t)
	for _, frame := range []string{"%s", "Use %s.", `{"a":"one\n%s"}`, "7,%s,8", "号%s号"} {
		for marker, texts := range personal {
			for _, text := range texts {
				got, want := s.Mask(fmt.Sprintf(frame, text)), fmt.Sprintf(frame, marker)
				if got != want {
					t.Errorf("%s: got %s, want %s", text, got, want)
				}
			}
		}
		for _, text := range ordinary {
			if text = fmt.Sprintf(frame, text); s.Mask(text) != text {
				t.Errorf("%s became %s", text, s.Mask(text))
			}
		}
	}
}

func TestMaskSecrets(t *testing.T) {
	s := newScanner(t)
	random, github := fake(base62, 32), "ghp_"+fake(base62, 36)
	for text, want := range map[string]string{
		`api_key = "` + random + `"`:                 `api_key = "[secret]"`,
		"a" + random + "b password=" + random:        "a[secret]b password=[secret]",
		"before\n" + pem() + "\nafter":               "before\n[secret]\nafter",
		"token=x" + github + "y z":                   "token=[secret] z",
		"to a." + github + "@example.com":            "to [secret]",
		github + "AKIA" + fake(upper, 16):            "[secret][secret]",
		"ZXlK" + "aGJHY2lPaU" + fake(base62, 60):     "[secret]",
		"curl -u me:" + fake(base62, 12) + " a.test": "curl -u [secret] a.test",
		"4111 1111 1111 1111 123 b@example.com":      "[card] 123 [mail]",
	} {
		if got := s.Mask(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMaskGivesUpOnTooManySecrets(t *testing.T) {
	var text strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&text, "gatelog_run_%064d\n", i)
	}
	if got := newScanner(t).Mask(text.String()); got != "[secret]" {
		t.Errorf("got %.50q", got)
	}
}

func checkMask(t *testing.T, s *Scanner, text string) string {
	t.Helper()
	masked := s.Mask(text)
	if s.Mask(masked) != masked || utf8.ValidString(text) && !utf8.ValidString(masked) {
		t.Fatalf("%q became %q, then %q", text, masked, s.Mask(masked))
	}
	return masked
}

func TestMaskLeavesNothingToFind(t *testing.T) {
	s, ref := newScanner(t), newReference(t)
	random := rand.New(rand.NewPCG(5, 6))
	for _, r := range ref.rules {
		text := strings.Join(ref.samples(random, r), personal[phoneMarker][random.IntN(10)])
		known := make(secretSet)
		s.collector(len(text), known).plain(text)
		secrets := slices.Sorted(maps.Keys(known))
		masked := checkMask(t, s, text+" "+strings.Join(secrets, " "))
		if containsAny(masked, secrets) || len(ref.secrets(masked)) > 0 || masked == string(secretMarker) {
			t.Fatalf("%q became %q", text, masked)
		}
	}
}

func TestPreview(t *testing.T) {
	s := newScanner(t)
	random, github := fake(base62, 32), "ghp_"+fake(base62, 36)
	for _, tc := range []struct {
		name string
		v    canonical.Value
		want string
	}{
		{"password", canonical.String(random), "[secret]"},
		{"command", canonical.String("login " + github + "\nexit"), "login [secret]\nexit"},
		{"tokens", value(t, `[%q, 1]`, random), `["[secret]",1]`},
		{"body", value(t, `{"a": %q, "secret": [%[1]q]}`, random), `{"a":"[secret]","secret":["[secret]"]}`},
		{"body", value(t, `{%q: "a@example.com"}`, github), `{"[secret]":"[mail]"}`},
		{"body", value(t, `[%q]`, pem()), `["[secret]"]`},
		{"body", value(t, `[%q]`, `curl -u "one:`+random+`" && curl -u "two:\`+random+`"`), `["curl -u [secret] && curl -u [secret]"]`},
		{"body", canonical.String(strings.Repeat(" ", 240) + github + strings.Repeat("é", 9)), strings.Repeat(" ", 240) + "[secret]éé…"},
		{"body", canonical.String(strings.Repeat(" ", 248) + github), strings.Repeat(" ", 248) + "[secret]"},
		{"body", canonical.String(random + strings.Repeat(" ", 300) + "key=" + random), "[secret]" + strings.Repeat(" ", 245) + "…"},
		{"body", canonical.String("\xff"), "[secret]"},
	} {
		if got := previewOf(s, tc.name, tc.v); got != tc.want {
			t.Errorf("got %q, want %q", got, tc.want)
		}
	}
}

func FuzzMask(f *testing.F) {
	s := newScanner(f)
	f.Add(strings.Join(ordinary, " "))
	f.Add(pem() + " key=" + fake(base62, 32))
	for _, texts := range personal {
		f.Add(strings.Join(texts, "\n"))
	}
	token := fake(hexDigits, 64)
	f.Fuzz(func(t *testing.T, text string) {
		checkMask(t, s, text)
		if strings.Contains(text, token[:12]) {
			return
		}
		half := len(text) / 2
		got := previewOf(s, "a", canonical.String(text[:half]+"gatelog_run_"+token+text[half:]))
		if len(got) > maxPreview || !utf8.ValidString(got) || strings.Contains(got, token[:12]) {
			t.Fatalf("preview is %q", got)
		}
	})
}
