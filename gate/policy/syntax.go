package policy

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cedar-policy/cedar-go"
	cedarast "github.com/cedar-policy/cedar-go/ast"
	"github.com/cedar-policy/cedar-go/x/exp/ast"

	"github.com/gatelog/gatelog/canonical/text"
)

// Cedar parses and compiles by recursion, and expands `x has a.b` by copying x.
// Without these limits a policy could overflow the stack, which no program can
// recover from, or take exponential time to load.
const (
	maxBrackets     = 64   // open at once
	maxOperators    = 1000 // applied one to the result of another, as in a || b || c
	maxNodesPerByte = 4    // of a rule's text, once expanded
)

// A source is the text of a policy and the name to report it by.
type source struct {
	name string
	text []byte
}

func (s source) errorAt(offset int, cause string) error {
	before := s.text[:offset]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return fmt.Errorf("%s:%d:%d: %s", s.name, line, column, text.Escape(cause))
}

// ruleAt returns the rule that starts at a position, for [Policy.Source].
func (s source) ruleAt(at cedar.Position) string {
	end := at.Offset
	for end < len(s.text)-1 && s.text[end] != ';' {
		n, _ := nextToken(s.text[end:])
		end += n
	}
	return fmt.Sprintf("// %s:%d\n%s;", s.name, at.Line, s.text[at.Offset:end])
}

// parse vets the rules one by one, then has Cedar read the whole text, so that
// only Cedar decides what the rules are.
func (s source) parse() (cedar.PolicyList, error) {
	start, depth := -1, 0
	for i := 0; i < len(s.text); {
		n, blank := nextToken(s.text[i:])
		if start < 0 && !blank {
			start = i
		}
		switch s.text[i] {
		case '(', '[', '{':
			if depth++; depth > maxBrackets {
				return nil, s.errorAt(i, fmt.Sprintf("brackets nest deeper than the limit of %d", maxBrackets))
			}
		case ')', ']', '}':
			depth--
		}
		last := s.text[i]
		if i += n; start >= 0 && (last == ';' || i == len(s.text)) {
			if err := s.vet(start, i); err != nil {
				return nil, err
			}
			start, depth = -1, 0
		}
	}
	list, err := cedar.NewPolicyListFromBytes(s.name, s.text)
	if err != nil {
		return nil, s.syntaxError(0, err)
	}
	return list, nil
}

// nextToken returns the length of the string, comment or other byte that b
// starts with, and whether it is one that Cedar ignores.
func nextToken(b []byte) (n int, blank bool) {
	through := func(end string) int {
		if i := bytes.Index(b[2:], []byte(end)); i >= 0 {
			return 2 + i + len(end)
		}
		return len(b)
	}
	switch {
	case bytes.HasPrefix(b, []byte("//")):
		return through("\n"), true
	case bytes.HasPrefix(b, []byte("/*")):
		return through("*/"), true
	case b[0] == '"':
		for n = 1; n < len(b) && b[n] != '"'; n++ {
			if b[n] == '\\' {
				n++
			}
		}
		return min(n+1, len(b)), false
	}
	return 1, b[0] <= ' '
}

// vet checks, without compiling it, that one rule is safe to compile.
func (s source) vet(start, end int) error {
	var parsed cedarast.Policy
	if err := parsed.UnmarshalCedar(s.text[start:end]); err != nil {
		return s.syntaxError(start, err)
	}
	nodes := maxNodesPerByte * (end - start)
	// Cedar joins the conditions with &&.
	for i, condition := range parsed.Conditions {
		if !fits(condition.Body, maxOperators-i, &nodes) {
			return s.errorAt(start, fmt.Sprintf("rule is too complex: the limits are %d operators in a chain and "+
				"%d terms for each byte; put long lists in a set", maxOperators, maxNodesPerByte))
		}
	}
	return nil
}

// fits reports whether n is within depth and *nodes, from which it takes its size.
func fits(n ast.IsNode, depth int, nodes *int) bool {
	*nodes--
	ok, root := depth >= 0 && *nodes >= 0, true
	ast.Inspect(ast.NewNode(n), func(child ast.IsNode) bool {
		if root {
			root = false
			return ok
		}
		ok = ok && fits(child, depth-1, nodes)
		return false
	})
	return ok
}

// syntaxError restates Cedar's error for the text from start. Cedar gives the
// position only within its message, and not always.
func (s source) syntaxError(start int, err error) error {
	located := regexp.MustCompile(`(?s)<input>:(\d+):(\d+)(?: "(?:[^"\\]|\\.)*")?: (.*)`)
	m := located.FindStringSubmatch(err.Error())
	if m == nil {
		return s.errorAt(start, err.Error())
	}
	line, _ := strconv.Atoi(m[1]) // too many digits leave it past the end, which seek allows
	column, _ := strconv.Atoi(m[2])
	offset, cause := s.seek(start, line, column), m[3]

	// For an unexpected token, Cedar gives the position of the one after it.
	if mismatch, ok := strings.CutPrefix(cause, "exact got "); ok {
		if i := strings.LastIndex(mismatch, " want "); i >= 0 {
			got, want := mismatch[:i], mismatch[i+len(" want "):]
			if got == "" {
				return s.errorAt(len(s.text)-1, fmt.Sprintf("expected `%s` before the end of the file", want))
			}
			if at := bytes.LastIndex(s.text[start:offset], []byte(got)); at >= 0 {
				offset = start + at
			}
			cause = fmt.Sprintf("expected `%s` but found `%s`", want, got)
		}
	}
	return s.errorAt(offset, cause)
}

// seek returns the offset of a line and column that are counted from start.
func (s source) seek(start, line, column int) int {
	rest := s.text[start:]
	for ; line > 1 && len(rest) > 0; line-- {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	for ; column > 1 && len(rest) > 0; column-- {
		_, size := utf8.DecodeRune(rest)
		rest = rest[size:]
	}
	return len(s.text) - len(rest)
}
