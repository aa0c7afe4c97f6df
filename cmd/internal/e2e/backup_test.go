package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// underLoad runs fn while several agents call the gate, none of whom may be refused.
func (g *gate) underLoad(t *testing.T, fn func()) {
	var callers sync.WaitGroup
	var done atomic.Bool
	defer callers.Wait()
	defer done.Store(true)
	for range 4 {
		callers.Go(func() {
			for !done.Load() {
				if a, err := g.post("/v1/authorize", g.runToken, "", call{Tool: "read", Target: "a"}); err != nil || !strings.Contains(a.body, "POLICY_ALLOW") {
					t.Errorf("a call under load got %v, %v", a.body, err)
					return
				}
			}
		})
	}
	fn()
}

func TestBackupAndRotationUnderLoad(t *testing.T) {
	g := newWorld(t).newGate().serve()
	g.startRunAs("gate/agent.token", scripted)
	first := g.saveProof(g.want(call{Tool: "read", Target: "a"}, "POLICY_ALLOW"))
	g.underLoad(t, func() {
		for i, which := range []string{"receipt", "log", "receipt log"} {
			g.write("new-keys.txt", g.ok("gatelog rotate prepare "+which))
			g.ok("gatelog rotate switch new-keys.txt --key dana")
			g.ok(fmt.Sprintf("gatelog backup --out %d.backup", i))
		}
	})
	g.ok("gatelog-verify receipt"+trustFlag, first)
	g.ok("gatelog export log --out all")
	for i := range 3 { // each is a part of the final history
		g.ok(fmt.Sprintf("gatelog restore %d.backup --data-key gate/keys/data --dir new%[1]d --origin example.com/2 --from all"+trustFlag, i))
	}
	g.server.kill()
	match(t, g.ok("gatelog fsck"), "SOUND")
}

// The folder is put in each state that a crash during the switch can leave.
func TestRotationIsFinishedAfterACrash(t *testing.T) {
	g := newWorld(t).newGate().serve()
	g.startRunAs("gate/agent.token", scripted)
	g.write("new-keys.txt", asNotepadSaves(g.ok("gatelog rotate prepare receipt log")))
	g.crash()
	g.want(call{Tool: "read", Target: "a"}, "POLICY_ALLOW")
	check(t, os.CopyFS(g.path("before"), os.DirFS(g.path("gate/keys"))))
	waiting, err := os.ReadDir(g.path("before/next"))
	check(t, err)
	prepared := g.read("gate/trust.txt")
	g.ok("gatelog rotate switch new-keys.txt --key dana")
	finished := func() string { return g.read("gate/trust.txt") + g.read("gate/keys/log") + g.read("gate/keys/receipt") }
	want := finished()

	undo := func(name string, keepNew bool) {
		g.write("gate/keys/"+name, g.read("before/"+name))
		for _, f := range waiting {
			if keepNew && strings.HasPrefix(f.Name(), name) {
				g.write("gate/keys/next/"+f.Name(), g.read("before/next/"+f.Name()))
			}
		}
	}
	for _, unmoved := range [][]string{{"log", "receipt"}, {"log"}, {"receipt"}, {}} {
		g.server.kill()
		g.write("gate/trust.txt", prepared)
		for _, name := range unmoved {
			undo(name, true)
		}
		g.serve().want(call{Tool: "read", Target: "a"}, "POLICY_ALLOW")
		if left, _ := os.ReadDir(g.path("gate/keys/next")); finished() != want || len(left) > 0 {
			t.Fatalf("with %v not moved, the start left %v and:\n%s", unmoved, left, g.read("gate/trust.txt"))
		}
	}
	g.audit()
	g.fails(1, "gatelog rotate switch new-keys.txt --key dana", "not new to this log")

	// Keys that the gate does not hold never come into force, and retired ones start no gate.
	g.write("new-keys.txt", g.ok("gatelog rotate prepare receipt"))
	check(t, os.RemoveAll(g.path("gate/keys/next")))
	g.fails(1, "gatelog rotate switch new-keys.txt --key dana", "does not hold key")
	g.server.kill()
	undo("receipt", false)
	g.fails(2, "gatelog serve --listen 127.0.0.1:0", "receipt key is not the one")
	undo("log", false)
	g.fails(2, "gatelog serve --listen 127.0.0.1:0", "belongs to another key")
}

