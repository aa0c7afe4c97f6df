package receipt

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/gatelog/gatelog/canonical"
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
	if len(a.Roles) == 0 || len(a.Roles) > MaxRoles {
		return fmt.Errorf("a key has 1 to %d roles", MaxRoles)
	}
	for i, role := range a.Roles {
		if err := CheckRole(role); err != nil {
			return err
		}
		if i > 0 && a.Roles[i-1] >= role {
			return fmt.Errorf("role %q is out of order or listed twice", role)
		}
	}
	_, err := keys.NewVerifier(a.Key)
	return errors.Join(CheckName("person", a.Person), err)
}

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
	needs := g.Needs()
	err := needs.Validate()
	for _, a := range g.Admins {
		if err = errors.Join(err, a.Validate()); !needs.Wants(a.Roles) {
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

// A Change alters who may do what. Exactly one field is set.
type Change struct {
	Approver *Approver `cbor:"1,keyasint,omitempty" json:"approver,omitzero"`
	Agent    *Agent    `cbor:"2,keyasint,omitempty" json:"agent,omitzero"`
	Policy   *Hash     `cbor:"3,keyasint,omitempty" json:"policy,omitzero"`
}

// Validate checks the change's shape.
func (c Change) Validate() error {
	switch {
	case c.Approver != nil && c == Change{Approver: c.Approver}:
		return c.Approver.Validate()
	case c.Agent != nil && c == Change{Agent: c.Agent}:
		return c.Agent.validate()
	case c.Policy != nil && c == Change{Policy: c.Policy}:
		return nil
	}
	return errors.New("a change is exactly one of approver, agent and policy")
}

// Hash returns what admins sign in place of an action hash.
func (c Change) Hash() Hash {
	encoded, err := canonical.Marshal(c)
	if err != nil {
		panic(err) // strings and byte arrays always encode
	}
	return sha256.Sum256(append(domain("gatelog/v1/change", 1), encoded...))
}

// String describes a valid change.
func (c Change) String() string {
	switch {
	case c.Approver != nil:
		return fmt.Sprintf("enrol %v", c.Approver)
	case c.Agent != nil:
		return fmt.Sprintf("enrol agent %s, owned by %s", c.Agent.Name, c.Agent.Owner)
	}
	return fmt.Sprintf("set the policy with digest %v", c.Policy)
}

// A Proposal holds a change until the admins approve it.
type Proposal struct {
	Change   Change `cbor:"1,keyasint" json:"change"`
	Proposer string `cbor:"2,keyasint" json:"proposer"`
	Needs    Needs  `cbor:"3,keyasint" json:"needs"`
	Expires  Time   `cbor:"4,keyasint" json:"expires"`
}

func (p *Proposal) validate(*Receipt) error {
	return errors.Join(p.Change.Validate(), CheckName("proposer", p.Proposer), p.Needs.Validate(), p.Expires.validate())
}

// An Enactment puts an approved change into effect.
type Enactment struct {
	Change Change `cbor:"1,keyasint" json:"change"`
	// Request is the index of the proposal.
	Request   uint64     `cbor:"2,keyasint" json:"request"`
	Needs     Needs      `cbor:"3,keyasint" json:"needs"`
	Approvals []Approval `cbor:"4,keyasint" json:"approvals"`
}

func (e *Enactment) validate(*Receipt) error {
	return errors.Join(e.Change.Validate(), e.Needs.Validate(), validateApprovals(e.Approvals))
}
