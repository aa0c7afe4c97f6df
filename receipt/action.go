package receipt

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gatelog/gatelog/canonical"
)

// MaxFields bounds the arguments of an action, and separately its bindings.
const MaxFields = 1024

// An Action is a tool call, as it is approved and as its hash enters the log.
// Each field has a salt of its own, so that one can be withheld while the rest
// still verify, and none can be guessed from the hash.
type Action struct {
	Tool string
	// ToolSalt is set if the log holds the tool's name concealed.
	ToolSalt *Salt
	// Fields has the target, then the arguments by name, then the bindings by name.
	Fields []Field
}

// A Field is an action's target, or one of its arguments or bindings.
type Field struct {
	Kind  FieldKind
	Name  string
	Value canonical.Value
	Salt  Salt
	// Withheld, if set, is the digest that stands in for Value and Salt.
	Withheld *Hash
	// Preview hints at a withheld value. Nothing vouches for it.
	Preview string
}

// A FieldKind is a field's part in an action.
type FieldKind uint8

// The kinds of field, in the order in which they are hashed.
const (
	Target FieldKind = iota
	Arg
	Binding
)

// NewAction returns an action that has no salts yet: call [Action.DrawSalts]
// or [Action.SetSalts] before hashing it.
func NewAction(tool, target string, args, bindings Values) (*Action, error) {
	a := &Action{Tool: tool, Fields: make([]Field, 1, 1+len(args)+len(bindings))}
	a.Fields[0].Value = canonical.String(target)
	a.add(Arg, args)
	a.add(Binding, bindings)
	if !utf8.ValidString(target) {
		return nil, errors.New("the target is not valid UTF-8")
	}
	if err := a.arrange(); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *Action) add(kind FieldKind, values Values) {
	for name, value := range values {
		a.Fields = append(a.Fields, Field{Kind: kind, Name: name, Value: value})
	}
}

// arrange sorts the fields and checks the action's shape.
func (a *Action) arrange() error {
	if a.Tool == "" || len(a.Tool) > MaxLabel || !utf8.ValidString(a.Tool) {
		return fmt.Errorf("the tool's name must be 1 to %d bytes of UTF-8", MaxLabel)
	}
	slices.SortFunc(a.Fields, compareFields)
	var counts [Binding + 1]int
	for i, f := range a.Fields {
		if !utf8.ValidString(f.Name) {
			return fmt.Errorf("the name of %s is not valid UTF-8", f.Path())
		}
		if i > 0 && compareFields(a.Fields[i-1], f) == 0 {
			return fmt.Errorf("%s is both given and withheld", f.Path())
		}
		if counts[f.Kind]++; counts[f.Kind] > MaxFields {
			return errTooManyFields
		}
	}
	if counts[Target] == 0 {
		return errors.New("the target is missing")
	}
	return nil
}

var errTooManyFields = fmt.Errorf("an action has at most %d arguments and %[1]d bindings", MaxFields)

func compareFields(a, b Field) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name))
}

// DrawSalts gives every field a fresh salt, and the tool too if it is to be concealed.
func (a *Action) DrawSalts(random io.Reader, concealTool bool) error {
	const size = len(Salt{})
	salts := make([]byte, size*(len(a.Fields)+1))
	if _, err := io.ReadFull(random, salts); err != nil {
		return fmt.Errorf("drawing salts: %w", err)
	}
	for i := range a.Fields {
		a.Fields[i].Salt = Salt(salts[size*(i+1):])
	}
	a.ToolSalt = nil
	if concealTool {
		a.ToolSalt = new(Salt(salts))
	}
	return nil
}

// Target returns the action's target, or "" if it is withheld.
func (a *Action) Target() string {
	target, _ := a.Fields[0].Value.AsString()
	return target
}

// Values iterates over the fields of one kind that are not withheld.
func (a *Action) Values(kind FieldKind) iter.Seq2[string, canonical.Value] {
	return func(yield func(string, canonical.Value) bool) {
		for _, f := range a.Fields {
			if f.Kind == kind && f.Withheld == nil && !yield(f.Name, f.Value) {
				return
			}
		}
	}
}

// Withheld returns the paths of the fields whose values are missing.
func (a *Action) Withheld() []string {
	var paths []string
	for _, f := range a.Fields {
		if f.Withheld != nil {
			paths = append(paths, f.Path())
		}
	}
	return paths
}

// LoggedTool returns the tool as a decision on this action names it.
func (a *Action) LoggedTool() string {
	if a.ToolSalt != nil {
		return Conceal(a.Tool, *a.ToolSalt)
	}
	return a.Tool
}

// Hash returns the action hash.
func (a *Action) Hash() Hash {
	msg := canonical.AppendText(domain("gatelog/v1/action", 2), a.Tool)
	msg = canonical.AppendHead(msg, canonical.Array, uint64(len(a.Fields)))
	for i := range a.Fields {
		commitment := a.Fields[i].commitment()
		msg = canonical.AppendBytes(msg, commitment[:])
	}
	return sha256.Sum256(msg)
}

// Matches reports whether d is a decision on this action.
func (a *Action) Matches(d *Decision) bool {
	return a.Hash() == d.Action && a.LoggedTool() == d.Tool
}

// Digest returns the salted digest of the field's value. To withhold the
// field, set Withheld to it and clear Value and Salt.
func (f *Field) Digest() (digest Hash) {
	if f.Withheld != nil {
		return *f.Withheld
	}
	h := sha256.New()
	h.Write(canonical.AppendBytes(domain("gatelog/v1/value", 2), f.Salt[:]))
	h.Write(f.Value)
	h.Sum(digest[:0])
	return digest
}

// commitment binds kind and name outside the digest, so that nobody can
// withhold one field and pass it off as another.
func (f *Field) commitment() Hash {
	digest := f.Digest()
	msg := canonical.AppendHead(domain("gatelog/v1/field", 3), canonical.Uint, uint64(f.Kind))
	return sha256.Sum256(canonical.AppendBytes(canonical.AppendText(msg, f.Name), digest[:]))
}

// field returns the action's field with the kind and name of key, or nil.
func (a *Action) field(key Field) *Field {
	if i, ok := slices.BinarySearchFunc(a.Fields, key, compareFields); ok {
		return &a.Fields[i]
	}
	return nil
}
