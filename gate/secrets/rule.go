package secrets

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A rule is a [[rules]] table of gitleaks' configuration.
type rule struct {
	Regex       string
	SecretGroup int
	Entropy     float64 // a secret must have more
	Keywords    []string
	Path        string
	Allowlists  []*allowlist

	pattern *pattern // Regex without its lead
	lead    int      // how many bytes the lead can match
	sweeps  bool     // pattern has no prefixes, so a keyword has it tried everywhere
}

// An allowlist describes a rule's false alarms.
type allowlist struct {
	Condition   string
	RegexTarget string
	Regexes     []*pattern
	Stopwords   []string

	stopwords *index[struct{}]
}

// ownTokens is gatelog's own rule. No allowlist applies to it.
const ownTokens = `gatelog_(?:(?:agent|run|auditor)_[[:xdigit:]]{64}|pass_[\w-]{32,})`

// Rules for an assignment lead with the start of the variable's name. That
// decides nothing but what allowlists see, and would hide the rule's prefixes.
const (
	leadClass = `[\w.-]`
	leadMost  = 50
)

var (
	leadExpr  = fmt.Sprintf("%s{0,%d}?", leadClass, leadMost)
	leadChars = classOf(mustCompile(leadClass).tree)
)

func parseRules(config string) ([]*rule, error) {
	var file struct {
		Allowlist allowlist
		Rules     []*rule
	}
	if err := toml.Unmarshal([]byte(config), &file); err != nil {
		return nil, err
	}
	// A rule with a path is about files, and our text has no file name.
	rules := slices.DeleteFunc(file.Rules, func(r *rule) bool { return r.Path != "" || r.Regex == "" })
	if len(rules) == 0 {
		return nil, errors.New("there are none")
	}
	for _, r := range rules {
		// Only the match may excuse a secret, not its file or the rest of its line.
		r.Allowlists = slices.DeleteFunc(append(r.Allowlists, &file.Allowlist), func(a *allowlist) bool {
			return a.Condition == "AND" || a.RegexTarget == "line"
		})
		for _, a := range r.Allowlists {
			a.indexStopwords()
		}
	}
	rules = append(rules, &rule{Regex: ownTokens})
	for _, r := range rules {
		var err error
		if r.pattern, err = compile(strings.ReplaceAll(r.Regex, leadExpr, "")); err != nil {
			return nil, err
		}
		r.lead = leadMost * strings.Count(r.Regex, leadExpr)
	}
	return rules, nil
}

func (a *allowlist) indexStopwords() {
	if a.stopwords == nil && len(a.Stopwords) > 0 {
		a.stopwords = new(index[struct{}])
		for _, word := range a.Stopwords {
			a.stopwords.add(word, struct{}{})
		}
	}
}

// maxDelimiter is the most that a rule matches after a secret to see it end.
const maxDelimiter = len(`\n`)

// judge returns what to hide of the match that m has just made at start, unless
// it is a false alarm. The rule's previous match ended at floor.
func (r *rule) judge(m *matcher, floor, start int) (hide span, ok bool) {
	for floor = max(floor, start-r.lead); start > floor && leadChars.width(m.text[:start], start-1) > 0; {
		start--
	}
	whole := span{start, m.end}
	hide, first := whole, math.MaxInt
	for _, g := range m.groups {
		if g.start < g.end && (g.number == r.SecretGroup || r.SecretGroup == 0 && g.number < first) {
			hide, first = g.span, g.number
		}
	}
	match, secret := strings.Trim(whole.of(m.text), "\n"), hide.of(m.text)
	if r.Entropy > 0 && entropy(secret) <= r.Entropy ||
		slices.ContainsFunc(r.Allowlists, func(a *allowlist) bool { return a.excuses(m, match, secret) }) {
		return span{}, false
	}
	if whole.end-hide.end > maxDelimiter { // the group is only a piece of the secret
		return whole, true
	}
	return hide, true
}

func (a *allowlist) excuses(m *matcher, match, secret string) bool {
	target := secret
	if a.RegexTarget == "match" {
		target = match
	}
	return a.stopwords != nil && !a.stopwords.each(secret, func(int, struct{}) bool { return false }) ||
		slices.ContainsFunc(a.Regexes, func(p *pattern) bool { return m.within(p, target) })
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
