package secrets

import (
	"maps"
	"slices"
	"strings"

	"github.com/gatelog/gatelog/receipt"
)

const (
	// maxKnown limits the distinct secrets that are looked for all over a call.
	maxKnown = 256

	// maxPreviews keeps many fields from costing what one long field may not.
	maxPreviews = 64
)

// Findings are the secrets of one call. What a rule recognises in one place is
// a secret in every other, where no rule might know it.
type Findings struct {
	scanner *Scanner
	action  *receipt.Action
	known   secretSet
	fields  []int // those that hold a secret, in order
	// partial is set if known may lack some, so that nothing can be shown.
	partial bool
}

// InCall finds the secrets in an action and in the note that comes with it.
func (s *Scanner) InCall(a *receipt.Action, note string) *Findings {
	found := &Findings{scanner: s, action: a}
	size := len(a.Tool) + len(note)
	var recognised []int
	for i, f := range a.Fields {
		size += len(f.Name) + len(f.Value)
		if s.InValue(f.Name, f.Value) {
			recognised = append(recognised, i)
		}
	}
	if recognised == nil && (note == "" || !s.Contains(note)) {
		return found
	}

	found.known = make(secretSet)
	sc := s.collector(size, found.known) // one budget for the whole call
	found.partial = !sc.plain(note) || slices.ContainsFunc(recognised, func(i int) bool {
		return !sc.value(a.Fields[i].Name, a.Fields[i].Value)
	}) || len(found.known) > maxKnown
	if found.partial {
		found.known = nil
	}
	for i, f := range a.Fields {
		// A value's encoding has its strings as they are, with nothing escaped.
		if found.partial || slices.Contains(recognised, i) || found.known.anyIn(string(f.Value)) {
			found.fields = append(found.fields, i)
		}
	}
	return found
}

// InNames reports whether the name of the tool or of a field holds a secret.
func (f *Findings) InNames() bool {
	secret := func(name string) bool {
		return name != "" && (f.known.anyIn(name) || !f.scanner.SafeName(name) && f.scanner.Contains(name))
	}
	return secret(f.action.Tool) || slices.ContainsFunc(f.action.Fields, func(field receipt.Field) bool { return secret(field.Name) })
}

// InFields reports whether any field is to be withheld.
func (f *Findings) InFields() bool { return len(f.fields) > 0 }

// Withhold reports whether field i is to be withheld, and if so gives the
// masked start of its value.
func (f *Findings) Withhold(i int) (preview string, withhold bool) {
	rank, withhold := slices.BinarySearch(f.fields, i)
	switch {
	case !withhold:
		return "", false
	case f.partial || rank >= maxPreviews:
		return string(secretMarker), true
	}
	return f.scanner.preview(f.action.Fields[i].Value, f.secrets()), true
}

// Mask is [Scanner.Mask] for the call's note.
func (f *Findings) Mask(note string) string {
	if f.partial {
		return string(secretMarker)
	}
	return f.scanner.mask(note, f.secrets())
}

// secrets returns a copy, since masking uses up the set that it is given.
func (f *Findings) secrets() secretSet {
	known := make(secretSet, len(f.known))
	maps.Copy(known, f.known)
	return known
}

func (set secretSet) anyIn(text string) bool {
	for secret := range set {
		if strings.Contains(text, secret) {
			return true
		}
	}
	return false
}
