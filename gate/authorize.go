package gate

import (
	"context"
	"errors"

	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/policy"
	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
)

// A call is one tool call on its way to a decision.
type call struct {
	actor  *receipt.Actor
	action *receipt.Action
	hash   receipt.Hash
	// named is the request as the caller wrote it, and request its index, if it is one.
	named   string
	request uint64
	ruling  ruling
}

// Authorize decides a call of the calling run. When it returns, the answer's
// receipt is on disk under a signed checkpoint. After an error the call must not run.
//
// Calls with the same idempotencyKey, unless it is empty, get the same receipt.
func (g *Gate) Authorize(ctx context.Context, caller *Caller, req *api.Call, idempotencyKey string) (*api.Answer, error) {
	c, err := g.newCall(caller, req)
	if err != nil {
		return nil, err
	}
	once, err := g.newAttempt(c, idempotencyKey)
	if err != nil {
		return nil, err
	}

	// All that is costly happens here, in parallel with other calls.
	sealed, err := g.vault.seal(g.cfg.Random, c.action)
	if err != nil {
		return nil, err
	}
	c.ruling = g.rules.Load().evaluate(c.actor, c.action)
	g.mu.Lock()
	draft := g.decide(c, g.clock.now())
	g.mu.Unlock()
	s, err := g.sign(draft)
	if err != nil {
		return nil, err
	}

	proofs, err := g.update(ctx, func(tx *log.Tx, now receipt.Time) error {
		run := g.ledger.Run(c.actor.Run, now)
		if run == nil {
			return errRunEnded
		}
		if repeated, err := once.find(tx, run); repeated || err != nil {
			return err
		}
		index, err := g.stageDecision(tx, c, &s, now)
		if err != nil {
			return err
		}
		tx.Set(stateKey(prefixDisclosure, index), sealed)
		once.remember(tx, run, index)
		if c.awaitsWitnesses(s.Decision) {
			g.releasing[index] = make(chan struct{})
		}
		g.wake(s.Decision.Request)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(proofs) == 0 {
		return g.repeat(ctx, c, once)
	}
	proof := proofs[0]
	if c.awaitsWitnesses(s.Decision) {
		if proof, err = g.release(ctx, c, s.Receipt, proof); err != nil {
			return nil, err
		}
	}
	return c.answer(s.Decision, proof), nil
}

func (g *Gate) newCall(caller *Caller, req *api.Call) (*call, error) {
	if err := caller.must(asRun); err != nil {
		return nil, err
	}
	action, err := req.Action()
	if err != nil {
		return nil, ErrInvalid.with("%v", err)
	}
	c := &call{actor: &caller.actor, action: action, named: req.Request}
	if c.named != "" {
		c.request, _ = tile.ParseSize(c.named) // what is no number names no request
		if same, err := g.resumesHold(c); same || err != nil {
			return c, err
		}
	}
	// Another action must not get a hold's salts: its disclosure would give them away.
	err = action.DrawSalts(g.cfg.Random, !g.secrets.SafeName(action.Tool))
	c.hash = action.Hash()
	return c, err
}

// resumesHold reports whether c is the action of the hold that it names, and
// if so gives it that hold's salts.
func (g *Gate) resumesHold(c *call) (bool, error) {
	g.mu.Lock()
	q := g.ledger.Requests[c.request]
	ours := q != nil && q.Run == c.actor.Run
	g.mu.Unlock()
	if !ours {
		return false, nil
	}
	same, err := g.adoptSalts(c, c.request)
	if errors.Is(err, log.ErrNotFound) {
		return false, nil // the hold is not on disk yet, so the caller only guessed its number
	}
	return same, err
}

// adoptSalts gives c the salts of the decision at index, and reports whether
// it then has that decision's action hash.
func (g *Gate) adoptSalts(c *call, index uint64) (bool, error) {
	earlier, err := g.storedAction(index)
	if err != nil {
		return false, err
	}
	sameFields := c.action.SetSalts(earlier.Salts()) == nil
	c.hash = c.action.Hash()
	return sameFields && c.hash == earlier.Hash(), nil
}

// stageDecision stages s. If the state has moved since s was decided, the call
// is decided again here, where it cannot move: so log order is decision order.
func (g *Gate) stageDecision(tx *log.Tx, c *call, s *signed, now receipt.Time) (uint64, error) {
	// The ledger goes by the log's time, which may be older than the clock's. An
	// approval must not be used after it has expired in the queue.
	if s.Decision.Reason != receipt.Approved {
		index, err := g.stage(tx, *s)
		if _, moved := errors.AsType[*ledger.Violation](err); !moved {
			return index, err
		}
	}
	if rules := g.rules.Load(); rules.digest != c.ruling.digest {
		c.ruling = rules.evaluate(c.actor, c.action)
	}
	var err error
	if *s, err = g.sign(g.decide(c, now)); err != nil {
		return 0, err
	}
	return g.stage(tx, *s)
}

// decide joins the policy's ruling with the state of the request that c names.
// g.mu must be held.
func (g *Gate) decide(c *call, now receipt.Time) *receipt.Receipt {
	d := &receipt.Decision{Tool: c.action.LoggedTool(), Action: c.hash, Policy: c.ruling.digest}
	var q *ledger.Request
	if c.named != "" {
		q = g.ledger.Request(c.request, now)
		// A number that is no request of this run is the agent's text, and stays out of the log.
		if d.Reason = g.ledger.Standing(q, c.actor.Run, d.Tool, d.Action, now); d.Reason != receipt.UnknownRequest {
			d.Request = c.request
		}
	}
	if approved := d.Reason == receipt.Approved; approved || c.named == "" {
		rules, needs := c.ruling.Rules, c.ruling.Needs
		d.Rules = rules[:min(len(rules), receipt.MaxRules)]
		d.MoreRules = uint64(len(rules) - len(d.Rules))
		switch effect := c.ruling.Effect; {
		case effect == policy.Error:
			d.Reason = receipt.PolicyError
		case effect != policy.Allow && effect != policy.Hold:
			d.Reason = receipt.PolicyDeny
		case approved && q.Needs.Covers(needs): // else the policy has tightened since the hold
			d.Needs, d.Approvals = q.Needs, g.ledger.Quorum(q, now)
		case effect == policy.Hold:
			d.Reason, d.Needs, d.Expires = receipt.ApprovalRequired, needs, now.Add(g.cfg.Limits.Request)
			if run := g.ledger.Runs[c.actor.Run]; run != nil {
				d.Expires = min(d.Expires, run.Expires)
			}
		default:
			d.Reason = receipt.PolicyAllow
		}
	}
	if d.Effect = d.Reason.Effect(); d.Effect == receipt.Allow {
		d.Mode = receipt.Advised
	}
	return &receipt.Receipt{Time: now, Actor: c.actor, Decision: d}
}
