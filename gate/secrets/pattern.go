package secrets

import (
	"fmt"
	"regexp/syntax"
	"slices"
)

// A pattern is a regular expression that is matched at one given position, by
// backtracking. Package regexp gives the same answers, but it is many times
// slower on the rules' long counted repeats, and its work cannot be metered.
type pattern struct {
	expr  string
	tree  *syntax.Regexp
	first step
}

// A step reports whether the rest of a pattern matches at m.text[i:].
type step func(m *matcher, i int) bool

// maxRepeats stands in for no limit on the repeats of more than one character,
// as each takes stack. Only allowlists have any, so it errs towards secrecy.
const maxRepeats = 64

func compile(expr string) (*pattern, error) {
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("compiling a pattern: %w", err)
	}
	return &pattern{expr, tree, link(tree, func(m *matcher, i int) bool { m.end = i; return true })}, nil
}

func mustCompile(expr string) *pattern {
	p, err := compile(expr)
	if err != nil {
		panic(err)
	}
	return p
}

// UnmarshalText lets a pattern be read from the rules' TOML.
func (p *pattern) UnmarshalText(expr []byte) error {
	compiled, err := compile(string(expr))
	if err == nil {
		*p = *compiled
	}
	return err
}

// link returns the step that matches re and then next.
func link(re *syntax.Regexp, next step) step {
	if class := classOf(re); class != nil {
		return class.once(next)
	}
	switch re.Op {
	case syntax.OpEmptyMatch:
	case syntax.OpLiteral:
		for _, r := range slices.Backward(re.Rune) {
			next = classOf(&syntax.Regexp{Op: re.Op, Flags: re.Flags, Rune: []rune{r}}).once(next)
		}
	case syntax.OpConcat:
		for _, sub := range slices.Backward(re.Sub) {
			next = link(sub, next)
		}
	case syntax.OpAlternate:
		var branches []step
		for _, sub := range re.Sub {
			branches = append(branches, link(sub, next))
		}
		return either(branches...)
	case syntax.OpCapture:
		return capture(re, next)
	case syntax.OpStar:
		return repeat(re, 0, -1, next)
	case syntax.OpPlus:
		return repeat(re, 1, -1, next)
	case syntax.OpQuest:
		return repeat(re, 0, 1, next)
	case syntax.OpRepeat:
		return repeat(re, re.Min, re.Max, next)
	default:
		return assert(assertions[re.Op], next)
	}
	return next
}

func either(branches ...step) step {
	return func(m *matcher, i int) bool {
		if m.spend(len(branches)) {
			for _, branch := range branches {
				if branch(m, i) {
					return true
				}
			}
		}
		return false
	}
}

// capture records a group on the way back from a match, so that backtracking
// has nothing to undo.
func capture(re *syntax.Regexp, next step) step {
	inside := link(re.Sub[0], func(m *matcher, i int) bool {
		ok := next(m, i)
		if ok {
			m.groups = append(m.groups, group{re.Cap, span{-1, i}})
		}
		return ok
	})
	return func(m *matcher, i int) bool {
		ok := inside(m, i)
		if ok {
			open := slices.IndexFunc(m.groups, func(g group) bool { return g.number == re.Cap && g.start < 0 })
			m.groups[open].start = i
		}
		return ok
	}
}

// repeat matches re's operand from least to most times; -1 is any number.
func repeat(re *syntax.Regexp, least, most int, next step) step {
	lazy := re.Flags&syntax.NonGreedy != 0
	if class := classOf(re.Sub[0]); class != nil {
		run := class.run(least, most, lazy, next)
		if most < 0 && re.Sub[0].Op == syntax.OpAnyCharNotNL {
			return class.remember(run)
		}
		return run
	}
	if most < 0 {
		most = least + maxRepeats
	}
	rest := next
	for ; most > 0; most-- {
		switch rest = link(re.Sub[0], rest); {
		case most > least && lazy:
			rest = either(next, rest)
		case most > least:
			rest = either(rest, next)
		}
	}
	return rest
}

// assertions lacks only OpNoMatch, and the zero EmptyOp never holds.
var assertions = map[syntax.Op]syntax.EmptyOp{
	syntax.OpBeginLine: syntax.EmptyBeginLine, syntax.OpEndLine: syntax.EmptyEndLine,
	syntax.OpBeginText: syntax.EmptyBeginText, syntax.OpEndText: syntax.EmptyEndText,
	syntax.OpWordBoundary: syntax.EmptyWordBoundary, syntax.OpNoWordBoundary: syntax.EmptyNoWordBoundary,
}

func assert(want syntax.EmptyOp, next step) step {
	return func(m *matcher, i int) bool {
		// Bytes will do for runes: no assertion tells apart those beyond ASCII.
		before, after := rune(-1), rune(-1)
		if i > 0 {
			before = rune(m.text[i-1])
		}
		if i < len(m.text) {
			after = rune(m.text[i])
		}
		return syntax.EmptyOpContext(before, after)&want != 0 && next(m, i)
	}
}
