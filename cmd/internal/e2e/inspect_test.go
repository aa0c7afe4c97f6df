package e2e

import (
	"io/fs"
	"os"
	"strings"
	"testing"
)

func TestInspectReadsWhatAGateHandsOut(t *testing.T) {
	g := newWorld(t).newGate()
	g.newWitness("w").serve().add()
	g.serve().startRun()
	g.saveEvidence(g.want(g.approve(push), "APPROVED"))
	g.awaitCosigned()
	g.ok("gatelog export log --out evidence/log --disclosures")
	g.write("evidence/trust.txt", g.ok("gatelog trust"))

	files := []string{"gate/trust.txt", "w/vkey"}
	check(t, fs.WalkDir(os.DirFS(g.dir), "evidence", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(name, ".cedar") {
			files = append(files, name)
		}
		return err
	}))
	shown := g.ok("gatelog-verify inspect", files...)
	for _, kind := range []string{"trust file", "public key", "proof", "action", "checkpoint", "hash tile", "entry bundle"} {
		match(t, shown, "NOT VERIFIED .*: "+kind+"\n")
	}
	match(t, shown, `geneses:\s+- origin: `)
}
