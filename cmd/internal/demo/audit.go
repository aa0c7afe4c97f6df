package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gatelog/gatelog/cmd/internal/verdict"
	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/verify"
)

func (d *demo) proofPath(index uint64) string { return d.path(receiptsDir, api.ProofFile(index)) }

// export saves the trust file, every receipt and the log. The auditor's part reads only these.
func (d *demo) export(ctx context.Context) (_ *verify.Trust, size uint64, err error) {
	trust, err := os.ReadFile(d.gateDir.Path(trustFile))
	if err != nil {
		return nil, 0, err
	}
	if err := client.Folder(d.out)(trustFile, trust); err != nil {
		return nil, 0, err
	}
	checkpoint, err := d.auditor.Checkpoint(ctx, true)
	if err != nil {
		return nil, 0, err
	}
	for index := range checkpoint.Size {
		evidence, err := d.auditor.Evidence(ctx, index)
		if err != nil {
			return nil, 0, err
		}
		if err := evidence.Export(client.Folder(d.path(receiptsDir))); err != nil {
			return nil, 0, err
		}
	}
	if err := d.auditor.SaveLog(ctx, checkpoint, true, d.path(logDir)); err != nil {
		return nil, 0, err
	}
	saved, err := verify.ReadTrust(d.path(trustFile))
	return saved, checkpoint.Size, err
}

// read returns the saved proof of a receipt, and its disclosure if it has one.
func (d *demo) read(index uint64) (proof, disclosure []byte, err error) {
	if disclosure, err = os.ReadFile(d.path(receiptsDir, verify.DisclosureName(index))); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	proof, err = os.ReadFile(d.proofPath(index))
	return proof, disclosure, err
}

func (d *demo) verifyReceipts(trust *verify.Trust, size, approved uint64) error {
	d.heading("An auditor verifies every receipt, offline")
	var inFull string
	for index := range size {
		proof, disclosure, err := d.read(index)
		if err != nil {
			return err
		}
		evidence, err := trust.Receipt(proof, verify.Options{Disclosure: disclosure})
		if err != nil {
			return fmt.Errorf("%s: %w", d.proofPath(index), err)
		}
		d.say("  %s %s: %s", verdict.ValidWord, api.ProofFile(index), evidence.Summary())
		if index == approved {
			if inFull, err = verdict.Receipt(api.ProofFile(index), evidence); err != nil {
				return err
			}
		}
	}
	d.heading("The approved push in full")
	d.quote(inFull)
	return nil
}

func (d *demo) verifyEdited(trust *verify.Trust, approved uint64) error {
	d.heading("A copy whose target is edited to elsewhere/main")
	proof, disclosure, err := d.read(approved)
	if err != nil {
		return err
	}
	edited := bytes.Replace(disclosure, []byte("origin/main"), []byte("elsewhere/main"), 1)
	_, err = trust.Receipt(proof, verify.Options{Disclosure: edited})
	bad, ok := errors.AsType[*verify.Invalid](err)
	if !ok || !bad.Has(verify.ActionHashMismatch) {
		return errors.Join(errors.New("the edited copy was not caught"), err)
	}
	d.quote(verdict.Invalid("edited copy of "+api.ProofFile(approved), bad))
	return nil
}

func (d *demo) audit(ctx context.Context, trust *verify.Trust) error {
	d.heading("The auditor replays the whole log, and requires an admin's approval of every push")
	audit, err := trust.Log(ctx, tile.FS(os.DirFS(d.path(logDir))), verify.LogOptions{
		Disclosures:     os.DirFS(d.path(logDir, "disclosures")),
		RequireApproval: []verify.Requirement{{Tool: "git_push", Needs: receipt.Needs{{Role: receipt.Admin, Count: 1}}}},
	})
	if err != nil {
		return err
	}
	d.quote(verdict.Log(d.path(logDir), audit))
	return nil
}
