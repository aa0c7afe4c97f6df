package receipt

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxApprovals is the most people that one request can need.
const MaxApprovals = 16

// A Need is a number of people with a role, or else one named person.
type Need struct {
	Role  string `cbor:"1,keyasint,omitempty" json:"role,omitzero"`
	Count int    `cbor:"2,keyasint" json:"count"`
	// NotOwner bars the owner of the agent that asks.
	NotOwner bool   `cbor:"3,keyasint,omitempty" json:"not_owner,omitzero"`
	Person   string `cbor:"4,keyasint,omitempty" json:"person,omitzero"`
}

const notOwner = ", not owner"

// ParseNeed reads "role" or "N of role", either of which may end in ", not owner".
func ParseNeed(s string) (Need, error) {
	need := Need{Count: 1}
	need.Role, need.NotOwner = strings.CutSuffix(s, notOwner)
	if count, role, ok := strings.Cut(need.Role, " of "); ok {
		n, err := strconv.Atoi(count)
		if err != nil || strconv.Itoa(n) != count {
			return Need{}, fmt.Errorf("%q is not a number of people", count)
		}
		need.Role, need.Count = role, n
	}
	return need, Needs{need}.Validate()
}

func (n Need) String() string {
	switch {
	case n.Person != "":
		return n.Person
	case n.NotOwner:
		return fmt.Sprintf("%d of %s%s", n.Count, n.Role, notOwner)
	}
	return fmt.Sprintf("%d of %s", n.Count, n.Role)
}

func (n Need) admits(a Approver, owner string) bool {
	if n.Person != "" {
		return a.Person == n.Person
	}
	return slices.Contains(a.Roles, n.Role) && (!n.NotOwner || a.Person != owner)
}

// Needs lists who must approve, sorted by role. Each person fills one place,
// however many roles or keys they have.
type Needs []Need

func (ns Needs) String() string {
	parts := make([]string, len(ns))
	for i, n := range ns {
		parts[i] = n.String()
	}
	return strings.Join(parts, " and ")
}

// Validate checks roles, order and counts.
func (ns Needs) Validate() error {
	places := 0
	for i, n := range ns {
		if n.Person != "" {
			if len(ns) > 1 || n != (Need{Person: n.Person, Count: 1}) {
				return errors.New("a named person is needed alone")
			}
			return CheckName("person", n.Person)
		}
		if err := CheckRole(n.Role); err != nil {
			return err
		}
		if i > 0 && ns[i-1].Role >= n.Role {
			return fmt.Errorf("role %q is out of order or listed twice", n.Role)
		}
		if n.Count < 1 || n.Count > MaxApprovals-places {
			return fmt.Errorf("a request needs 1 to %d people", MaxApprovals)
		}
		places += n.Count
	}
	if places == 0 {
		return fmt.Errorf("a request needs 1 to %d people", MaxApprovals)
	}
	return nil
}

// Wants reports whether a could fill a place. owner, here and in [Needs.Fill],
// is the owner of the agent that asks, or "" if none does.
func (ns Needs) Wants(a Approver, owner string) bool {
	return slices.ContainsFunc(ns, func(n Need) bool { return n.admits(a, owner) })
}

// Covers reports whether whoever meets ns also meets other.
func (ns Needs) Covers(other Needs) bool {
	for _, want := range other {
		if !slices.ContainsFunc(ns, func(n Need) bool {
			return n.Role == want.Role && n.Person == want.Person && n.Count >= want.Count && (n.NotOwner || !want.NotOwner)
		}) {
			return false
		}
	}
	return true
}

// Fill seats a different person in every place, and returns their positions in
// approvers, in ascending order. It reports false if no seating does that.
func (ns Needs) Fill(approvers []Approver, owner string) ([]int, bool) {
	var places []Need
	for _, n := range ns {
		places = append(places, slices.Repeat([]Need{n}, n.Count)...)
	}
	// A greedy choice could spend the only person with one role on another, so
	// this is a bipartite matching: seated people move to make room.
	chosen := make([]int, len(places))
	seated := map[string]int{}
	var fill func(place int, tried map[string]bool) bool
	fill = func(place int, tried map[string]bool) bool {
		for i, a := range approvers {
			if tried[a.Person] || !places[place].admits(a, owner) {
				continue
			}
			tried[a.Person] = true
			if current, ok := seated[a.Person]; !ok || fill(current, tried) {
				seated[a.Person], chosen[place] = place, i
				return true
			}
		}
		return false
	}
	for place := range places {
		if !fill(place, map[string]bool{}) {
			return nil, false
		}
	}
	slices.Sort(chosen)
	return chosen, true
}
