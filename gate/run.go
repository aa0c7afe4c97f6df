package gate

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/receipt"
)

// StartRun opens a run for the calling agent, or finds its session's, and
// returns a fresh token for it.
func (g *Gate) StartRun(ctx context.Context, caller *Caller, req *api.StartRun) (*api.Run, error) {
	if err := caller.must(asAgent); err != nil {
		return nil, err
	}
	if req.Planner == "" || req.Model == "" || max(len(req.Planner), len(req.Model), len(req.Session)) > receipt.MaxLabel {
		return nil, ErrInvalid.with(`"planner" and "model" are required; they and "session" are at most %d bytes`, receipt.MaxLabel)
	}
	run := &api.Run{Salts: map[string]receipt.Salt{}}
	actor := caller.actor
	var err1, err2, err3 error
	actor.Planner, err1 = g.label("planner", req.Planner, run.Salts)
	actor.Model, err2 = g.label("model", req.Model, run.Salts)
	run.Token, err3 = g.newToken(asRun)
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}

	_, err := g.update(ctx, func(tx *log.Tx, now receipt.Time) error {
		index, opened, err := g.sessionRun(tx, &actor, req.Session, now)
		if err != nil {
			return err
		}
		if !opened {
			run.Salts = nil
		}
		run.Run, run.Expires = api.ID(index), min(now.Add(g.cfg.Limits.Token), g.ledger.Runs[index].Expires)
		g.grant(tx, run.Token, credential{Kind: asRun, Index: index, Expires: run.Expires})
		return nil
	})
	if err != nil {
		return nil, err
	}
	proof, err := g.prove(uint64(run.Run))
	if err != nil {
		return nil, err
	}
	run.Proof = string(proof.Bytes())
	return run, nil
}

// sessionRun returns the session's live run, and opens one if it has none.
func (g *Gate) sessionRun(tx *log.Tx, actor *receipt.Actor, session string, now receipt.Time) (index uint64, opened bool, err error) {
	open := func(run receipt.Run) (uint64, error) {
		return g.record(tx, &receipt.Receipt{Time: now, Actor: actor, Run: &run})
	}
	if session == "" {
		// It can get no second token, so it ends with its first.
		index, err = open(receipt.Run{Expires: now.Add(min(g.cfg.Limits.Token, g.cfg.Limits.Run))})
		return index, true, err
	}
	key := hashKey(prefixSession, g.vault.blind("session", actor.Agent, session))
	if value, err := tx.Get(key); err == nil {
		index = binary.BigEndian.Uint64(value)
	} else if !errors.Is(err, log.ErrNotFound) {
		return 0, false, err
	}
	if g.ledger.Run(index, now) != nil {
		return index, false, nil
	}
	if index, err = open(receipt.Run{Expires: now.Add(g.cfg.Limits.Run), Continues: index}); err == nil {
		tx.Set(key, binary.BigEndian.AppendUint64(nil, index))
	}
	return index, true, err
}

// label returns what the log says for a label, and adds its salt to salts if it is concealed.
func (g *Gate) label(what, label string, salts map[string]receipt.Salt) (string, error) {
	if g.secrets.SafeName(label) {
		return label, nil
	}
	var salt receipt.Salt
	_, err := io.ReadFull(g.cfg.Random, salt[:])
	salts[what] = salt
	return receipt.Conceal(label, salt), err
}

// Report logs the calling run's word on what became of one of its allows.
func (g *Gate) Report(ctx context.Context, caller *Caller, outcome *api.Outcome) (*api.Logged, error) {
	if err := caller.must(asRun); err != nil {
		return nil, err
	}
	if err := outcome.Status.Validate(); err != nil {
		return nil, ErrInvalid.with("%v", err)
	}
	if outcome.Index == 0 {
		return nil, ErrInvalid.with(`"index" is missing: it is the index of the allow`)
	}
	g.mu.Lock()
	now := g.clock.now()
	g.mu.Unlock()
	s, err := g.sign(&receipt.Receipt{Time: now, Actor: &caller.actor,
		Outcome: &receipt.Outcome{Allow: outcome.Index, Status: outcome.Status, Reporter: receipt.ByAgent}})
	if err != nil {
		return nil, err
	}
	proofs, err := g.update(ctx, func(tx *log.Tx, _ receipt.Time) error {
		if g.releasing[outcome.Index] != nil {
			return ErrConflict.with("allow %d has not been released yet", outcome.Index)
		}
		_, err := g.stage(tx, s)
		return err
	})
	if err != nil {
		return nil, err
	}
	return new(logged(proofs[0])), nil
}
