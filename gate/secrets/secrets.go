// Package secrets recognises credentials and personal data in text, so that the
// gate can keep them out of what it stores. Make one [Scanner] with [New] and
// share it.
//
// The rules are gitleaks' defaults, and one for gatelog's own tokens. Its
// detector is not used: it would link in archive readers, a template engine and
// a terminal UI, and it lets the text under test exempt itself with a comment.
//
// One pass finds the words that a rule's matches start with, and the rule is
// tried only there. Work is limited in proportion to the text, and text that
// would take more counts as a secret.
package secrets

import (
	"fmt"
	"sync"

	"github.com/zricethezav/gitleaks/v8/config"

	"github.com/gatelog/gatelog/canonical"
)

// A Scanner is safe for concurrent use.
type Scanner struct {
	triggers *index[*rule]

	mu   sync.RWMutex
	safe map[string]bool // names that have passed; never a secret
}

// New compiles the rules, which takes a few milliseconds.
func New() (*Scanner, error) {
	rules, err := parseRules(config.DefaultConfig)
	if err != nil {
		return nil, fmt.Errorf("loading the rules for secrets: %w", err)
	}
	s := &Scanner{triggers: new(index[*rule]), safe: make(map[string]bool)}
	for _, r := range rules {
		words := r.pattern.prefixes()
		if r.sweeps = words == nil; r.sweeps {
			words = r.Keywords
		}
		if len(words) == 0 {
			return nil, fmt.Errorf("loading the rules for secrets: nothing would trigger %q", r.Regex)
		}
		for _, word := range words {
			s.triggers.add(word, r)
		}
	}
	return s, nil
}

// Contains reports whether text holds a secret.
func (s *Scanner) Contains(text string) bool {
	return !s.newScan(len(text), stop).plain(text)
}

// InValue reports whether any string or member name in v holds a secret, or v
// cannot be read. A string is also judged as assigned to the nearest member
// that it is in, or else to name.
func (s *Scanner) InValue(name string, v canonical.Value) bool {
	return !s.newScan(len(v), stop).value(name, v)
}

func stop(string, span) bool { return false }
