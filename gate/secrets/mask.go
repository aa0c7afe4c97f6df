package secrets

import (
	"cmp"
	"slices"
	"strings"
)

// A marker stands for what was masked.
type marker string

const (
	secretMarker marker = "[secret]"
	cardMarker   marker = "[card]"
	idMarker     marker = "[national id]"
	phoneMarker  marker = "[phone]"
	mailMarker   marker = "[mail]"
)

const (
	// maskSteps are added to the budget, as masking goes on past the first secret.
	maskSteps = 1 << 22

	// maxSearch limits the bytes read to find every occurrence of every secret.
	maxSearch = 1 << 30

	// maxRounds limits how often masking may uncover more to mask.
	maxRounds = 8
)

// A find is something to mask.
type find struct {
	span
	marker marker
}

// Mask replaces each secret in text, wherever it occurs, with [secret], and
// personal data with [card], [national id], [phone] or [mail]. Text that would
// take too long to mask is replaced whole.
func (s *Scanner) Mask(text string) string { return s.mask(text, make(secretSet)) }

// mask hides the known secrets too. It repeats until nothing is found, because
// a marker can give a neighbour the edge that a rule was missing.
func (s *Scanner) mask(text string, known secretSet) string {
	for range maxRounds {
		if !s.collector(len(text), known).plain(text) {
			break
		}
		finds := append(known.in(text, len(text)), personalData(text)...)
		if len(finds) == 0 {
			return text
		}
		text = replace(text, finds)
		clear(known)
	}
	return string(secretMarker)
}

// collector returns a scan that adds what it finds to known.
func (s *Scanner) collector(size int, known secretSet) *scan {
	sc := s.newScan(size, func(text string, secret span) bool {
		known[secret.of(text)] = true
		return len(known) <= maxSearch/size
	})
	sc.budget += maskSteps
	return sc
}

type secretSet map[string]bool

// in returns each occurrence of the secrets that starts in text[:limit].
func (set secretSet) in(text string, limit int) (finds []find) {
	for secret := range set {
		text := text[:min(len(text), limit+len(secret)-1)]
		for end := 0; ; {
			i := strings.Index(text[end:], secret)
			if i < 0 {
				break
			}
			end += i + len(secret)
			finds = append(finds, find{span{end - len(secret), end}, secretMarker})
		}
	}
	return finds
}

// replace puts one marker for each group of finds that overlap: [secret] if any
// of them is one, else that of the first and longest.
func replace(text string, finds []find) string {
	slices.SortStableFunc(finds, func(a, b find) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out strings.Builder
	done := 0
	for len(finds) > 0 {
		f := finds[0]
		for ; len(finds) > 0 && finds[0].start < f.end; finds = finds[1:] {
			if f.end = max(f.end, finds[0].end); finds[0].marker == secretMarker {
				f.marker = secretMarker
			}
		}
		out.WriteString(text[done:f.start])
		out.WriteString(string(f.marker))
		done = f.end
	}
	out.WriteString(text[done:])
	return out.String()
}
