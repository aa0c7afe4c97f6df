package receipt

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxApprovals is the most people that one request can need.
const MaxApprovals = 16

// A Need is a number of people with a role.
type Need struct {
	_     struct{} `cbor:",toarray"`
	Role  string   `json:"role"`
	Count int      `json:"count"`
}

// ParseNeed reads "role" or "N of role".
func ParseNeed(s string) (Need, error) {
	need := Need{Role: s, Count: 1}
	if count, role, ok := strings.Cut(s, " of "); ok {
		n, err := strconv.Atoi(count)
		if err != nil || strconv.Itoa(n) != count {
			return Need{}, fmt.Errorf("%q is not a number of people", count)
		}
		need = Need{Role: role, Count: n}
	}
	return need, Needs{need}.Validate()
}

func (n Need) String() string { return fmt.Sprintf("%d of %s", n.Count, n.Role) }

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

// Wants reports whether someone with these roles could fill a place.
func (ns Needs) Wants(roles []string) bool {
	return slices.ContainsFunc(ns, func(n Need) bool { return slices.Contains(roles, n.Role) })
}

// Covers reports whether whoever meets ns also meets other.
func (ns Needs) Covers(other Needs) bool {
	for _, want := range other {
		if !slices.ContainsFunc(ns, func(n Need) bool { return n.Role == want.Role && n.Count >= want.Count }) {
			return false
		}
	}
	return true
}

// Fill seats a different person in every place, and returns their positions in
// approvers, in ascending order. It reports false if no seating does that.
func (ns Needs) Fill(approvers []Approver) ([]int, bool) {
	var places []string
	for _, n := range ns {
		places = append(places, slices.Repeat([]string{n.Role}, n.Count)...)
	}
	// A greedy choice could spend the only person with one role on another, so
	// this is a bipartite matching: seated people move to make room.
	chosen := make([]int, len(places))
	seated := map[string]int{}
	var fill func(place int, tried map[string]bool) bool
	fill = func(place int, tried map[string]bool) bool {
		for i, a := range approvers {
			if tried[a.Person] || !slices.Contains(a.Roles, places[place]) {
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
