package gate

import (
	"context"
	"encoding/binary"
	"errors"
	"io/fs"

	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/receipt"
)

// Evidence returns the proof of a receipt, under a checkpoint that meets the
// witnesses' quorum if one can be had in time.
func (g *Gate) Evidence(ctx context.Context, caller *Caller, index uint64) (*api.Evidence, error) {
	if err := g.checkReadable(caller, index); err != nil {
		return nil, err
	}
	evidence := new(api.Evidence)
	checkpoint, shortfall, err := g.bestCheckpoint(ctx, index)
	if err != nil {
		return nil, err
	}
	proof, err := g.log.Prove(index, checkpoint)
	if err != nil {
		return nil, err
	}
	evidence.Proof, evidence.Unwitnessed = string(proof.Bytes()), shortfall
	return evidence, nil
}

// Disclosure returns the action of the decision at index, as N.action.json has it.
func (g *Gate) Disclosure(caller *Caller, index uint64) ([]byte, error) {
	if err := g.checkReadable(caller, index); err != nil {
		return nil, err
	}
	action, err := g.storedAction(index)
	if errors.Is(err, log.ErrNotFound) {
		return nil, ErrNotFound.with("receipt %d has no action", index)
	} else if err != nil {
		return nil, err
	}
	return action.Disclosure()
}

// Disclosures calls fn in order with each disclosure of the first size entries.
func (g *Gate) Disclosures(caller *Caller, size uint64, fn func(index uint64, disclosure []byte) error) error {
	if err := caller.must(asAuditor); err != nil {
		return err
	}
	end := stateKey(prefixDisclosure, min(size, g.log.Tree().Size))
	return g.log.Scan(stateKey(prefixDisclosure), end, func(key, sealed []byte) error {
		action, err := g.vault.open(sealed)
		if err != nil {
			return err
		}
		disclosure, err := action.Disclosure()
		if err != nil {
			return err
		}
		return fn(binary.BigEndian.Uint64(key[1:]), disclosure)
	})
}

// checkReadable tells someone else's receipt from a missing one to nobody.
func (g *Gate) checkReadable(caller *Caller, index uint64) error {
	notFound := ErrNotFound.with("there is no receipt %d for you: the log is shorter, or it is someone else's", index)
	entry, err := g.log.Entry(index)
	if errors.Is(err, fs.ErrNotExist) {
		return notFound
	} else if err != nil {
		return err
	}
	r, err := receipt.Parse(entry)
	if err != nil {
		return err
	}
	var needs receipt.Needs
	if r.Decision != nil {
		needs = r.Decision.Needs
	} else if r.Run != nil {
		r.Actor.Run = index
	}
	if !caller.mayRead(r.Actor, needs) {
		return notFound
	}
	return nil
}
