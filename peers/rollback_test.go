package peers

import (
	"errors"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/gatelog/gatelog/witness/client"
)

func TestPeersExposeRollback(t *testing.T) {
	t.Parallel()
	for name, startFor := range map[string]func(testing.TB, *gate) *witness{
		"litewitness":    startLitewitnessFor,
		"sigsum-witness": startSigsumFor,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newGate(t, sigsumOrigin)
			w := startFor(t, g)
			g.trust(w)
			old, newest := g.cosignedState(5), g.cosignedState(10)

			// So only its answers to add-checkpoint can tell the gate anything.
			origin, _, _ := strings.Cut(g.logKey(), "+")
			if _, err := client.Latest(t.Context(), nil, w.url, origin); !errors.Is(err, client.ErrNoCheckpoint) {
				t.Fatalf("want no monitoring endpoint, got %v", err)
			}

			g.restore(old)
			contains(t, g.launch().wait(2), "refuses to sign", "cosigned at size 10, and has only 5")

			// Grow the old copy behind the witness's back: to the size that it saw, then past it.
			for _, size := range []uint64{10, 12} {
				g.command("witness", "remove", w.name)
				g.serve()
				g.growTo(size)
				g.server.stop()
				g.trust(w)
				contains(t, g.launch().wait(2), "refuses to sign", "does not extend")
			}

			g.restore(newest)
			g.serve()
			g.approvedCall(http.StatusOK)
		})
	}
}

func TestGateStartsBesideHungWitness(t *testing.T) {
	t.Parallel()
	g := newGate(t, plainOrigin)
	w := startLitewitnessFor(t, g)
	g.trust(w)
	check(t, w.cmd.Process.Signal(syscall.SIGSTOP))
	g.serve()
	contains(t, g.server.awaitOutput(`(.*witness=lite.*)`), "deadline exceeded")

	check(t, w.cmd.Process.Signal(syscall.SIGCONT))
	g.approvedCall(http.StatusOK)
}

// cosignedState grows the log, has it cosigned, and returns a copy of the stopped gate's data.
func (g *gate) cosignedState(size uint64) string {
	g.t.Helper()
	g.serve()
	g.growTo(size)
	g.export()
	g.server.stop()
	return copyDir(g.t, g.path("db"))
}

func (g *gate) restore(state string) {
	check(g.t, os.RemoveAll(g.path("db")))
	check(g.t, os.CopyFS(g.path("db"), os.DirFS(state)))
}
