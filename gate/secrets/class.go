package secrets

import (
	"regexp/syntax"
	"unicode"
	"unicode/utf8"
)

// A class is a set of characters.
type class struct {
	ascii  [utf8.RuneSelf]bool
	ranges []rune // pairs of first and last
}

// classOf returns nil unless re matches exactly one character.
func classOf(re *syntax.Regexp) *class {
	var ranges []rune
	switch {
	case re.Op == syntax.OpCharClass:
		ranges = re.Rune
	case re.Op == syntax.OpAnyChar:
		ranges = []rune{0, unicode.MaxRune}
	case re.Op == syntax.OpAnyCharNotNL:
		ranges = []rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}
	case re.Op == syntax.OpLiteral && len(re.Rune) == 1:
		r := re.Rune[0]
		ranges = []rune{r, r}
		for f := unicode.SimpleFold(r); f != r && re.Flags&syntax.FoldCase != 0; f = unicode.SimpleFold(f) {
			ranges = append(ranges, f, f)
		}
	default:
		return nil
	}
	c := &class{ranges: ranges}
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1] && r < utf8.RuneSelf; r++ {
			c.ascii[r] = true
		}
	}
	return c
}

// width returns the length of the character at text[i], or 0 if c lacks it.
func (c *class) width(text string, i int) int {
	switch {
	case i == len(text):
	case text[i] >= utf8.RuneSelf:
		r, size := utf8.DecodeRuneInString(text[i:])
		for j := 0; j < len(c.ranges); j += 2 {
			if c.ranges[j] <= r && r <= c.ranges[j+1] {
				return size
			}
		}
	case c.ascii[text[i]]:
		return 1
	}
	return 0
}

func (c *class) once(next step) step {
	return func(m *matcher, i int) bool {
		size := c.width(m.text, i)
		return size > 0 && m.spend(1) && next(m, i+size)
	}
}

// take passes over up to most characters of c, or any number if most is negative.
func (c *class) take(m *matcher, i, most int) (end, count int) {
	text := m.text
	for ; count != most; count++ {
		if i < len(text) && text[i] < utf8.RuneSelf && c.ascii[text[i]] { // width is too large to inline
			i++
			continue
		}
		size := c.width(text, i)
		if size == 0 {
			break
		}
		i += size
	}
	m.spend(count)
	return i, count
}

// run repeats c in a loop, so that a long run takes no stack.
func (c *class) run(least, most int, lazy bool, next step) step {
	if lazy {
		return func(m *matcher, i int) bool {
			i, count := c.take(m, i, least)
			for ; count >= least && m.spend(1); count++ {
				if next(m, i) {
					return true
				}
				size := c.width(m.text, i)
				if size == 0 || count == most {
					break
				}
				i += size
			}
			return false
		}
	}
	return func(m *matcher, start int) bool {
		for i, count := c.take(m, start, most); count >= least && m.spend(1); count-- {
			if next(m, i) {
				return true
			}
			_, size := utf8.DecodeLastRuneInString(m.text[start:i])
			i -= size
		}
		return false
	}
}
