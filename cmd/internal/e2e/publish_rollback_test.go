package e2e

import (
	"os"
	"testing"
)

func TestPublishedLogGivesAwayAnOldCopy(t *testing.T) {
	g := newWorld(t).newGate(publishToFolder)
	spent := g.serve().startRun().approve(push)
	g.server.kill()
	check(t, os.CopyFS(g.path("copy"), os.DirFS(g.path(gateDir))))
	g.awaitMetric(g.serve().url, "gatelog_published_size", float64(g.want(spent, "APPROVED").Index+1))
	g.server.kill()
	check(t, os.RemoveAll(g.path(gateDir)))
	check(t, os.Rename(g.path("copy"), g.path(gateDir)))

	g.fails(2, "gatelog serve --listen 127.0.0.1:0", `refuses to sign.*rolled back`)
	check(t, os.RemoveAll(g.path("public")))
	g.fails(2, "gatelog serve --listen 127.0.0.1:0", "refuses to sign")
}
