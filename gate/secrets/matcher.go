package secrets

import (
	"regexp/syntax"
	"slices"
)

// A span is text[start:end].
type span struct{ start, end int }

func (s span) of(text string) string { return text[s.start:s.end] }

// A matcher runs patterns on a text. Once its budget of steps is spent,
// nothing matches, and the caller must assume the worst.
type matcher struct {
	text     string
	budget   int
	deadEnds map[*class][]span // see [class.remember]

	// Of the last match:
	end    int
	groups []group // those that took part
}

type group struct {
	number int
	span
}

func (m *matcher) read(text string) { m.text, m.deadEnds = text, nil }

func (m *matcher) spent() bool { return m.budget < 0 }

func (m *matcher) spend(steps int) bool {
	m.budget -= steps
	return !m.spent()
}

// at reports whether p matches at i.
func (m *matcher) at(p *pattern, i int) bool {
	m.groups = m.groups[:0]
	return m.spend(1) && p.first(m, i)
}

// within reports whether p matches anywhere in another text, on m's budget.
func (m *matcher) within(p *pattern, text string) bool {
	own, deadEnds := m.text, m.deadEnds
	defer func() { m.text, m.deadEnds = own, deadEnds }()
	m.read(text)
	last := len(text)
	if p.tree.Op == syntax.OpConcat && p.tree.Sub[0].Op == syntax.OpBeginText {
		last = 0
	}
	for i := 0; i <= last; i++ {
		if m.at(p, i) {
			return true
		}
	}
	return false
}

const (
	maxDeadEnds = 24 // more lines than a rule spans
	lookupSteps = 8  // about what a look at them costs
)

// remember wraps an endless run of c, which fails from anywhere in a stretch if
// it fails from its start. Without that, rules that span lines with .* would be
// exponential in the lines of a script, and quadratic in the length of one.
func (c *class) remember(run step) step {
	return func(m *matcher, i int) bool {
		if slices.ContainsFunc(m.deadEnds[c], func(s span) bool { return s.start <= i && i <= s.end }) {
			m.spend(lookupSteps)
			return false
		}
		if run(m, i) {
			return true
		}
		if m.deadEnds == nil {
			m.deadEnds = make(map[*class][]span)
		}
		known := m.deadEnds[c]
		if len(known) == maxDeadEnds {
			known = slices.Delete(known, 0, 1)
		}
		end, _ := c.take(m, i, -1)
		m.deadEnds[c] = append(known, span{i, end})
		m.spend(lookupSteps)
		return false
	}
}
