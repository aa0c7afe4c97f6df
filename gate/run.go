package gate

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/gatelog/gatelog/canonical"
	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/receipt"
)

// labels are the planner and the model that a run's token was asked for.
type labels struct {
	_              struct{} `cbor:",toarray"`
	Planner, Model string
}

// StartRun opens a run for the calling agent, or finds its session's, and
// returns a fresh token for it. Called by a run, it opens a child of that run.
func (g *Gate) StartRun(ctx context.Context, caller *Caller, req *api.StartRun) (*api.Run, error) {
	if err := caller.must(asAgent, asRun); err != nil {
		return nil, err
	}
	if req.Planner == "" || req.Model == "" || max(len(req.Planner), len(req.Model), len(req.Session)) > receipt.MaxLabel {
		return nil, ErrInvalid.with(`"planner" and "model" are required; they and "session" are at most %d bytes`, receipt.MaxLabel)
	}
	if caller.kind == asRun && req.Session != "" {
		return nil, ErrInvalid.with(`a run that another run starts has no "session"`)
	}
	run := &api.Run{Salts: map[string]receipt.Salt{}}
	planner, err1 := g.label("planner", req.Planner, run.Salts)
	model, err2 := g.label("model", req.Model, run.Salts)
	prompt, err3 := g.newNote("prompt", req.Prompt, g.Mask)
	token, err4 := g.newToken(asRun)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	actor := &receipt.Actor{Owner: caller.actor.Owner, Agent: caller.actor.Agent, Planner: planner, Model: model}
	c := credential{Kind: asRun, Logged: labels{Planner: planner, Model: model}}
	if len(run.Salts) > 0 { // the policy must still see what the agent said
		c.Sealed = g.vault.seal(labels{Planner: req.Planner, Model: req.Model})
	}

	_, err := g.update(ctx, func(tx *log.Tx, now receipt.Time) (err error) {
		if err := g.confirm(caller, now); err != nil {
			return err
		}
		size := tx.Size()
		if c.Index, err = g.findOrOpenRun(tx, actor, caller, req.Session, now); err != nil {
			return err
		}
		if c.Index == size {
			prompt.keep(tx, c.Index)
		}
		c.Expires = min(now.Add(g.cfg.Limits.Token), g.ledger.Runs[c.Index].Expires)
		g.issue(tx, token, c)
		return nil
	})
	if err != nil {
		return nil, err
	}
	proof, err := g.prove(c.Index)
	if err != nil {
		return nil, err
	}
	run.Run, run.Token, run.Expires, run.Proof = api.ID(c.Index), token, c.Expires, string(proof.Bytes())
	return run, nil
}

// findOrOpenRun returns the session's live run, and else opens one.
func (g *Gate) findOrOpenRun(tx *log.Tx, actor *receipt.Actor, caller *Caller, session string, now receipt.Time) (index uint64, err error) {
	run := &receipt.Run{Expires: now.Add(g.cfg.Limits.Run), Parent: caller.actor.Run}
	if session == "" {
		// It can get no second token, so it ends with its first.
		if run.Expires = min(run.Expires, now.Add(g.cfg.Limits.Token)); caller.kind == asRun {
			run.Expires = min(run.Expires, caller.credential.Expires) // else a token could outlive itself in its children
		}
		return g.record(tx, &receipt.Receipt{Time: now, Actor: actor, Run: run})
	}
	key := hashKey(prefixSession, g.vault.blind("session", actor.Agent, session))
	if value, err := tx.Get(key); err == nil {
		if len(value) == 0 {
			return 0, ErrGone.with("this session has ended, because its state was lost").hint(`start a run with another "session"`)
		} else if len(value) != 8 {
			return 0, corrupt("a session is unreadable")
		}
		if run.Continues = binary.BigEndian.Uint64(value); g.ledger.Run(run.Continues, now) != nil {
			return run.Continues, nil
		}
		if run.Marks, err = g.lastMarks(tx, actor.Agent, run.Continues); err != nil {
			return 0, err
		}
		tx.Delete(stateKey(prefixMarks, run.Continues))
	} else if !errors.Is(err, log.ErrNotFound) {
		return 0, err
	}
	tx.Set(key, binary.BigEndian.AppendUint64(nil, tx.Size()))
	return g.record(tx, &receipt.Receipt{Time: now, Actor: actor, Run: run})
}

// keepMarks saves the marks of a live run's root. The ledger forgets a run when
// it ends, but its session must not.
func (g *Gate) keepMarks(tx *log.Tx, index uint64) {
	root := g.ledger.Root(g.ledger.Runs[index])
	tx.Set(stateKey(prefixMarks, root.Actor.Run), encode(root.Own))
}

// lastMarks returns the marks that a run had when it ended.
func (g *Gate) lastMarks(tx *log.Tx, agent string, index uint64) (marks receipt.Marks, err error) {
	kept, err := tx.Get(stateKey(prefixMarks, index))
	if err == nil {
		err = canonical.Unmarshal(kept, &marks)
	} else if errors.Is(err, log.ErrNotFound) {
		err = nil
	}
	marks.Revoked = marks.Revoked || index < g.ledger.Agents[agent].Token.LastRevoked
	return marks, err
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
