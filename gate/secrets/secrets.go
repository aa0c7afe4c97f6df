// Package secrets recognises credentials in text, so that the gate can keep
// them out of the permanent log. Make one [Scanner] with [New] and share it.
//
// The rules are gitleaks' defaults. Its detector is not used: it would link in
// archive readers, a template engine and a terminal UI, and it lets the text
// under test exempt itself with a comment.
package secrets

import (
	"fmt"
	"strings"
	"sync"

	"github.com/zricethezav/gitleaks/v8/config"
)

// A Scanner is safe for concurrent use.
type Scanner struct {
	rules []rule

	mu   sync.RWMutex
	safe map[string]bool // names that have passed; never a secret
}

// New compiles the rules, which takes tens of milliseconds.
func New() (*Scanner, error) {
	rules, err := parseRules(config.DefaultConfig)
	if err != nil {
		return nil, fmt.Errorf("loading the rules for secrets: %w", err)
	}
	return &Scanner{rules: rules, safe: make(map[string]bool)}, nil
}

// Contains reports whether any rule finds a secret in text.
func (s *Scanner) Contains(text string) bool {
	lower := strings.ToLower(text)
	for i := range s.rules {
		if s.rules[i].finds(text, lower) {
			return true
		}
	}
	return false
}
