package demo

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/store/pebble"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/witness/client"
)

// rewrite is a dishonest operator's part: with the log's real key, it signs a
// history that lacks the push to the mirror, and asks the witness to cosign that.
func (d *demo) rewrite(ctx context.Context) error {
	d.heading("The operator rewrites history, to hide the push to the mirror")
	exported := tile.FS(os.DirFS(d.path(logDir)))
	note, err := exported.Read(ctx, tile.CheckpointPath)
	if err != nil {
		return err
	}
	genuine, err := tile.ParseCheckpoint(note)
	if err != nil {
		return err
	}
	bundle, err := tile.ReadTile(ctx, exported, tile.At(tile.Entries, 0, genuine.Size))
	if err != nil {
		return err
	}
	entries, err := tile.ParseBundle(bundle)
	if err != nil {
		return err
	}
	denial := slices.IndexFunc(entries, func(entry []byte) bool {
		r, err := receipt.Parse(entry)
		return err == nil && r.Decision != nil && r.Decision.Reason == receipt.PolicyDeny
	})
	entries[denial] = entries[denial-1]
	forged, err := d.signHistory(entries)
	if err != nil {
		return err
	}
	d.say("  It replaces receipt %d with a second read, and signs the result with the log's real key.", denial)

	_, err = client.AddCheckpoint(ctx, http.DefaultClient, d.witnessURL, client.Request{OldSize: genuine.Size, Checkpoint: forged})
	if !errors.Is(err, client.ErrInconsistent) {
		return errors.Join(errors.New("the witness did not refuse the rewritten history"), err)
	}
	d.say("  The witness REFUSES it: %v", err)
	d.say("  Without that cosignature, no auditor with this trust file accepts the rewritten log.")
	return nil
}

// signHistory returns the checkpoint of a second log under the gate's key.
func (d *demo) signHistory(entries [][]byte) (tile.Signed, error) {
	secrets, err := d.gateDir.Keys()
	if err != nil {
		return tile.Signed{}, err
	}
	signer, err := keys.NoteSigner(origin, secrets.Log)
	if err != nil {
		return tile.Signed{}, err
	}
	db, err := pebble.Create(filepath.Join(string(d.gateDir), "rewritten"))
	if err != nil {
		return tile.Signed{}, err
	}
	defer db.Close()
	fork, err := log.Create(db, log.Config{Signer: signer}, func(tx *log.Tx) error {
		for _, entry := range entries {
			if _, err := tx.Append(entry); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return tile.Signed{}, err
	}
	defer fork.Close()
	return fork.Checkpoint()
}
