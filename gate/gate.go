// Package gate decides tool calls, and logs each decision before it answers.
// Start with [Create] or [Open]; package datadir does both for a folder, and
// package httpapi serves the result.
//
// The log is the gate's database. Who may do what is the state of a
// [ledger.Ledger] that has seen every receipt, and the gate appends only what
// that ledger accepts. What cannot be public (token hashes, disclosures,
// idempotency records) is side state, written in the same atomic commits.
package gate

import (
	"cmp"
	"context"
	"errors"
	"math/big"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/gatelog/gatelog/gate/index"
	"github.com/gatelog/gatelog/gate/secrets"
	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
	"github.com/gatelog/gatelog/witness/gather"
	"github.com/gatelog/gatelog/witness/quorum"
)

// A Gate is safe for concurrent use.
type Gate struct {
	cfg     Config
	log     *log.Log
	signer  atomic.Pointer[receiptSigner]
	vault   *vault
	secrets *secrets.Scanner
	index   *index.Index
	decided tally

	witnesses     *gather.Gatherer
	witnessPolicy struct {
		sync.Mutex
		*quorum.Policy
	}
	background sync.WaitGroup
	purging    sync.Mutex
	keeper     *keeper // guarded by purging

	quarantine struct {
		sync.Mutex
		logged, kept bool
	}
	salvaged bool // damage kept the state from loading

	// mu guards what follows. Only the sequencer changes the ledger, and it does
	// so ahead of the disk: whatever is read here is a guess until update or view
	// has confirmed it.
	mu           sync.Mutex
	ledger       *ledger.Ledger
	clock        clock
	rules        *rules
	catalog      *catalog
	credentials  map[receipt.Hash]*credential
	commands     map[commandsKey]*receipt.Commands
	amounts      map[account]*big.Rat
	asked        map[string][]uint64      // by agent: its requests that may be open
	whole        map[uint64]bool          // the holds whose secrets are kept for their approvers
	answered     map[uint64]chan struct{} // by request: closed when its state may have changed
	releasing    map[uint64]chan struct{} // by allow: closed when its wait for witnesses is over
	nextSnapshot uint64
	nextTidy     receipt.Time
}

func newGate(cfg Config) (*Gate, log.Config, error) {
	if err := cfg.complete(); err != nil {
		return nil, log.Config{}, err
	}
	signer, err1 := newReceiptSigner(cfg.Origin, cfg.Keys.Receipt)
	logSigner, err2 := keys.NoteSigner(cfg.Origin, cfg.Keys.Log)
	vault, err3 := newVault(cfg.Keys.Data)
	g := &Gate{
		cfg: cfg, vault: vault,
		ledger:      new(ledger.Ledger),
		clock:       clockFrom(0, cfg.Now),
		credentials: map[receipt.Hash]*credential{},
		commands:    map[commandsKey]*receipt.Commands{},
		amounts:     map[account]*big.Rat{},
		asked:       map[string][]uint64{},
		whole:       map[uint64]bool{},
		answered:    map[uint64]chan struct{}{},
		releasing:   map[uint64]chan struct{}{},
	}
	g.signer.Store(signer)
	return g, log.Config{Signer: logSigner, Spares: cfg.Keys.LogSpares(cfg.Origin), Salvage: true}, errors.Join(err1, err2, err3)
}

// sharedScanner compiles the rules once, however many gates a process opens.
var sharedScanner = sync.OnceValues(secrets.New)

// Open resumes the gate in cfg.Store. It refuses, having signed nothing, if a witness
// or the published copy has more of the log than the store has. On damage it returns
// a gate in quarantine, if the log's size and root can still be read.
func Open(ctx context.Context, cfg Config) (*Gate, error) {
	scanner, err := sharedScanner()
	if err != nil {
		return nil, err
	}
	g, err := openLog(cfg)
	if err != nil {
		return nil, err
	}
	g.secrets = scanner
	if err = g.loadOrSalvage(); err == nil {
		err = g.startWitnesses(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, g.log.Close())
	}
	g.startIndex()
	if g.Quarantine() != nil {
		return g, nil //nolint:nilerr // it still serves its evidence
	}
	g.announce(g.roster())
	g.background.Go(g.watchDamage)
	g.background.Go(g.scrub)
	g.background.Go(g.forget)
	if err := g.abandonWithheld(ctx); err != nil && g.Quarantine() == nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

// Close finishes the calls that wait for the log, and stops the gate. It
// returns the fault, if one stopped it earlier. The caller closes the store.
func (g *Gate) Close() error {
	saved := g.witnesses.Close()
	if errors.Is(saved, log.ErrReadOnly) {
		saved = nil // a gate in quarantine saves nothing
	}
	err := cmp.Or(g.log.Close(), saved)
	g.background.Wait()
	return cmp.Or(err, g.keepQuarantine())
}

// Done is closed when the gate has stopped, through Close or a fault of its storage.
func (g *Gate) Done() <-chan struct{} { return g.log.Done() }

// Health says why the gate cannot decide calls, if it cannot.
func (g *Gate) Health() error {
	if err := cmp.Or(g.log.Err(), g.Quarantine()); err != nil {
		return err
	}
	_, err := g.refreshWitnesses()
	return cmp.Or(g.alarm(), err)
}

// Tiles serves the checkpoint and tiles, and entry bundles to those whom allow accepts.
func (g *Gate) Tiles(allow func(*http.Request) bool) http.Handler { return g.log.Handler(allow) }

// Genesis returns the log's origin and first receipt.
func (g *Gate) Genesis() (origin string, genesis *receipt.Genesis) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.ledger.Origin, g.ledger.Genesis
}
