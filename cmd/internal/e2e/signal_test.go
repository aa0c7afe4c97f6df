//go:build unix

package e2e

import (
	"syscall"
	"testing"
)

func (p *process) signal(sig syscall.Signal) {
	p.t.Helper()
	check(p.t, p.cmd.Process.Signal(sig))
}

func TestHungWitness(t *testing.T) {
	testOutage(t, func(w *witness) { w.server.signal(syscall.SIGSTOP) }, func(w *witness) { w.server.signal(syscall.SIGCONT) })
}

func TestGateStartsWithItsWitnessHung(t *testing.T) {
	g := newWorld(t).newGate(shortWait)
	w := g.newWitness("w").serve().add()
	w.server.signal(syscall.SIGSTOP)
	g.serve().startRun().want(read, "POLICY_ALLOW")

	w.server.signal(syscall.SIGCONT)
	g.awaitCosigned()
	g.wantCosigned(g.want(pay, "POLICY_ALLOW"), "w")
}

func TestStoppedGateLeavesNoAddress(t *testing.T) {
	g := newWorld(t).newGate()
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		g.serve().startRun().want(read, "POLICY_ALLOW")
		g.server.signal(sig)
		g.server.exits(0)
		g.fails(2, "gatelog pending", `is not running\nhint: start it`)
	}
	g.wantCount(g.serve().audit(), 2, "allow read_file")
}
