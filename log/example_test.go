package log_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"golang.org/x/mod/sumdb/note"

	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/store/pebble"
	"github.com/gatelog/gatelog/log/tile"
)

// This log lets each version be released once. The helper must panics on an error.
func Example() {
	dir := must(os.MkdirTemp("", "releases"))
	defer os.RemoveAll(dir)
	private, public, _ := note.GenerateKey(rand.Reader, "example.com/releases")

	db := must(pebble.Create(dir))
	defer db.Close()
	l := must(log.Create(db, log.Config{Signer: must(note.NewSigner(private))}, nil))
	defer l.Close()

	release := func(tx *log.Tx) error {
		version := []byte("v1.0.0")
		if _, err := tx.Get(version); err == nil {
			return errors.New("already released")
		} else if !errors.Is(err, log.ErrNotFound) {
			return err
		}
		tx.Set(version, nil)
		_, err := tx.Append(version)
		return err
	}
	file := must(l.Update(context.Background(), release)).Proofs[0].Bytes()

	// Anyone with the public key can check the proof file, offline.
	p := must(tile.ParseProof(file))
	must(note.Open(p.Checkpoint.Note, note.VerifierList(must(note.NewVerifier(public)))))
	if tile.VerifyInclusion(tile.LeafHash(p.Extra), p.Index, p.Path, p.Checkpoint.Checkpoint) == nil {
		fmt.Printf("%s is entry %d of %s\n", p.Extra, p.Index, p.Checkpoint.Origin)
	}

	_, err := l.Update(context.Background(), release)
	fmt.Println(err)
	// Output:
	// v1.0.0 is entry 0 of example.com/releases
	// already released
}
