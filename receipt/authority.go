package receipt

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gatelog/gatelog/log/keys"
)

// Admin is the role whose holders approve changes of authority.
const Admin = "admin"

// MaxRoles is the most roles that one key can carry.
const MaxRoles = 16

// An Approver is one key of a person, with the roles that it can approve for.
type Approver struct {
	Person string      `cbor:"1,keyasint" json:"person"`
	Key    keys.Public `cbor:"2,keyasint" json:"key"`
	// Roles is sorted.
	Roles []string `cbor:"3,keyasint" json:"roles"`
}

// Validate checks the name, key and roles.
func (a *Approver) Validate() error {
	if len(a.Roles) == 0 {
		return errors.New("a key needs a role")
	}
	_, err := keys.NewVerifier(a.Key)
	return errors.Join(CheckName("person", a.Person), checkSorted("role", a.Roles, MaxRoles, CheckRole), err)
}

// IsAdmin reports whether the key has the role [Admin].
func (a *Approver) IsAdmin() bool { return slices.Contains(a.Roles, Admin) }

func (a Approver) String() string {
	return fmt.Sprintf("%s as %s, with key %v", a.Person, strings.Join(a.Roles, ", "), a.Key.Fingerprint())
}

// An Agent is a program that acts for a person, its owner.
type Agent struct {
	Name  string `cbor:"1,keyasint" json:"name"`
	Owner string `cbor:"2,keyasint" json:"owner"`
}

func (a *Agent) validate() error {
	return errors.Join(CheckName("agent", a.Name), CheckName("owner", a.Owner))
}

func (a Agent) String() string { return fmt.Sprintf("agent %s, owned by %s", a.Name, a.Owner) }

// A Genesis is entry 0 of a log: the root from which all authority descends.
type Genesis struct {
	ReceiptKey keys.Public `cbor:"1,keyasint" json:"receipt_key"`
	LogKey     keys.Public `cbor:"2,keyasint" json:"log_key"`
	Admins     []Approver  `cbor:"3,keyasint" json:"admins"`
	// Threshold is how many admins must approve a change of authority.
	Threshold int     `cbor:"4,keyasint" json:"threshold"`
	Policy    Hash    `cbor:"5,keyasint" json:"policy"`
	Agents    []Agent `cbor:"6,keyasint,omitempty" json:"agents,omitempty"`
}

// Needs returns who must approve a change of authority.
func (g *Genesis) Needs() Needs { return Needs{{Role: Admin, Count: g.Threshold}} }

func (g *Genesis) validate(*Receipt) error {
	err := g.Needs().Validate()
	for _, a := range g.Admins {
		if err = errors.Join(err, a.Validate()); !a.IsAdmin() {
			return fmt.Errorf("an admin lacks the role %q", Admin)
		}
	}
	for _, a := range g.Agents {
		err = errors.Join(err, a.validate())
	}
	return err
}

// PolicyDigest returns the digest by which receipts name a policy's text.
func PolicyDigest(policy []byte) Hash { return sha256.Sum256(policy) }
