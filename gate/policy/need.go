package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	maxRole = 32

	// maxApprovals keeps an allow, which embeds its approvals, within the size of a receipt.
	maxApprovals = 16
)

// A Need is how many distinct people in a role must approve.
type Need struct {
	Role  string
	Count int
}

// parseNeed reads "role" or "N of role".
func parseNeed(s string) (Need, error) {
	count, role, ok := strings.Cut(s, " of ")
	if !ok {
		count, role = "1", s
	}
	if !madeOf(role, lowercase+digits+"-_", maxRole) || role[0] < 'a' {
		return Need{}, fmt.Errorf(`@approval must be "role" or "N of role", `+
			"where a role is a letter and then up to %d of a-z, 0-9, - and _", maxRole-1)
	}
	n, err := strconv.Atoi(count)
	if err != nil || n < 1 || n > maxApprovals || count != strconv.Itoa(n) {
		return Need{}, fmt.Errorf("@approval must ask for 1 to %d people", maxApprovals)
	}
	return Need{role, n}, nil
}

// addNeed keeps needs sorted by role, with the greatest count for each.
// The zero Need adds nothing.
func addNeed(needs []Need, need Need) []Need {
	i, found := slices.BinarySearchFunc(needs, need.Role, func(n Need, role string) int {
		return strings.Compare(n.Role, role)
	})
	switch {
	case found:
		needs[i].Count = max(needs[i].Count, need.Count)
	case need.Count > 0:
		needs = slices.Insert(needs, i, need)
	}
	return needs
}

// checkNeeds is given a whole policy's needs, since one call could match every rule.
func checkNeeds(needs []Need) error {
	total := 0
	for _, need := range needs {
		total += need.Count
	}
	if total > maxApprovals {
		return fmt.Errorf("with this rule the policy's roles need %d approvals in all; the limit is %d", total, maxApprovals)
	}
	return nil
}
