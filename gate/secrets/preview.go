package secrets

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gatelog/gatelog/canonical"
)

const (
	maxPreview = 256
	ellipsis   = "…"
)

// Preview returns the start of v, masked, in at most 256 bytes of UTF-8: a
// string as it is, and any other value like JSON but with nothing escaped.
// name is as for [Scanner.InValue].
func (s *Scanner) Preview(name string, v canonical.Value) string {
	known := make(secretSet)
	if !s.collector(len(v), known).value(name, v) {
		return string(secretMarker)
	}
	text, ok := v.AsString()
	if !ok {
		data, err := v.AppendJSON(nil)
		if err != nil {
			return string(secretMarker)
		}
		text = unescaper().Replace(string(data))
	}
	if text = s.mask(text, known); len(text) <= maxPreview {
		return text
	}
	cut := maxPreview - len(ellipsis)
	for !utf8.RuneStart(text[cut]) {
		cut--
	}
	return text[:cut] + ellipsis
}

// unescaper undoes the escapes of canonical JSON, behind which a secret would
// not look like itself.
var unescaper = sync.OnceValue(func() *strings.Replacer {
	var pairs []string
	for c := range rune(utf8.RuneSelf) {
		quoted, _ := jsontext.AppendQuote(nil, string(c)) // ASCII is valid UTF-8
		if quoted[1] == '\\' {
			pairs = append(pairs, string(quoted[1:len(quoted)-1]), string(c))
		}
	}
	return strings.NewReplacer(pairs...)
})
