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
