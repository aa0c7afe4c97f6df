package e2e

import (
	"fmt"
	"testing"
)

// shortWait is for tests that wait the gate's whole time-out for a witness.
const shortWait = `witness_timeout = "1s"`

// wantCosigned fails unless an answer's own proof meets the quorum, with these cosigners.
func (g *gate) wantCosigned(a answer, witnesses ...string) {
	g.t.Helper()
	verdict := g.ok("gatelog-verify receipt --expect allow"+trustFlag, g.saveProof(a))
	for _, name := range witnesses {
		match(g.t, verdict, `\b`+name+` at \d`)
	}
}

func TestWitnessesAddedWhileTheGateRuns(t *testing.T) {
	g := newWorld(t).newGate().serve().startRun()
	g.wantUnavailable(pay, "the gate has no witnesses")

	g.newWitness("classic").serve().add()
	g.wantCosigned(g.want(pay, "POLICY_ALLOW"), "classic")
	g.newWitness("lattice", "--algorithm", "ml-dsa-44").serve().add()
	g.wantCosigned(g.want(g.approve(push), "APPROVED"), "classic", "lattice")

	// Exports wait for the quorum, also of what was released without it.
	index := g.want(read, "POLICY_ALLOW").Index
	g.ok("gatelog export receipt --out evidence", fmt.Sprint(index))
	g.ok(fmt.Sprintf("gatelog-verify receipt %s evidence/%d.tlog-proof", trustFlag, index))
	index = g.want(read, "POLICY_ALLOW").Index
	g.ok("gatelog export log --out log.zip")
	match(t, g.ok("gatelog-verify log --max-age 5m"+trustFlag+"log.zip"), fmt.Sprintf(`^VALID .* size %d$`, index+1))
}

// testOutage checks a gate while down has made its witness useless, and after up.
func testOutage(t *testing.T, down, up func(*witness)) {
	g := newWorld(t).newGate(shortWait)
	w := g.newWitness("w").serve().add()
	approved := g.serve().startRun().approve(push)
	down(w)

	// Had it waited for the witness, it would have been withheld like the next two.
	ordinary := g.want(read, "POLICY_ALLOW")
	g.fails(1, "gatelog-verify receipt"+trustFlag+g.saveProof(ordinary),
		fmt.Sprintf(`QUORUM_NOT_MET.*\nhint: .*"gatelog export receipt %d`, ordinary.Index))
	g.wantUnavailable(approved, `must not run.*witness w.*records that it did not run.*"hint"`)

	// Nor does an ordinary call queue behind one that waits.
	withheld := make(chan answer, 1)
	go func() {
		a, _ := g.try(pay) // an error leaves it empty
		withheld <- a
	}()
	passed := 0
	for ; len(withheld) == 0; passed++ {
		g.want(read, "POLICY_ALLOW")
	}
	match(t, (<-withheld).body, "must not run")
	if passed < 5 {
		t.Errorf("only %d ordinary calls were answered while one waited", passed)
	}
	g.fails(1, fmt.Sprint("gatelog export receipt --out evidence ", ordinary.Index), `not witnessed.*\nhint: .*--unwitnessed`)

	up(w)
	g.awaitCosigned()
	g.want(approved, "ALREADY_CONSUMED")
	g.wantCosigned(g.want(g.approve(push), "APPROVED"), "w")
	rows := g.audit()
	g.wantCount(rows, 2, "outcome of")
	g.wantCount(rows, 1, fmt.Sprintf("outcome of %d: not_run, says the gate", ordinary.Index+1))
}

// awaitCosigned waits until the quorum has cosigned all of the log.
func (g *gate) awaitCosigned() {
	g.t.Helper()
	index := fmt.Sprint(g.want(read, "POLICY_ALLOW").Index)
	if !eventually(func() bool { return g.command("gatelog", "export", "receipt", index, "--out", "awaited").Run() == nil }) {
		g.t.Fatalf("receipt %s was never cosigned:\n%v", index, g.server)
	}
}

func TestDeadWitness(t *testing.T) {
	testOutage(t, (*witness).kill, func(w *witness) { w.serve() })
}

func TestGateStartsWithItsWitnessDown(t *testing.T) {
	g := newWorld(t).newGate(shortWait)
	w := g.newWitness("w").add()
	g.serve().startRun().want(read, "POLICY_ALLOW")
	g.wantUnavailable(pay, "must not run")
	g.fails(1, "gatelog export log --out log", "not witnessed")
	g.ok("gatelog export log --out log --unwitnessed")
	g.fails(1, "gatelog-verify log"+trustFlag+"log", "QUORUM_NOT_MET")

	w.serve()
	g.awaitCosigned()
	g.wantCosigned(g.want(pay, "POLICY_ALLOW"), "w")
}

func TestAuditOfALiveGate(t *testing.T) {
	g := newWorld(t).newGate()
	g.newWitness("w").serve().add()
	index := g.serve().startRun().want(g.approve(push), "APPROVED").Index

	const token = "--token-file gate/auditor.token "
	g.fails(2, "gatelog-verify log"+trustFlag+g.url, `hint: .*auditor\.token`)
	match(t, g.ok("gatelog-verify log --require-approval push"+trustFlag+token+g.url), fmt.Sprintf(`^VALID .* size %d$`, index+1))

	monitor := g.start(g.command("gatelog-verify", "monitor", "--trust", "gate/trust.txt",
		"--token-file", "gate/auditor.token", "--interval", "20ms", g.url), nil)
	monitor.expect(`"reason":"APPROVED"`)
	index = g.want(pay, "POLICY_ALLOW").Index
	monitor.expect(fmt.Sprintf(`^\{"index":%d,.*"tool":"pay"`, index))
}
