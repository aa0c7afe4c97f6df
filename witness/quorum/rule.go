package quorum

import (
	"fmt"
	"slices"
	"strings"
)

// A rule is one witness, or a group that needs k of its members.
type rule struct {
	name    string
	witness *Witness
	k       int
	members []*rule
}

// Required reports whether the quorum needs any cosignature at all.
func (p *Policy) Required() bool { return p.quorum != nil }

// Met reports whether cosignatures by the named witnesses meet the quorum.
func (p *Policy) Met(names []string) bool { return p.quorum == nil || p.quorum.met(names) }

// OnlineRequired is [Policy.Required] for the online quorum: see [Policy.OnlineMet].
func (p *Policy) OnlineRequired() bool { return p.online != nil }

// OnlineMet is [Policy.Met] for the part of the quorum that an action can wait
// for. Each group keeps only its members that can answer online, and needs as
// many of them as it needed before, or all if they are fewer.
func (p *Policy) OnlineMet(names []string) bool { return p.online == nil || p.online.met(names) }

// Describe returns the quorum in words, such as "2 of (a, b, c)".
func (p *Policy) Describe() string {
	if p.quorum == nil {
		return "no witness"
	}
	return p.quorum.describe()
}

func (r *rule) met(names []string) bool {
	if r.witness != nil {
		return slices.Contains(names, r.name)
	}
	count := 0
	for _, m := range r.members {
		if m.met(names) {
			count++
		}
	}
	return count >= r.k
}

// reduce returns the online part of r, or nil if it has none.
func (r *rule) reduce() *rule {
	if r.witness != nil && r.witness.URL != "" {
		return r
	}
	var members []*rule
	for _, m := range r.members {
		if m := m.reduce(); m != nil {
			members = append(members, m)
		}
	}
	if members == nil {
		return nil
	}
	return &rule{name: r.name, k: min(r.k, len(members)), members: members}
}

func (r *rule) describe() string {
	if r.witness != nil {
		return r.name
	}
	var parts []string
	for _, m := range r.members {
		parts = append(parts, m.describe())
	}
	switch list := strings.Join(parts, ", "); {
	case len(parts) == 1:
		return list
	case r.k == len(parts):
		return fmt.Sprintf("all of (%s)", list)
	default:
		return fmt.Sprintf("%d of (%s)", r.k, list)
	}
}
