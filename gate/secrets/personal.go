package secrets

import (
	"math"
	"regexp/syntax"
	"strings"
	"sync"
)

// A form is one way to write a kind of personal data.
type form struct {
	marker  marker
	pattern *pattern
	valid   func(match string) bool // nil if the shape is enough
}

var forms = sync.OnceValue(func() []form {
	return []form{
		{cardMarker, mustCompile(`\d{13,19}`), isCard},
		{cardMarker, mustCompile(`\d{4}(?:[ -]\d{4}){3}`), isCard},
		{cardMarker, mustCompile(`\d{4}(?:[ -]\d{4}){3}[ -]\d{3}`), isCard},
		{cardMarker, mustCompile(`\d{4}[ -]\d{6}[ -]\d{4,5}`), isCard},

		{idMarker, mustCompile(`\d{3}(?:-\d\d-| \d\d )\d{4}`), isSSN},
		{idMarker, mustCompile(`[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z](?: ?\d\d){3} ?[A-D]`), nil}, // UK
		{idMarker, mustCompile(`[\dXYZ]\d{7}-?[A-Z]`), isSpanishID},
		{idMarker, mustCompile(`\d{3}\.\d{3}\.\d{3}-\d\d`), isCPF},
		{idMarker, mustCompile(`[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx]`), isChineseID},
		{idMarker, mustCompile(`[A-Z]{6}\d\d[A-EHLMPRST][0-7]\d[A-Z]\d{3}[A-Z]`), nil}, // Italy

		{phoneMarker, mustCompile(`\+[1-9](?:\d{9,14}|\d{0,2}(?:\.\d{3}){2}\.\d{4}|\d{0,2}(?:\.\d{1,2}){5})`), nil},
		{phoneMarker, mustCompile(`\+[1-9](?:\d{0,2}[ (-]|\d{3,4} )(?:[ ()-]{0,2}\d){6,13}\b`), isPhone},
		{phoneMarker, mustCompile(`(?:1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .-]|[2-9]\d\d(?:-\d{3}-|\.\d{3}\.| [2-9]\d\d[ -]))\d{4}`), nil}, // North America
		{phoneMarker, mustCompile(`(?:\(0[1-9]\d{0,3}\) ?|0[1-9]\d{0,3}[ -])\d{3,4}[ -]?\d{3,4}`), isPhone},                            // with a trunk prefix
		{phoneMarker, mustCompile(`0[1-9](?:[ .-]\d\d){4}|07\d{9}`), nil},                                                              // France; UK mobiles

		// It takes in the start of an scp path, so that isMail can refuse it.
		{mailMarker, mustCompile(`[\w\p{Latin}][\w\p{Latin}.%+'-]{0,63}@(?:[\d\p{Latin}-]{1,63}\.){1,8}\p{Latin}{2,24}(?::[/~]\w+)?`), isMail},
	}
})

func personalData(text string) (finds []find) {
	m := &matcher{text: text, budget: math.MaxInt} // every form is of bounded length
	forms := forms()
	for i, r := range text {
		if r <= ' ' || !startsWord(text, i) {
			continue
		}
		for _, f := range forms {
			if m.at(f.pattern, i) && endsWord(text, m.end) && (f.valid == nil || f.valid(text[i:m.end])) {
				finds = append(finds, find{span{i, m.end}, f.marker})
			}
		}
	}
	return finds
}

// startsWord reports whether text[i] is not within a word or a longer number.
// An escape such as \n parts words, since text often quotes JSON.
func startsWord(text string, i int) bool {
	escapeAt := func(j int) bool { return byteAt(text, j) == '\\' && strings.IndexByte("nrt", byteAt(text, j+1)) >= 0 }
	return escapeAt(i-2) || !escapeAt(i-1) && !continues(byteAt(text, i-1), byteAt(text, i-2))
}

func endsWord(text string, i int) bool { return !continues(byteAt(text, i), byteAt(text, i+1)) }

// continues reports whether the two bytes nearest to a match make it part of
// something longer, such as a hash, a UUID, a version or a fraction.
func continues(near, far byte) bool {
	return syntax.IsWordChar(rune(near)) || (near == '-' || near == '.') && isDigit(far)
}

func byteAt(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}
