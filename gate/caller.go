package gate

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gatelog/gatelog/canonical"
	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
)

// A kind is a kind of credential.
type kind string

const (
	asAgent    kind = "agent"
	asRun      kind = "run"
	asAuditor  kind = "auditor"
	asApprover kind = "approver"
)

func (k kind) credential() string {
	switch k {
	case asRun:
		return "a run's token"
	case asApprover:
		return "an approver's key"
	}
	return "an " + string(k) + "'s token"
}

// A Caller is someone whom [Gate.Authenticate] has recognised. All that it says
// comes from the gate's state, and nothing from the request.
type Caller struct {
	kind     kind
	actor    receipt.Actor    // of a run; of an agent, the owner and the name
	approver receipt.Approver // of an approver
}

// IsAuditor reports whether the caller may read everything.
func (c *Caller) IsAuditor() bool { return c.kind == asAuditor }

// Approver returns the enrolment of the caller's key.
func (c *Caller) Approver() (*receipt.Approver, error) { return &c.approver, c.must(asApprover) }

func (c *Caller) must(kinds ...kind) error {
	if slices.Contains(kinds, c.kind) {
		return nil
	}
	wanted := make([]string, len(kinds))
	for i, k := range kinds {
		wanted[i] = k.credential()
	}
	err := ErrForbidden.with("this takes %s, not %s", strings.Join(wanted, " or "), c.kind.credential())
	if c.kind == asAgent && slices.Contains(kinds, asRun) {
		return err.hint("POST /v1/runs with this token answers with a run's token")
	}
	return err
}

// mayRead reports whether the caller may see what belongs to actor (nil for a
// change of authority) and awaits needs.
func (c *Caller) mayRead(actor *receipt.Actor, needs receipt.Needs) bool {
	switch {
	case c.kind == asAuditor:
		return true
	case actor == nil:
		return slices.Contains(c.approver.Roles, receipt.Admin)
	case c.kind == asApprover:
		return actor.Owner == c.approver.Person || needs.Wants(c.approver.Roles)
	}
	return actor.Agent == c.actor.Agent && (c.kind == asAgent || actor.Run == c.actor.Run)
}

// A credential is what the gate keeps under the hash of a token.
type credential struct {
	Kind  kind   `cbor:"1,keyasint"`
	Agent string `cbor:"2,keyasint,omitempty"`
	// Index is a run's, or that of the proposal to enrol an agent.
	Index   uint64       `cbor:"3,keyasint,omitempty"`
	Expires receipt.Time `cbor:"4,keyasint,omitempty"`
}

// agent returns the agent whose token c is, if that agent's enrolment took effect.
func (c credential) agent(l *ledger.Ledger) (ledger.Agent, bool) {
	agent, ok := l.Agents[c.Agent]
	return agent, ok && agent.Request == c.Index
}

// spent reports whether c can never work again.
func (c credential) spent(l *ledger.Ledger, now receipt.Time) bool {
	if c.Kind == asAgent {
		_, enrolled := c.agent(l)
		return !enrolled && l.Request(c.Index, now) == nil
	}
	return c.Kind == asRun && now >= c.Expires
}

var errRunEnded = ErrUnauthenticated.with("the run, or its token, has expired").
	hint("POST /v1/runs again; the same session gets the same run while it lasts")

// Authenticate says whose a bearer token is.
func (g *Gate) Authenticate(token string) (*Caller, error) {
	if strings.HasPrefix(token, api.PassPrefix) {
		return g.checkPass(token)
	}
	hash := sha256.Sum256([]byte(token))
	g.mu.Lock()
	defer g.mu.Unlock()
	switch c := g.credentials[hash]; c.Kind {
	case asRun:
		now := g.clock.now()
		if run := g.ledger.Run(c.Index, now); run != nil && now < c.Expires {
			return &Caller{kind: asRun, actor: run.Actor}, nil
		}
		return nil, errRunEnded
	case asAgent:
		if agent, ok := c.agent(g.ledger); ok {
			return &Caller{kind: asAgent, actor: receipt.Actor{Owner: agent.Owner, Agent: c.Agent}}, nil
		}
		return nil, ErrUnauthenticated.with("agent %s is not enrolled: request %d has not been approved", c.Agent, c.Index)
	case asAuditor:
		return &Caller{kind: asAuditor}, nil
	}
	return nil, ErrUnauthenticated.with("the token is not one of this gate's, or has expired")
}

func (g *Gate) checkPass(token string) (*Caller, error) {
	pass, ok := api.ParsePass(token)
	if !ok {
		return nil, ErrUnauthenticated.with("the pass is malformed")
	}
	g.mu.Lock()
	approver, enrolled := g.ledger.Approvers[pass.Key]
	g.mu.Unlock()
	if !enrolled || !pass.SignedBy(g.cfg.Origin, approver.Key) {
		return nil, ErrUnauthenticated.with("key %v is not enrolled at %s, or did not sign this pass", pass.Key, g.cfg.Origin).
			hint(`an admin can enrol a key with "gatelog enrol"`)
	}
	if now := receipt.TimeOf(g.cfg.Now()); pass.Expires <= now || pass.Expires > now.Add(api.MaxPassLifetime) {
		return nil, ErrUnauthenticated.with("the pass has expired, or lasts more than %v", api.MaxPassLifetime).
			hint("check this machine's clock: the gate's says %v", now)
	}
	return &Caller{kind: asApprover, approver: approver}, nil
}

func (g *Gate) newToken(k kind) (string, error) {
	var secret [32]byte
	_, err := io.ReadFull(g.cfg.Random, secret[:])
	return fmt.Sprintf("gatelog_%s_%x", k, secret), err
}

// grant makes token a credential. Nobody has the token until tx is on disk.
func (g *Gate) grant(tx *log.Tx, token string, c credential) {
	encoded, err := canonical.Marshal(c)
	if err != nil {
		panic(err) // numbers and strings always encode
	}
	hash := sha256.Sum256([]byte(token))
	tx.Set(hashKey(prefixToken, hash), encoded)
	g.credentials[hash] = c
}

func (g *Gate) loadCredentials() error {
	return g.log.Scan(stateKey(prefixToken), stateKey(prefixToken+1), func(key, value []byte) error {
		var c credential
		err := canonical.Unmarshal(value, &c)
		g.credentials[receipt.Hash(key[1:])] = c
		return err
	})
}
