package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/witness/gather"
	"github.com/gatelog/gatelog/witness/quorum"
)

// startWitnesses asks the witnesses what they have seen, before anything is
// signed, and then gathers their cosignatures in the background.
func (g *Gate) startWitnesses(ctx context.Context) error {
	policy, err := g.cfg.Witnesses()
	if err != nil {
		return err
	}
	saved, err := g.log.Get(stateKey(prefixCosigned))
	if err != nil && !errors.Is(err, log.ErrNotFound) && !errors.Is(err, log.ErrCorrupt) {
		return err
	}
	g.witnessPolicy.Policy = policy
	config := gather.Config{
		Log: g.log, Policy: policy, Logger: g.cfg.Logger, Saved: saved,
		Save: func(state []byte) error {
			_, err := g.log.Update(context.Background(), func(tx *log.Tx) error {
				tx.Set(stateKey(prefixCosigned), state)
				return nil
			})
			return err
		},
		Settle: func() error {
			_, err := g.log.Update(context.Background(), func(*log.Tx) error { return nil })
			return err
		},
	}
	if g.witnesses, err = gather.New(config); errors.Is(err, log.ErrCorrupt) {
		config.Saved = nil // a damaged tree cannot vouch for them
		g.witnesses, err = gather.New(config)
	}
	if err != nil {
		return err
	}
	// A log in quarantine cannot grow, so it cannot fork either.
	if err := g.checkNotRolledBack(ctx); err != nil && g.log.Damage() == nil {
		return alarmed(err)
	}
	g.witnesses.Start()
	g.background.Go(g.followWitnessPolicy)
	return nil
}

// checkNotRolledBack asks the witnesses and the published log at once. One that does not answer in time is no error.
func (g *Gate) checkNotRolledBack(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, g.cfg.Limits.Witness)
	defer cancel()
	var published sync.WaitGroup
	if p := g.Publisher(false, false); p != nil {
		published.Go(func() { _ = p.Check(ctx) }) // a rollback raises the alarm, and publishing reports the rest
	}
	err := g.witnesses.Check(ctx)
	published.Wait()
	return cmp.Or(g.witnesses.Alarm(), err)
}

func (g *Gate) followWitnessPolicy() {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	var last error
	for {
		select {
		case <-g.Done():
			return
		case <-tick.C:
		}
		_, err := g.refreshWitnesses()
		if err != nil && last == nil {
			g.cfg.Logger.Error("what must be witnessed is withheld", "cause", err)
		}
		last = err
	}
}

// refreshWitnesses returns the witness policy as it is now, and gathers by it from here on.
func (g *Gate) refreshWitnesses() (*quorum.Policy, error) {
	g.witnessPolicy.Lock()
	defer g.witnessPolicy.Unlock()
	policy, err := g.cfg.Witnesses()
	if err != nil {
		return nil, ErrUnavailable.with("the gate cannot read its witnesses: %v", err)
	}
	if policy != g.witnessPolicy.Policy {
		g.witnessPolicy.Policy = policy
		g.witnesses.SetPolicy(policy)
	}
	return policy, nil
}

// alarm is not nil while signing anything more could fork the log.
func (g *Gate) alarm() error {
	if err := g.witnesses.Alarm(); err != nil {
		return alarmed(err)
	}
	return nil
}

func alarmed(cause error) error {
	return ErrUnavailable.with("the gate refuses to sign: %v", cause).hint("%s", text.HintOf(cause))
}

// bestCheckpoint returns a checkpoint that includes index. If it could get none
// that meets the quorum, shortfall says why.
func (g *Gate) bestCheckpoint(ctx context.Context, index uint64) (_ tile.Signed, shortfall string, err error) {
	policy, err := g.refreshWitnesses()
	if err != nil {
		return tile.Signed{}, "", err
	}
	if latest, ok := g.witnesses.Latest(); ok && latest.Size > index {
		return latest, "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, g.cfg.Limits.Witness)
	defer cancel()
	online, waitErr := g.witnesses.Wait(ctx, index)
	if latest, ok := g.witnesses.Latest(); ok && latest.Size > index {
		return latest, "", nil
	}
	if waitErr != nil {
		head, err := g.log.Checkpoint()
		return head, waitErr.Error(), err
	}
	return online, fmt.Sprintf("the quorum is %s, and an offline witness has yet to cosign", policy.Describe()), nil
}

// Checkpoint returns the newest checkpoint, with cosignatures if it has its quorum.
func (g *Gate) Checkpoint() (tile.Signed, error) {
	head, err := g.log.Checkpoint()
	if latest, ok := g.witnesses.Latest(); ok && latest.Size == head.Size {
		return latest, err
	}
	return head, err
}

// CosignedCheckpoint returns the newest checkpoint that meets the quorum,
// having first given the witnesses time to catch up.
func (g *Gate) CosignedCheckpoint(ctx context.Context) (tile.Signed, error) {
	checkpoint, shortfall, err := g.bestCheckpoint(ctx, g.log.Tree().Size-1)
	if err != nil || shortfall == "" {
		return checkpoint, err
	}
	if latest, ok := g.witnesses.Latest(); ok {
		return latest, nil
	}
	return tile.Signed{}, ErrNotFound.with("no checkpoint meets the quorum yet: %s", shortfall)
}

// WitnessRequest returns what an offline witness needs to cosign the log,
// given the size at which it last did. That is by default the size of its
// latest cosignature that the gate holds.
func (g *Gate) WitnessRequest(ctx context.Context, caller *Caller, name string, oldSize *uint64) ([]byte, error) {
	if err := caller.must(asAuditor); err != nil {
		return nil, err
	}
	if _, err := g.refreshWitnesses(); err != nil {
		return nil, err
	}
	for _, w := range g.witnesses.Status() {
		if w.Name != name {
			continue
		}
		if oldSize == nil {
			oldSize = &w.Size
		}
		if size := g.log.Tree().Size; *oldSize > size {
			return nil, ErrConflict.with("the log has only %d entries: if the witness has cosigned %d, the gate's data is an old copy", size, *oldSize)
		}
		ctx, cancel := context.WithTimeout(ctx, g.cfg.Limits.Witness)
		defer cancel()
		request, err := g.witnesses.Request(ctx, *oldSize)
		if err != nil {
			return nil, ErrUnavailable.with("%v", err)
		}
		return request, nil
	}
	return nil, ErrNotFound.with("the trust file has no witness %q", name)
}

// ImportCosignatures takes in a checkpoint that an offline witness has cosigned.
// It needs no credential: the signatures vouch for it.
func (g *Gate) ImportCosignatures(note []byte) (*api.Imported, error) {
	checkpoint, err := tile.ParseCheckpoint(note)
	if err != nil {
		return nil, ErrInvalid.with("this is not a checkpoint: %v", err)
	}
	if _, err := g.refreshWitnesses(); err != nil {
		return nil, err
	}
	result, err := g.witnesses.Import(note)
	if errors.Is(err, log.ErrStopped) || errors.Is(err, log.ErrBusy) {
		return nil, err
	} else if err != nil {
		return nil, ErrInvalid.with("%v", err)
	}
	return &api.Imported{Size: checkpoint.Size, Witnesses: result.Witnesses(), QuorumMet: result.Met}, nil
}
