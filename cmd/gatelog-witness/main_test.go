package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/transparency-dev/merkle/rfc6962"
	"github.com/transparency-dev/merkle/testonly"
	"golang.org/x/mod/sumdb/note"

	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/witness/client"
	"github.com/gatelog/gatelog/witness/quorum"
)

const origin = "example.com/log"

var (
	logKey  = keys.FromSeed([32]byte{1})
	logVKey = must(keys.NewVKey(origin, logKey.Public())).String()
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"gatelog-witness": main}) }

func TestScripts(t *testing.T) { runScripts(t, "testdata") }

func runScripts(t *testing.T, dir string) {
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("LOG", logVKey)
			env.Setenv("SSH_AUTH_SOCK", "")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"request": request, "post": post, "cosigned": cosigned, "await": await,
		},
	})
}

// request FILE OLD SIZE [BRANCH] writes a request of the log, or of a fork.
func request(ts *testscript.TestScript, _ bool, args []string) {
	old, size := must(strconv.ParseUint(args[1], 10, 64)), must(strconv.ParseUint(args[2], 10, 64))
	tree := testonly.New(rfc6962.DefaultHasher)
	for i := range size {
		tree.AppendData(fmt.Append(nil, i, args[3:]))
	}
	r := client.Request{OldSize: old}
	for _, h := range must(tree.ConsistencyProof(old, size)) {
		r.Proof = append(r.Proof, tile.Hash(h))
	}
	body := tile.Checkpoint{Origin: origin, Size: size, Root: tile.Hash(tree.Hash())}.Body()
	r.Checkpoint.Note = must(note.Sign(&note.Note{Text: string(body)}, must(keys.NoteSigner(origin, logKey))))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), r.Bytes(), 0o600))
}

// post FILE sends a request to $URL, and prints the cosigned checkpoint or the error.
func post(ts *testscript.TestScript, neg bool, args []string) {
	r := must(client.ParseRequest([]byte(ts.ReadFile(args[0]))))
	cp, err := client.AddCheckpoint(context.Background(), nil, ts.Getenv("URL"), r)
	if (err != nil) != neg {
		ts.Fatalf("got error %v", err)
	}
	fmt.Fprintf(ts.Stdout(), "%s", cp.Note)
	fmt.Fprintln(ts.Stderr(), err)
}

// cosigned FILE VKEYFILE checks that the log and that witness signed a checkpoint.
func cosigned(ts *testscript.TestScript, _ bool, args []string) {
	policy := must(quorum.Parse(fmt.Appendf(nil, "log %s\nwitness w %squorum w\n", logVKey, ts.ReadFile(args[1])), nil))
	if !must(policy.Open(must(tile.ParseCheckpoint([]byte(ts.ReadFile(args[0])))))).Met {
		ts.Fatalf("not cosigned")
	}
}

// await FILE PATTERN waits until a file matches, and sets $URL to the match.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		data, _ := os.ReadFile(ts.MkAbs(args[0]))
		if match := regexp.MustCompile(args[1]).Find(data); match != nil {
			ts.Setenv("URL", string(match))
			return
		}
	}
	ts.Fatalf("%s never matched", args[0])
}
