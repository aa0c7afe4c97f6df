package gate

import (
	"cmp"
	"crypto/rand"
	"io"
	"log/slog"
	"time"

	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/publish"
	"github.com/gatelog/gatelog/log/store"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
	"github.com/gatelog/gatelog/witness/quorum"
)

// Keys are the gate's secrets. No approver's key is among them.
type Keys struct {
	Receipt, Log keys.Signer
	// Spares, if set, returns more keys that the gate holds, for a rotation to put in force.
	Spares func() ([]keys.Signer, error)
	// Data encrypts disclosures, and blinds the names in the side state.
	Data [32]byte
}

// Limits say how long things last, and how many there may be. A zero field gets its default.
type Limits struct {
	Token   time.Duration // a run's token
	Run     time.Duration // a run that renews its token through a session
	Request time.Duration // a hold or a proposal
	Witness time.Duration // the wait for cosignatures
	// Retention is how long disclosures and notes are kept. By default they are kept until erased.
	Retention time.Duration
	// OpenRequests is how many requests of one agent may be open at once.
	OpenRequests int
}

// DefaultLimits are the limits of a gate that sets none.
var DefaultLimits = Limits{Token: time.Hour, Run: 24 * time.Hour, Request: time.Hour, Witness: 5 * time.Second, OpenRequests: 256}

// Config says how to run a gate. Origin, Store and Keys are required, and for
// [Open] so is Witnesses.
type Config struct {
	Origin string
	Store  store.Store
	Keys   Keys
	Limits Limits

	// Witnesses returns the present witness policy, and the same pointer for as
	// long as it does not change. It is asked again before each use.
	Witnesses func() (*quorum.Policy, error)
	// Published, if set, holds a copy of the log, which can give away a rollback as a witness can.
	Published publish.Target
	// Enrolled, if set, is told of all approvers' keys and the gate's own, at start and whenever they change.
	Enrolled func(Roster)

	// Damaged, if set, durably records why the gate went into quarantine. Pass that
	// back as Damage at each start until [Fsck] finds none, and the quarantine holds.
	Damaged func(Finding) error
	Damage  *Finding
	// ScrubInterval is the time between two checks of all that is stored.
	ScrubInterval time.Duration

	Now    func() time.Time
	Random io.Reader // must be safe for concurrent use
	Logger *slog.Logger
}

// complete fills in the defaults, and checks the rest.
func (cfg *Config) complete() error {
	l, d := &cfg.Limits, DefaultLimits
	l.Token, l.Run, l.Request = cmp.Or(l.Token, d.Token), cmp.Or(l.Run, d.Run), cmp.Or(l.Request, d.Request)
	l.Witness, l.OpenRequests = cmp.Or(l.Witness, d.Witness), cmp.Or(l.OpenRequests, d.OpenRequests)
	switch {
	case min(l.Token, l.Run, l.Request, l.Witness) < time.Millisecond || l.OpenRequests < 1 || l.Retention < 0:
		return ErrInvalid.with("a limit is negative, or shorter than a millisecond")
	case l.Run > ledger.MaxRunLifetime || l.Request > ledger.MaxRequestLifetime:
		return ErrInvalid.with("a run's lifetime is at most %v, and a request's at most %v", ledger.MaxRunLifetime, ledger.MaxRequestLifetime)
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	cfg.Random = cmp.Or(cfg.Random, rand.Reader)
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	return receipt.CheckOrigin(cfg.Origin)
}
