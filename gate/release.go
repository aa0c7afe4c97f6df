package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
)

// awaitsWitnesses reports whether d is an allow that witnesses must see before the caller does.
func (c *call) awaitsWitnesses(d *receipt.Decision) bool {
	return d.Reason == receipt.Approved || d.Effect == receipt.Allow && c.ruling.Witnessed
}

// release holds a logged allow back until it is witnessed, and returns its
// cosigned proof. If it cannot be released, an outcome says that it did not run.
func (g *Gate) release(ctx context.Context, c *call, allow *receipt.Receipt, proof *tile.Proof) (*tile.Proof, error) {
	// The allow's fate must not hang on a connection: a retry may yet collect it.
	ctx = context.WithoutCancel(ctx)
	index := proof.Index
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		close(g.releasing[index])
		delete(g.releasing, index)
	}()

	cosigned, cause := g.witness(ctx, c, proof)
	if cosigned == proof {
		return proof, nil // there was no wait, in which authority could have lapsed
	}
	if cause == nil {
		if cause = g.view(ctx, func(now receipt.Time) error {
			if gone := g.lapsed(allow, index, now); gone != "" {
				return errors.New(gone)
			}
			return nil
		}); cause == nil {
			return cosigned, nil
		}
	}

	withheld := fmt.Sprintf("the action must not run: allow %d was not released, because %v", index, cause)
	outcome, err := g.update(ctx, func(tx *log.Tx, now receipt.Time) error {
		_, err := g.record(tx, &receipt.Receipt{Time: now, Actor: c.actor,
			Outcome: &receipt.Outcome{Allow: index, Status: receipt.NotRun, Reporter: receipt.ByGate}})
		return err
	})
	if err == nil {
		withheld += fmt.Sprintf("; receipt %d records that it did not run", outcome[0].Index)
	}
	g.cfg.Logger.Warn("an allow was withheld", "index", index, "cause", cause, "outcome_logged", err == nil)
	return nil, ErrUnavailable.with("%s", withheld).
		hint(`tell the gate's operator; once that is put right, send the call again without "request" and with a new Idempotency-Key: an approval that it used is spent`)
}

// releaseAgain is release for a repeat, and says why the allow is gone if it
// is. It logs no outcome, since the first attempt may have been released.
func (g *Gate) releaseAgain(ctx context.Context, c *call, allow *receipt.Receipt, proof *tile.Proof) (_ *tile.Proof, gone string, err error) {
	g.mu.Lock()
	first := g.releasing[proof.Index]
	g.mu.Unlock()
	if first != nil {
		select {
		case <-first:
		case <-ctx.Done():
			return nil, "", ctx.Err()
		}
	}
	check := func(now receipt.Time) error {
		if gone = g.lapsed(allow, proof.Index, now); gone == "" && c.ruling.digest != allow.Decision.Policy {
			gone = policyChanged // and changed back, while c was ruled on
		}
		return nil
	}
	if err := g.view(ctx, check); err != nil || gone != "" || !c.awaitsWitnesses(allow.Decision) {
		return proof, gone, err
	}
	if proof, err = g.witness(ctx, c, proof); err != nil {
		return nil, "", ErrUnavailable.with("the action must not run yet: %v", err).hint("send the same call again later")
	}
	err = g.view(ctx, check)
	return proof, gone, err
}

const policyChanged = "the policy has changed"

// lapsed says why the allow at index can no longer be released, if it cannot.
// g.mu must be held.
func (g *Gate) lapsed(allow *receipt.Receipt, index uint64, now receipt.Time) string {
	switch run := g.ledger.Run(allow.Actor.Run, now); {
	case run == nil:
		return "its run has ended"
	case !run.Awaits(index):
		return "it no longer awaits an outcome"
	case allow.Decision.Policy != g.ledger.Policy:
		return policyChanged
	case slices.ContainsFunc(allow.Decision.Approvals, func(a receipt.Approval) bool { return a.Expires <= now }):
		return "its approval has expired"
	}
	return ""
}

// witness returns proof under a checkpoint that the online quorum has
// cosigned, or proof itself if there is nobody to wait for.
func (g *Gate) witness(ctx context.Context, c *call, proof *tile.Proof) (*tile.Proof, error) {
	policy, err := g.refreshWitnesses()
	switch {
	case err != nil:
		return nil, err
	case c.ruling.Witnessed && !policy.Required():
		return nil, errors.New("a rule marks it @witnessed, and the gate has no witnesses")
	case !policy.OnlineRequired():
		return proof, nil
	}
	ctx, cancel := context.WithTimeout(ctx, g.cfg.Limits.Witness)
	defer cancel()
	cosigned, err := g.witnesses.Wait(ctx, proof.Index)
	if err != nil {
		return nil, fmt.Errorf("it was not witnessed within %v: %w", g.cfg.Limits.Witness, err)
	}
	return g.log.Prove(proof.Index, cosigned)
}
