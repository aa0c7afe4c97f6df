package datadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/gatelog/gatelog/gate"
	"github.com/gatelog/gatelog/gate/httpapi"
	"github.com/gatelog/gatelog/gate/tools"
	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/store"
)

// An Instance is a running gate, with its HTTP API.
type Instance struct {
	*gate.Gate
	Handler http.Handler
	// Tools is nil if they are disabled.
	Tools *tools.Box
	db    store.Store
}

// Open runs the folder's gate with the settings in cfg. It never makes a log.
func (d Dir) Open(ctx context.Context, cfg *Config, logger *slog.Logger) (*Instance, error) {
	db, err := d.openDB(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return d.OpenOn(ctx, db, cfg, logger)
}

// OpenOn is [Dir.Open] on a store that is open, and that it takes over.
func (d Dir) OpenOn(ctx context.Context, db store.Store, cfg *Config, logger *slog.Logger) (*Instance, error) {
	logger = cmp.Or(logger, slog.New(slog.DiscardHandler))
	keys, err1 := d.Keys()
	damage, err2 := d.damage(db)
	published, err3 := d.Target(cfg)
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	trust := &ownTrust{dir: d, origin: cfg.Origin, logKey: keys.Log.Public()}
	g, err := gate.Open(ctx, gate.Config{
		Origin: cfg.Origin, Store: db, Keys: keys, Limits: cfg.limits(), Logger: logger,
		Damage: damage, Damaged: func(f gate.Finding) error { return d.setDamage(db, f) }, ScrubInterval: cfg.ScrubInterval.d,
		Witnesses: trust.witnesses, Published: published,
		Enrolled: func(roster gate.Roster) {
			if _, err := d.EditTrust(func(file []byte) ([]byte, error) { return listRoster(file, cfg.Origin, roster) }); err != nil {
				logger.Error("the trust file may be out of date until the next start", "cause", err)
			}
			if err := d.settleKeys(roster); err != nil {
				logger.Error("a retired key may stay in the folder until the next start", "cause", err)
			}
		},
	})
	if errors.Is(err, log.ErrNoLog) {
		err = d.logGone()
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	i := &Instance{Gate: g, db: db}
	if !cfg.Tools.Disabled {
		if i.Tools, err = tools.New(g, string(d), cfg.Tools.Hiding(cfg.Model.KeyFile).Hiding(cfg.PlaygroundToken)); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", d.Path(ConfigFile), err), i.Close())
		}
	}
	i.Handler = httpapi.New(g, httpapi.Options{PublishEntries: cfg.PublishEntries, Tools: i.Tools, Logger: logger})
	i.Handler = d.withBackup(i.Handler, g, keys.Data, logger)
	return i, nil
}

// view has fn read the store: PostgreSQL's at any time, and the folder's own only while the gate is stopped.
func (d Dir) view(ctx context.Context, cfg *Config, fn func(gate.Config) error) error {
	keys, err := d.Keys()
	if err != nil {
		return err
	}
	trust := &ownTrust{dir: d, origin: cfg.Origin, logKey: keys.Log.Public()}
	use := func(s store.Store) error {
		return fn(gate.Config{Origin: cfg.Origin, Store: s, Keys: keys, Witnesses: trust.witnesses})
	}
	if cfg.Database == "" {
		db, err := d.openPebble()
		if err != nil {
			return err
		}
		return errors.Join(use(db), db.Close())
	}
	db, err := d.Connect(cfg)
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(ctx, use)
}

// Close stops the gate and releases the folder.
func (i *Instance) Close() error {
	if i.Tools != nil {
		i.Tools.Close()
	}
	return errors.Join(i.Gate.Close(), i.db.Close())
}
