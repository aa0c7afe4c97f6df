package secrets

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A rule is a [[rules]] table of gitleaks' configuration.
type rule struct {
	Regex       *regexp.Regexp
	SecretGroup int
	Entropy     float64  // a secret must have more
	Keywords    []string // in lower case; one must occur before Regex is worth running
	Path        string
	Allowlists  []allowlist
}

// An allowlist describes a rule's false alarms.
type allowlist struct {
	Condition   string
	RegexTarget string
	Regexes     []*regexp.Regexp
	Stopwords   []string
}

func parseRules(config string) ([]rule, error) {
	var file struct {
		Allowlist allowlist
		Rules     []rule
	}
	if err := toml.Unmarshal([]byte(config), &file); err != nil {
		return nil, err
	}
	// A rule with a path is about files, and our text has no file name.
	rules := slices.DeleteFunc(file.Rules, func(r rule) bool { return r.Path != "" || r.Regex == nil })
	if len(rules) == 0 {
		return nil, errors.New("there are none")
	}
	for i := range rules {
		r := &rules[i]
		for j, keyword := range r.Keywords {
			r.Keywords[j] = strings.ToLower(keyword)
		}
		// Only the match may excuse a secret, not its file or the rest of its line.
		r.Allowlists = slices.DeleteFunc(append(r.Allowlists, file.Allowlist), func(a allowlist) bool {
			return a.Condition == "AND" || a.RegexTarget == "line"
		})
	}
	return rules, nil
}

// finds reports whether r finds a secret in text, of which lower is the lower case.
func (r *rule) finds(text, lower string) bool {
	if len(r.Keywords) > 0 && !containsAny(lower, r.Keywords) {
		return false
	}
	for _, groups := range r.Regex.FindAllStringSubmatch(text, -1) {
		match := strings.Trim(groups[0], "\n")
		secret := cmp.Or(cmp.Or(groups[1:]...), match)
		if 0 < r.SecretGroup && r.SecretGroup < len(groups) {
			secret = groups[r.SecretGroup]
		}
		if r.Entropy > 0 && entropy(secret) <= r.Entropy {
			continue
		}
		if !slices.ContainsFunc(r.Allowlists, func(a allowlist) bool { return a.excuses(match, secret) }) {
			return true
		}
	}
	return false
}

func (a allowlist) excuses(match, secret string) bool {
	target := secret
	if a.RegexTarget == "match" {
		target = match
	}
	return containsAny(strings.ToLower(secret), a.Stopwords) ||
		slices.ContainsFunc(a.Regexes, func(re *regexp.Regexp) bool { return re.MatchString(target) })
}

func containsAny(s string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s, word) })
}

// entropy is Shannon's, in bits for each byte.
func entropy(s string) (bits float64) {
	var counts [256]int
	for _, c := range []byte(s) {
		counts[c]++
	}
	for _, n := range counts {
		if n > 0 {
			p := float64(n) / float64(len(s))
			bits -= p * math.Log2(p)
		}
	}
	return bits
}
