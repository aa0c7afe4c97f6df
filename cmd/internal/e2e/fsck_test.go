package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// flipStored flips a bit in the table file that holds the end of a receipt's
// signature, and returns the function that flips it back.
func (g *gate) flipStored(a answer) (undo func()) {
	entry, err := base64.StdEncoding.DecodeString(match(g.t, a.Proof, `extra (\S+)`))
	check(g.t, err)
	tables, err := filepath.Glob(g.path("gate/db/*.sst"))
	check(g.t, err)
	for _, path := range tables {
		data, err := os.ReadFile(path)
		check(g.t, err)
		if at := bytes.Index(data, entry[len(entry)-24:][:12]); at >= 0 {
			flip := func() { data[at] ^= 1; check(g.t, os.WriteFile(path, data, 0o600)) }
			flip()
			return flip
		}
	}
	g.t.Fatalf("no table holds receipt %d", a.Index)
	return nil
}

func TestFlippedBitInATable(t *testing.T) {
	g := newWorld(t).newGate(`scrub_interval = "10ms"`).serve().startRun()
	readme := call{Tool: "read_file", Target: "README.md"}
	var answers []answer
	for range 150 { // several blocks of a table
		answers = append(answers, g.want(readme, "POLICY_ALLOW"))
	}
	g.fails(2, "gatelog fsck", `in use(?s:.*)stop the gate`)
	g.server.kill()
	match(t, g.ok("gatelog fsck"), `^SOUND: 152 receipts`)

	undo := g.flipStored(answers[75])
	refusal, err := g.serve().try(readme)
	check(t, err)
	index := match(t, refusal.body, `"status":503.*damaged at index (\d+)`)
	g.ok(fmt.Sprint("gatelog export receipt --out saved ", answers[149].Index))
	g.ok(fmt.Sprintf("gatelog-verify receipt --trust gate/trust.txt saved/%d.tlog-proof", answers[149].Index))
	g.server.kill()
	verdict, _ := g.exits(1, "gatelog", "fsck", "--json")
	match(t, verdict, `"damage":\[\{"index":`+index+`,.*\.sst.*"sound":false`)
	g.fails(1, "gatelog fsck --rebuild", "cannot be repaired")

	// Sound again, but only fsck may say so.
	undo()
	g.serve().wantUnavailable(readme, "damaged at index "+index)
	g.server.kill()
	match(t, g.ok("gatelog fsck --rebuild"), `^SOUND(?s:.*)rebuilt the ledger`)
	g.serve().want(readme, "POLICY_ALLOW")
	g.audit()
}