func TestWitnessKeyIsNoApproversKey(t *testing.T) {
	g := newWorld(t).newGate().serve()
	g.newWitness("w1").add()
	g.fails(1, "gatelog enrol eve=w1/key.pub --key dana", `that of witness "w1"`)
}

func TestRestoreFromPublishedTiles(t *testing.T) {
	g := newWorld(t).newGate("[publish]", `to = "../public"`, "entries = true", `interval = "10ms"`)
	g.ok("gatelog backup --out first.backup")
	check(t, os.CopyFS(g.path("twin"), os.DirFS(g.path("gate"))))
	g.serve().startRunAs("gate/agent.token", scripted)
	for range 300 { // past a full tile
		g.want(call{Tool: "read", Target: "a"}, "POLICY_ALLOW")
	}
	g.write("next.cedar", "permit (principal, action, resource);\n")
	g.ok("gatelog policy set next.cedar --key dana")
	if !eventually(func() bool {
		checkpoint, _ := os.ReadFile(g.path("public/checkpoint"))
		return strings.Contains(string(checkpoint), "\n305\n")
	}) {
		t.Fatal("the log was not published")
	}
	g.server.kill()
	site := httptest.NewServer(http.FileServer(http.Dir(g.path("public"))))
	defer site.Close()

	const restore = "gatelog restore --data-key gate/keys/data --origin example.com/2 --dir "
	g.fails(2, restore+"new first.backup --from "+site.URL, "give it, or another, with --policy")
	match(t, g.ok(restore+"new first.backup --policy next.cedar --from", site.URL), "1 receipts from the backup and 304 recovered, of which 300 lack")
	if settings := g.read("new/gatelog.toml"); strings.Contains(settings, "../public") {
		t.Errorf("the successor would publish over the old log:\n%s", settings)
	}
	g.ok("gatelog export predecessor --dir new --out old --receipt 299")
	g.ok("gatelog-verify receipt" + trustFlag + "old/299.tlog-proof")

	whole := g.read("first.backup")
	g.write("cut.backup", whole[:len(whole)-1])
	g.fails(1, restore+"none cut.backup", "cut short or damaged")

	// A copy of the folder that ran on has another history.
	g.write("twin/gatelog.toml", `origin = "example.com/gate"`)
	g.serve("--dir", "twin").startRunAs("gate/agent.token", scripted)
	g.ok("gatelog backup --dir twin --out forked.backup")
	g.fails(1, restore+"none forked.backup --from public", "LOG_FORKED")

	const bundle = "public/tile/entries/000"
	g.write(bundle, strings.Replace(g.read(bundle), "POLICY_ALLOW", "POLICY_ALLOX", 1))
	g.fails(1, restore+"none first.backup --from public", "LOG_CORRUPT")
	check(t, os.RemoveAll(g.path("public/tile/entries")))
	g.fails(2, restore+"none first.backup --from public", "without its entries")
}

func TestRestoreSaysWhichQuorumItKeeps(t *testing.T) {
	g := newWorld(t).newGate()
	g.ok("gatelog backup --out first.backup")
	g.newWitness("w").serve().add()
	for dir, quorum := range map[string]string{"old": "no witness", "new --trust gate/trust.txt": "w"} {
		_, said := g.exits(0, strings.Fields("gatelog restore first.backup --data-key gate/keys/data --origin example.com/2 --dir "+dir)...)
		match(t, said, `^The quorum is `+quorum+`\. `)
	}
	match(t, g.read("new/trust.txt"), `^witness w `)
}
