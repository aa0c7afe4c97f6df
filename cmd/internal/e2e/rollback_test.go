package e2e

import (
	"os"
	"testing"
)

// rolledBack returns a stopped gate whose folder was copied at size 5, with an
// approval unused, and put back after its witness had seen that used and size 10.
func rolledBack(t *testing.T) (g *gate, w *witness, spent call) {
	g = newWorld(t).newGate(shortWait)
	w = g.newWitness("w").serve().add()
	spent = g.serve().startRun().approve(push)
	if size := g.want(read, "POLICY_ALLOW").Index + 1; size != 5 {
		t.Fatalf("the copy is at size %d", size)
	}
	g.server.kill()
	check(t, os.CopyFS(g.path("copy"), os.DirFS(g.path(gateDir))))

	g.serve().want(spent, "APPROVED")
	for range 4 {
		g.want(pay, "POLICY_ALLOW")
	}
	g.server.kill()
	check(t, os.RemoveAll(g.path(gateDir)))
	check(t, os.Rename(g.path("copy"), g.path(gateDir)))
	return g, w, spent
}

func TestOldCopyRefusesToStart(t *testing.T) {
	g, w, _ := rolledBack(t)
	refuses := func() {
		t.Helper()
		g.fails(2, "gatelog serve --listen 127.0.0.1:0", `refuses to sign.*cosigned at size 10, and has only 5 entries\nhint: .*old copy`)
	}
	refuses()
	w.kill()
	refuses()
	g.ok("gatelog witness remove w")
	refuses()
}

func TestOldCopyStopsWhenItsWitnessReturns(t *testing.T) {
	// By then the fork may be shorter than what the witness saw, as long, or longer.
	for name, grow := range map[string]int{"shorter": 0, "as long": 3, "longer": 8} {
		t.Run(name, func(t *testing.T) {
			g, w, spent := rolledBack(t)
			w.kill()
			g.serve().wantUnavailable(spent, "must not run")
			for range grow {
				g.want(read, "POLICY_ALLOW")
			}

			w.serve()
			g.server.expect(`refusing to sign.*rolled back`)
			for _, c := range []call{spent, read} {
				g.wantUnavailable(c, `refuses to sign.*rolled back`)
			}
			g.server.kill()
			g.fails(2, "gatelog serve --listen 127.0.0.1:0", "refuses to sign")
		})
	}
}
