// Package cddl matches decoded CBOR against the part of CDDL (RFC 8610) that
// gatelog's specification uses, and refuses a schema that uses more. It shares
// no code with the decoders that it is compared with. Start with [Parse].
package cddl

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Schema is a set of rules. It is not safe for concurrent use.
type Schema struct {
	rules map[string]matcher
	// unmet has the line of each entry and alternative that has yet to match anything.
	unmet map[*int]bool
}

var token = regexp.MustCompile(`;.*|"[^"\\]*"|#6\.\d+|\.\.|//|=>|\d*\*\d*|-?\d+|\.?[a-z][a-z0-9-]*|\S`)

type parser struct {
	*Schema
	tokens []string
	lines  []int
	named  []string
}

type syntaxError struct{ error }

// Parse reads a schema.
func Parse(source string) (_ *Schema, err error) {
	p := &parser{Schema: &Schema{prelude(), map[*int]bool{}}}
	for i, line := range strings.Split(source, "\n") {
		for _, t := range token.FindAllString(line, -1) {
			if t[0] != ';' {
				p.tokens, p.lines = append(p.tokens, t), append(p.lines, i+1)
			}
		}
	}
	p.tokens, p.lines = append(p.tokens, "", ""), append(p.lines, 0, 0)
	defer func() {
		if r := recover(); r != nil {
			err = r.(syntaxError)
		}
	}()
	for p.tokens[0] != "" {
		name := p.next()
		if p.rules[name] != nil || slices.Contains(reserved, name) {
			p.fail("%s is already defined", name)
		}
		p.expect("=")
		p.rules[name] = p.choice()
	}
	for _, name := range p.named {
		if p.rules[name] == nil {
			p.fail("%s is not defined", name)
		}
	}
	return p.Schema, nil
}

func (p *parser) fail(format string, args ...any) {
	panic(syntaxError{fmt.Errorf("line %d: %s", p.lines[0], fmt.Sprintf(format, args...))})
}

func (p *parser) next() string {
	t := p.tokens[0]
	if t == "" {
		p.fail("the schema ends early")
	}
	p.tokens, p.lines = p.tokens[1:], p.lines[1:]
	return t
}

func (p *parser) accept(t string) bool { return p.tokens[0] == t && p.next() == t }

func (p *parser) expect(t string) {
	if !p.accept(t) {
		p.fail("want %s, not %s", t, p.tokens[0])
	}
}

func (p *parser) number() int64 {
	n, err := strconv.ParseInt(p.next(), 10, 64)
	if err != nil {
		p.fail("%v", err)
	}
	return n
}

// choice parses a type.
func (p *parser) choice() matcher {
	var alternatives []matcher
	for more := true; more; more = p.accept("/") {
		line := new(p.lines[0])
		m := p.controlled()
		p.unmet[line] = true
		alternatives = append(alternatives, func(v any) bool {
			ok := m(v)
			if ok {
				delete(p.unmet, line)
			}
			return ok
		})
	}
	return func(v any) bool { return slices.ContainsFunc(alternatives, func(m matcher) bool { return m(v) }) }
}

func (p *parser) controlled() matcher {
	if p.tokens[1] == ".." {
		low := p.number()
		p.next()
		return between(low, p.number())
	}
	base := p.simple()
	var control matcher
	switch {
	case p.accept(".size"):
		control = size(p.simple())
	case p.accept(".cbor"):
		control = embedded(p.simple())
	case p.accept(".gt"):
		control = above(p.number())
	case p.accept(".regexp"):
		re, err := regexp.Compile(`\A(?:` + strings.Trim(p.next(), `"`) + `)\z`)
		if err != nil {
			p.fail("%v", err)
		}
		control = pattern(re)
	default:
		return base
	}
	return func(v any) bool { return base(v) && control(v) }
}

func (p *parser) simple() matcher {
	if n, err := strconv.ParseInt(p.tokens[0], 10, 64); err == nil {
		p.next()
		return between(n, n)
	}
	switch t := p.next(); {
	case t == "(":
		m := p.choice()
		p.expect(")")
		return m
	case t == "{":
		return p.group("}").matchMap
	case t == "[":
		return p.group("]").matchArray
	case t[0] == '"':
		return equal(strings.Trim(t, `"`))
	case t[0] == '#':
		return tagged(strings.TrimPrefix(t, "#6."), p.simple())
	case isName(t):
		p.named = append(p.named, t)
		return func(v any) bool { return p.rules[t](v) }
	default:
		p.fail("want a type, not %s", t)
		return nil
	}
}

func isName(t string) bool { return t != "" && 'a' <= t[0] && t[0] <= 'z' }

func (p *parser) group(closer string) group {
	g := group{nil}
	for !p.accept(closer) {
		if p.accept("//") {
			g = append(g, nil)
		}
		g[len(g)-1] = append(g[len(g)-1], p.entry())
		p.accept(",")
	}
	return g
}

func (p *parser) entry() entry {
	const many = 1 << 30
	e := entry{least: 1, most: 1}
	if low, high, ok := strings.Cut(p.tokens[0], "*"); ok && !strings.HasPrefix(low, `"`) {
		p.next()
		e.least, _ = strconv.Atoi(low)
		if e.most, _ = strconv.Atoi(high); high == "" {
			e.most = many
		}
	} else if p.accept("?") {
		e.least = 0
	} else if p.accept("+") {
		e.most = many
	}
	switch {
	case p.accept("("):
		if e.group = p.group(")"); e.least != 1 || e.most != 1 {
			p.fail("a group within a group occurs once")
		}
		return e
	case p.tokens[1] == ":" && isName(p.tokens[0]):
		e.key = equal(p.next())
		p.next()
	case p.tokens[1] == ":" || p.tokens[1] == "=>":
		e.key = p.simple()
		p.next()
	}
	e.value = p.choice()
	return e
}
