package gate

import (
	"errors"
	"slices"

	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/receipt"
)

// A storedAction is what the gate keeps of a decision's action.
type storedAction struct {
	_        struct{} `cbor:",toarray"`
	Hash     receipt.Hash
	ToolSalt *receipt.Salt
	// Tool and the fields' names are empty if any of them held a secret. The
	// hash cannot be checked without them, so there is then no disclosure.
	Tool   string
	Fields []storedField
}

type storedField struct {
	_    struct{} `cbor:",toarray"`
	Kind receipt.FieldKind
	Name string
	// Salt stays when Value is withheld, to recognise the action if it comes
	// again. It is not disclosed then.
	Salt     receipt.Salt
	Value    []byte
	Withheld *receipt.Hash
	Preview  string
}

// findings say where an action holds secrets.
type findings struct {
	fields []int
	names  bool
}

func (f findings) any() bool { return f.names || len(f.fields) > 0 }

func (g *Gate) scan(a *receipt.Action) (found findings) {
	secret := func(name string) bool { return name != "" && !g.secrets.SafeName(name) && g.secrets.Contains(name) }
	found.names = secret(a.Tool)
	for i, f := range a.Fields {
		found.names = found.names || secret(f.Name)
		if g.secrets.InValue(f.Name, f.Value) {
			found.fields = append(found.fields, i)
		}
	}
	return found
}

// sealAction encrypts c's action, without the secrets that were found in it.
func (g *Gate) sealAction(c *call, found findings) []byte {
	stored := storedAction{Hash: c.hash, ToolSalt: c.action.ToolSalt, Fields: make([]storedField, len(c.action.Fields))}
	if !found.names {
		stored.Tool = c.action.Tool
	}
	for i, f := range c.action.Fields {
		switch {
		case found.names:
			stored.Fields[i] = storedField{Salt: f.Salt}
		case slices.Contains(found.fields, i):
			stored.Fields[i] = storedField{Kind: f.Kind, Name: f.Name, Salt: f.Salt, Withheld: new(f.Digest()), Preview: g.secrets.Preview(f.Name, f.Value)}
		default:
			stored.Fields[i] = storedField{Kind: f.Kind, Name: f.Name, Salt: f.Salt, Value: f.Value}
		}
	}
	return g.vault.seal(&stored)
}

// storedAction returns the record under prefixDisclosure or prefixWhole for the decision at index.
func (g *Gate) storedAction(prefix byte, index uint64) (*storedAction, error) {
	stored := new(storedAction)
	return stored, g.loadBeside(prefix, index, stored)
}

// loadBeside opens a record that is kept beside the receipt at index.
func (g *Gate) loadBeside(prefix byte, index uint64, into any) error {
	err := g.vault.load(g.log.Get, stateKey(prefix, index), into)
	if errors.Is(err, errUnsealing) {
		return g.notice(&log.CorruptError{Index: index, Err: err})
	}
	return err
}

// action returns what can be disclosed, or nil if nothing can.
func (s *storedAction) action() *receipt.Action {
	if s.Tool == "" {
		return nil
	}
	a := &receipt.Action{Tool: s.Tool, ToolSalt: s.ToolSalt, Fields: make([]receipt.Field, len(s.Fields))}
	for i, f := range s.Fields {
		a.Fields[i] = receipt.Field{Kind: f.Kind, Name: f.Name, Value: f.Value, Withheld: f.Withheld, Preview: f.Preview}
		if f.Withheld == nil {
			a.Fields[i].Salt = f.Salt
		}
	}
	return a
}

// adoptSalts gives c the salts of the decision at index, and reports whether
// it then has that decision's action hash.
func (g *Gate) adoptSalts(c *call, index uint64) (bool, error) {
	earlier, err := g.storedAction(prefixDisclosure, index)
	if err != nil || len(earlier.Fields) != len(c.action.Fields) {
		return false, err
	}
	for i, f := range earlier.Fields {
		c.action.Fields[i].Salt = f.Salt
	}
	c.action.ToolSalt = earlier.ToolSalt
	c.hash = c.action.Hash()
	return c.hash == earlier.Hash, nil
}
