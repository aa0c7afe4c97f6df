package receipt

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gatelog/gatelog/canonical"
)

// A Resource is a set of targets that no agent reaches without a grant.
type Resource struct {
	ID    string `cbor:"1,keyasint" json:"id"`
	Owner string `cbor:"2,keyasint" json:"owner"`
	// Pattern commits to which targets they are, since no target enters the log.
	Pattern Hash `cbor:"3,keyasint" json:"pattern"`
}

func (r *Resource) validate() error {
	return errors.Join(CheckName("resource", r.ID), CheckName("owner", r.Owner))
}

func (r Resource) String() string { return fmt.Sprintf("resource %s, owned by %s", r.ID, r.Owner) }

// A Pattern is the targets of a resource: one target, or with a final "*" all that start so.
type Pattern struct {
	_     struct{} `cbor:",toarray"`
	Match string   `json:"match"`
	Salt  Salt     `json:"salt"`
}

// Hash returns the commitment that a [Resource] holds.
func (p Pattern) Hash() Hash {
	return sha256.Sum256(canonical.AppendText(canonical.AppendBytes(domain("gatelog/v1/pattern", 2), p.Salt[:]), p.Match))
}

// A Member is a person in a team. Membership brings the team's grants to that
// person's agents, and nothing else.
type Member struct {
	Team   string `cbor:"1,keyasint" json:"team"`
	Person string `cbor:"2,keyasint" json:"person"`
}

func (m *Member) validate() error {
	return errors.Join(CheckName("team", m.Team), CheckName("person", m.Person))
}

func (m Member) String() string { return fmt.Sprintf("%s a member of team %s", m.Person, m.Team) }

// Limits on a grant.
const (
	MaxGrantLifetime = 366 * 24 * time.Hour
	MaxGrantTools    = 32
)

// A Grant opens a resource, for a while, to one of its owner's agents, to one
// run of such an agent, or to the agents of a team's members.
type Grant struct {
	Resource string `cbor:"1,keyasint" json:"resource"`
	Agent    string `cbor:"2,keyasint,omitempty" json:"agent,omitzero"`
	Run      uint64 `cbor:"3,keyasint,omitempty" json:"run,omitzero"`
	Team     string `cbor:"4,keyasint,omitempty" json:"team,omitzero"`
	// Tools, if there are any, are the only ones that it covers. They are sorted.
	Tools []string `cbor:"5,keyasint,omitempty" json:"tools,omitempty"`
	// Seconds is how long it lasts once it is enacted.
	Seconds uint64 `cbor:"6,keyasint" json:"seconds"`
}

// Lifetime returns how long a valid grant lasts.
func (g *Grant) Lifetime() time.Duration { return time.Duration(g.Seconds) * time.Second }

func (g *Grant) grantee() (variant, error) {
	return only("grant",
		variant{g.Agent != "", named("agent", g.Agent), says("agent %s", g.Agent)},
		variant{g.Run != 0, nil, says("run %d", g.Run)},
		variant{g.Team != "", named("team", g.Team), says("team %s", g.Team)})
}

func (g *Grant) validate() error {
	if _, err := g.grantee(); err != nil {
		return fmt.Errorf("a grant is to one agent, run or team: %w", err)
	}
	if g.Seconds == 0 || g.Seconds > uint64(MaxGrantLifetime.Seconds()) {
		return errors.New("a grant lasts from a second to 366 days")
	}
	return errors.Join(CheckName("resource", g.Resource), checkSorted("tool", g.Tools, MaxGrantTools, func(s string) error { return CheckName("tool", s) }))
}

func (g Grant) String() string {
	grantee, _ := g.grantee()
	tools := "every tool"
	if len(g.Tools) > 0 {
		tools = strings.Join(g.Tools, ", ")
	}
	return fmt.Sprintf("resource %s to %s, with %s, for %v", g.Resource, grantee.describe(), tools, g.Lifetime())
}

// checkSorted checks a set: at most limit items, each valid, in ascending order.
func checkSorted(what string, items []string, limit int, check func(string) error) error {
	if len(items) > limit {
		return fmt.Errorf("more than %d %ss", limit, what)
	}
	for i, item := range items {
		if err := check(item); err != nil {
			return err
		}
		if i > 0 && items[i-1] >= item {
			return fmt.Errorf("%s %q is out of order or listed twice", what, item)
		}
	}
	return nil
}
