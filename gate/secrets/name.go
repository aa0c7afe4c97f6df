package secrets

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/gatelog/gatelog/receipt"
)

const (
	// Words are shorter than this or have no digits. Keys and tokens are neither.
	minToken = 20

	maxCached = 4096
)

// SafeName reports whether a name from an agent may be logged in clear: it is
// a [receipt.IsName], no rule finds a secret in it, and it has no UUID and no
// unbroken run of 20 letters and digits with a digit among them.
func (s *Scanner) SafeName(name string) bool {
	s.mu.RLock()
	known := s.safe[name]
	s.mu.RUnlock()
	if known {
		return true
	}
	if !receipt.IsName(name) || hasToken(name) || s.Contains(name) {
		return false
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.safe) >= maxCached {
		clear(s.safe) // the few names in real use are soon back
	}
	s.safe[strings.Clone(name)] = true // a substring would pin the whole request
	return true
}

// hasToken reports whether name has a UUID in it, or a long unbroken run of
// letters and digits.
func hasToken(name string) bool {
	for word := range strings.FieldsFuncSeq(name, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
		if len(word) >= minToken && strings.ContainsFunc(word, unicode.IsDigit) {
			return true
		}
	}
	return uuid().MatchString(name)
}

var uuid = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){4}`) })

// ordinaryEnd matches the end of a name for a key or token that grants nothing.
var ordinaryEnd = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:(?:idempotency|idempotence|dedupe?|deduplication|cache|sort|range|partition|shard|row|` +
		`primary|foreign|public|object|routing)[ _.-]?key|(?:idempotency|page|paging|pagination|next|prev|previous|` +
		`continuation|cursor|sync)[ _.-]?token)s?$`)
})

// trimOrdinary takes such an end off name, if it starts a word. What is left
// may still tell of a secret, as in secret_cache_key.
func trimOrdinary(name string) string {
	match := ordinaryEnd().FindStringIndex(name)
	if match == nil {
		return name
	}
	before, first := rune(byteAt(name, match[0]-1)), rune(name[match[0]])
	if !unicode.IsLetter(before) || unicode.IsLower(before) && unicode.IsUpper(first) {
		return name[:match[0]]
	}
	return name
}
