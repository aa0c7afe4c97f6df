//go:build external && unix

package e2e

import (
	"flag"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gatelog/gatelog/log/store/postgres/pgtest"
)

var failovers = flag.Int("failovers", 1, "how often TestThreeGates goes through its faults")

// A trio is three gates on one database.
type trio struct {
	*load
	gates [3]*gate
}

// leader waits until exactly one gate says that it leads.
func (c *trio) leader(except ...*gate) (leader *gate) {
	c.t.Helper()
	if !eventually(func() bool {
		leading := slices.DeleteFunc(slices.Clone(c.gates[:]), func(g *gate) bool {
			said := g.server.String()
			return slices.Contains(except, g) || strings.LastIndex(said, "msg=leading") <= strings.LastIndex(said, "no longer leading")
		})
		if len(leading) == 1 {
			leader = leading[0]
		}
		return leader != nil
	}) {
		c.t.Fatalf("no one gate leads:\n%v\n%v\n%v", c.gates[0].server, c.gates[1].server, c.gates[2].server)
	}
	return leader
}

func (c *trio) urls() []string { return []string{c.gates[0].url, c.gates[1].url, c.gates[2].url} }

func (g *gate) status(path string) int {
	resp, err := agentHTTP.Get(g.url + path)
	if err != nil {
		return 0
	}
	resp.Body.Close()
	return resp.StatusCode
}

func TestThreeGates(t *testing.T) {
	w, db := newWorld(t), pgtest.Start(t)
	w.newGate(publishToFolder).newWitness("w").serve().add()
	w.ok("gatelog migrate --database", db.NewDatabase())
	c := new(trio)
	for i := range c.gates {
		c.gates[i] = (&gate{world: w}).serve()
	}
	for _, g := range c.gates {
		eventually(func() bool { return g.status("/readyz") == http.StatusOK })
	}
	c.load = c.gates[0].startLoad(4, c.urls()...)
	w.fails(2, "gatelog fsck", "stop the gate first")

	var outages []time.Duration
	for range *failovers {
		c.serves(20)
		killed := c.leader()
		start := time.Now()
		killed.server.kill()
		if follower := c.gates[(slices.Index(c.gates[:], killed)+1)%3]; follower.status("/checkpoint") != http.StatusOK {
			t.Error("a follower does not serve the log without a leader")
		}
		c.leader(killed)
		c.serves(1)
		outages = append(outages, time.Since(start).Round(time.Millisecond))
		killed.serve()
		c.aim(c.urls()...)

		// A leader that wakes up deposed must not release an allow from memory.
		paused := c.leader()
		run, err := strconv.Atoi(paused.startRunAs("gate/agent.token", scripted).Run)
		check(t, err)
		again := call{Tool: "read_file", idempotencyKey: "once"}
		paused.want(again, "POLICY_ALLOW")
		check(t, paused.server.cmd.Process.Signal(syscall.SIGSTOP))
		successor := c.leader(paused)
		c.aim(slices.DeleteFunc(c.urls(), func(url string) bool { return url == paused.url })...)
		c.serves(20)
		_, err = successor.post("/v1/revocations", paused.runToken, "", map[string]any{"run": run})
		check(t, err)
		woken := make(chan answer)
		go func() { a, _ := paused.try(again); woken <- a }()
		time.Sleep(50 * time.Millisecond) // so that the call is waiting in its socket, most times
		check(t, paused.server.cmd.Process.Signal(syscall.SIGCONT))
		if a := <-woken; a.status == http.StatusOK {
			t.Errorf("a deposed leader allowed a revoked run's call: %s", a.body)
		}
		c.aim(c.urls()...)
		c.serves(20)

		successor.startRun()
		db.Crash()
		if a, _ := successor.try(read); a.status == http.StatusOK {
			t.Errorf("a call was allowed without the database: %s", a.body)
		}
		db.Resume()
		c.serves(20)
	}
	receipts, approvals := c.settle(c.leader().url)
	for _, g := range c.gates {
		if said := g.server.String(); strings.Contains(said, "rolled back") || strings.Contains(said, "quarantine") {
			t.Errorf("a failover raised a false alarm:\n%s", said)
		}
	}
	limit := 5 * time.Second
	if *failovers == 1 { // the short run shares the machine with the other tests
		limit *= 2
	}
	if slices.Max(outages) > limit {
		t.Errorf("service was not always back within %v", limit)
	}
	t.Logf("%d acknowledged receipts kept, %d approvals used once; service was back %v after a leader's death", receipts, approvals, outages)
}

func TestMigrationKeepsEverything(t *testing.T) {
	g, db := newWorld(t).newGate().serve().startRun(), pgtest.Start(t)
	url := db.NewDatabase()
	approved, before := g.approve(push), g.want(read, "POLICY_ALLOW")
	g.fails(2, "gatelog migrate --database "+url, "stop the gate first")
	g.server.kill()
	g.fails(2, "gatelog migrate --database "+url+"&synchronous_commit=off", "synchronous_commit is off")
	g.ok("cp -R gate/db old-db")
	g.ok("gatelog migrate --database", url)

	// As if it had been cut short before each of its last steps.
	g.ok("cp -R old-db gate/db")
	g.fails(2, "gatelog serve", "a gate has one log")
	g.ok("gatelog migrate --database", url)
	g.ok("cp -R old-db gate/db.migrated")
	g.ok("gatelog migrate --database", url)
	if left, _ := filepath.Glob(g.path("gate/db*")); left != nil {
		t.Errorf("a gate could fork the log on %v", left)
	}
	match(t, g.ok("gatelog fsck"), "^SOUND")

	g.serve()
	eventually(func() bool { return g.status("/readyz") == http.StatusOK })
	g.want(approved, "APPROVED")
	g.want(approved, "ALREADY_CONSUMED")
	g.wantCount(g.audit(), 1, "allow push")
	_, checkpoint, _ := strings.Cut(before.Proof, "\n\n")
	g.write("before", checkpoint)
	g.ok("gatelog-verify log --since before" + trustFlag + "audited")

	// Another gate's database is left alone, and a database that was emptied gets no new log.
	other := worldIn(t, t.TempDir()).newGate()
	g.server.kill()
	db.Depose(url)
	other.fails(2, "gatelog migrate --database "+url, "holds another log")
	match(t, g.ok("gatelog fsck"), "^SOUND")
	db.Exec(url, "delete from gatelog_data")
	g.fails(2, "gatelog serve --listen 127.0.0.1:0", "the log is gone")
}
