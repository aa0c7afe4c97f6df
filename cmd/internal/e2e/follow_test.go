package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestFollowSurvivesARestart(t *testing.T) {
	g := newWorld(t).newGate().serve()
	g.startRunAs("gate/agent.token", scripted)
	allow := func() string {
		return fmt.Sprintf(`^(%d) .* allow read_file`, g.want(call{Tool: "read_file", Target: "README.md"}, "POLICY_ALLOW").Index)
	}
	before := allow()
	follower := g.start(g.command("gatelog", "log", "--follow", "--kind", "decision", "--key", "dana"), nil)
	follower.expect(before)
	follower.expect(allow())
	g.crash() // it comes back on another port
	follower.expect(allow())
	if n := strings.Count(follower.String(), "allow read_file"); n != 3 {
		t.Errorf("3 receipts were listed as %d:\n%v", n, follower)
	}
}
