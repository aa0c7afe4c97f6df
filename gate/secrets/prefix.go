package secrets

import (
	"regexp/syntax"
	"slices"
	"unicode"
)

const (
	minPrefix   = 2
	maxPrefixes = 64
	maxChoices  = 4 // of a character, for it to count as part of a prefix
)

// prefixes returns words in lower case, one of which starts every match of p,
// or nil if there are no such words worth looking for.
func (p *pattern) prefixes() []string {
	words, _ := extend([]string{""}, p.tree)
	if slices.ContainsFunc(words, func(word string) bool { return len(word) < minPrefix }) {
		return nil
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// extend appends to words what re can start with, and reports whether that was
// all of re, so that what follows re can be appended in turn.
func extend(words []string, re *syntax.Regexp) (longer []string, whole bool) {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpWordBoundary:
		return words, true
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			if words, whole = extendBy(words, []rune{r, r}); !whole {
				break
			}
		}
		return words, whole
	case syntax.OpCharClass:
		return extendBy(words, re.Rune)
	case syntax.OpCapture, syntax.OpConcat:
		for _, sub := range re.Sub {
			if words, whole = extend(words, sub); !whole {
				break
			}
		}
		return words, whole
	case syntax.OpQuest:
		longer, whole = extend(words, re.Sub[0])
		return slices.Concat(words, longer), whole
	case syntax.OpAlternate:
		whole = true
		for _, sub := range re.Sub {
			branch, all := extend(words, sub)
			longer, whole = append(longer, branch...), whole && all
		}
		return longer, whole
	}
	return words, false
}

// extendBy appends to words each character in some ranges, if they are few.
func extendBy(words []string, ranges []rune) (longer []string, whole bool) {
	var choices []rune
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			if lower := unicode.ToLower(r); !slices.Contains(choices, lower) {
				choices = append(choices, lower)
			}
			if r > unicode.MaxASCII || len(choices) > maxChoices || len(choices)*len(words) > maxPrefixes {
				return words, false
			}
		}
	}
	for _, word := range words {
		for _, r := range choices {
			longer = append(longer, word+string(r))
		}
	}
	return longer, true
}
