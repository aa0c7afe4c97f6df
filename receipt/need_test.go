package receipt_test

import (
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gatelog/gatelog/receipt"
)

// The same cases run each time, unless -rapid.seed says otherwise.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// seatable tries every way of giving each place a different person.
func seatable(places []string, approvers []receipt.Approver) bool {
	return len(places) == 0 || slices.ContainsFunc(approvers, func(a receipt.Approver) bool {
		others := slices.DeleteFunc(slices.Clone(approvers), func(b receipt.Approver) bool { return b.Person == a.Person })
		return slices.Contains(a.Roles, places[0]) && seatable(places[1:], others)
	})
}

func TestFillAgreesWithBruteForce(t *testing.T) {
	roles := []string{"a", "b", "c"}
	approver := rapid.Custom(func(t *rapid.T) receipt.Approver {
		return receipt.Approver{
			Person: rapid.SampledFrom(names(6)).Draw(t, "person"),
			Roles:  rapid.SliceOfN(rapid.SampledFrom(roles), 1, 3).Draw(t, "roles"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		approvers := rapid.SliceOfN(approver, 0, 9).Draw(t, "approvers")
		for counts := 1; counts < 27; counts++ { // none, one or two of each role
			var needs receipt.Needs
			var places []string
			for i, count := range []int{counts % 3, counts / 3 % 3, counts / 9} {
				if count > 0 {
					needs, places = append(needs, receipt.Need{Role: roles[i], Count: count}), append(places, slices.Repeat(roles[i:i+1], count)...)
				}
			}
			chosen, ok := needs.Fill(approvers, "")
			if ok != seatable(places, approvers) {
				t.Fatalf("%v: Fill says %v", needs, ok)
			}
			var seated []receipt.Approver
			for _, i := range chosen {
				seated = append(seated, approvers[i])
			}
			if ok && (len(seated) != len(places) || !slices.IsSorted(chosen) || !seatable(places, seated)) {
				t.Fatalf("%v: Fill chose %v", needs, chosen)
			}
		}
	})
}

func TestParseNeed(t *testing.T) {
	for s, want := range map[string]string{
		"admin": "1 of admin", "2 of a, not owner": "2 of a, not owner", ", not owner": "", "16 of on-call_2": "16 of on-call_2",
		"": "", "0 of a": "", "17 of a": "", "02 of a": "", "+2 of a": "", "-1 of a": "", "2 of ": "", "2 of a of b": "", " a": "",
	} {
		if need, err := receipt.ParseNeed(s); (err == nil) != (want != "") || err == nil && need.String() != want {
			t.Errorf("%q: got %v, %v", s, need, err)
		}
	}
}

func TestCovers(t *testing.T) {
	have := receipt.Needs{{Role: "a", Count: 2}, {Role: "b", Count: 1}}
	for s, want := range map[string]bool{"a": true, "2 of a": true, "3 of a": false, "b": true, "2 of b": false, "c": false} {
		if have.Covers(receipt.Needs{{Role: "b", Count: 1}, must(receipt.ParseNeed(s))}) != want {
			t.Errorf("covers %s: %v", s, !want)
		}
	}
}

func TestNotOwner(t *testing.T) {
	anyone, other := receipt.Needs{{Role: "a", Count: 1}}, receipt.Needs{{Role: "a", Count: 1, NotOwner: true}}
	people := []receipt.Approver{{Person: "alice", Roles: []string{"a"}}, {Person: "bob", Roles: []string{"a"}}}
	if chosen, _ := other.Fill(people, "alice"); !slices.Equal(chosen, []int{1}) {
		t.Errorf("Fill chose %v", chosen)
	}
	if anyone.Covers(other) || !other.Covers(anyone) {
		t.Error("barring the owner should be the stricter need")
	}
}
