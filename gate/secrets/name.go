package secrets

import "strings"

const (
	maxName = 64

	// Words are shorter than this or have no digits. Keys and tokens are neither.
	minToken = 20

	maxCached = 4096
)

// SafeName reports whether a name from an agent may be logged in clear: it is
// at most 64 bytes of letters, digits and -_.:/@+, no rule finds a secret in it,
// and it has no unbroken run of 20 letters and digits with a digit among them.
func (s *Scanner) SafeName(name string) bool {
	s.mu.RLock()
	known := s.safe[name]
	s.mu.RUnlock()
	if known {
		return true
	}
	if !plain(name) || s.Contains(name) {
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

// plain reports whether name is short, in the alphabet, and free of tokens.
func plain(name string) bool {
	if len(name) > maxName {
		return false
	}
	run, digit := 0, false
	for _, c := range []byte(name) {
		switch {
		case '0' <= c && c <= '9':
			run, digit = run+1, true
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z':
			run++
		case strings.IndexByte("-_.:/@+", c) >= 0:
			run, digit = 0, false
		default:
			return false
		}
		if digit && run >= minToken {
			return false
		}
	}
	return true
}
