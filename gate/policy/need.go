package policy

import (
	"slices"
	"strings"

	"github.com/gatelog/gatelog/receipt"
)

// addNeed keeps needs sorted by role, with the greatest count for each and
// NotOwner if any asks for it. The zero Need adds nothing.
func addNeed(needs receipt.Needs, need receipt.Need) receipt.Needs {
	i, found := slices.BinarySearchFunc(needs, need.Role, func(n receipt.Need, role string) int {
		return strings.Compare(n.Role, role)
	})
	switch {
	case found:
		needs[i].Count = max(needs[i].Count, need.Count)
		needs[i].NotOwner = needs[i].NotOwner || need.NotOwner
	case need.Count > 0:
		needs = slices.Insert(needs, i, need)
	}
	return needs
}
