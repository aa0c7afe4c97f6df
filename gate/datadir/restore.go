package datadir

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/gatelog/gatelog/gate"
	"github.com/gatelog/gatelog/gate/backup"
	"github.com/gatelog/gatelog/gate/tomlfile"
	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/keys/durable"
	"github.com/gatelog/gatelog/log/store/pebble"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
	"github.com/gatelog/gatelog/receipt/verify"
	"github.com/gatelog/gatelog/witness/quorum"
)

// What a restore adds to a folder, for good and for the time that it runs.
const (
	PredecessorDir = "predecessor"
	scratchDir     = "restoring"
)

// ErrPolicyLost reports a policy in force whose text is in no source of a restore.
var ErrPolicyLost = errors.New("the policy was changed after the backup, and no copy has its text")

// A Restore says what to restore a gate from.
type Restore struct {
	// Backup is the path of the file, and DataKey the old gate's.
	Backup  string
	DataKey [32]byte
	// Origin names the successor.
	Origin string
	// Copies may have more of the log than the backup.
	Copies []backup.Copy
	// Trust, if not nil, is a newer trust file than the backup's. Approvers whom it retires stay revoked.
	Trust []byte
	// Revoke has keys that were revoked in the part of the log that is lost.
	Revoke []keys.Fingerprint
	// Policy, if not nil, replaces the policy in force. Patterns are as in [gate.Estate].
	Policy   []byte
	Patterns map[string]string
}

// Restored is the result of [Dir.Restore].
type Restored struct {
	*backup.Recovered
	*gate.Successor
	// LogKey is what witnesses need.
	LogKey *keys.VKey
	// Quorum is the successor's. No log holds it, so it is only as new as the trust file.
	Quorum *quorum.Policy
}

// Predecessor returns the old log of a restored gate.
func (d Dir) Predecessor() backup.Archive { return backup.Archive(d.Path(PredecessorDir)) }

// Restore sets up a new gate, with new keys, that succeeds the one in a backup.
// It has no key that could extend the old log. If it fails it leaves no part of a gate.
func (d Dir) Restore(ctx context.Context, r Restore) (result *Restored, err error) {
	err = d.setUp(r.Origin, func(secrets gate.Keys, origin string) error {
		scratch, err := pebble.Create(d.Path(scratchDir))
		if err != nil {
			return err
		}
		old := &backup.Recovery{Copies: r.Copies}
		if old.Files, err = backup.Load(r.Backup, r.DataKey, scratch); err == nil {
			old.Remains, err = gate.OpenRemains(scratch, r.DataKey)
		}
		if err == nil {
			result, err = d.succeed(ctx, r, old, gate.Config{Origin: origin, Keys: secrets})
		}
		// It holds what has since been erased, and so goes before the folder can serve.
		if err := errors.Join(err, scratch.Close(), os.RemoveAll(d.Path(scratchDir))); err != nil {
			return err
		}
		return d.inheritConfig(old.Files[ConfigFile], origin)
	})
	return result, err
}

func (d Dir) succeed(ctx context.Context, r Restore, old *backup.Recovery, cfg gate.Config) (_ *Restored, err error) {
	trust := r.Trust
	if trust == nil {
		trust = old.Files[TrustFile]
	}
	if old.Trust, err = verify.ParseTrust(trust); err != nil {
		return nil, fmt.Errorf("the old trust file: %w", err)
	}
	result, archive := &Restored{Quorum: old.Trust.Policy}, d.Predecessor()
	if result.Recovered, err = backup.Recover(ctx, old, archive, cfg.Keys.Data); err != nil {
		return nil, err
	}
	l := result.Ledger
	if earlier := l.Genesis.Predecessor; cfg.Origin == l.Origin || earlier != nil && cfg.Origin == earlier.Origin {
		return nil, fmt.Errorf("a successor needs an origin that no log has had, and %s is taken", cfg.Origin)
	}
	estate := gate.Estate{Last: result.Last.Checkpoint, Policy: r.Policy, Remains: old.Remains, Patterns: r.Patterns}
	if estate.Bequest, err = bequeath(l, old.Trust, r.Revoke); err != nil {
		return nil, err
	}
	if estate.Policy == nil {
		if estate.Policy, err = archive.Source().Read(ctx, verify.PolicyPath(l.Policy)); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%w, whose SHA-256 is %v", ErrPolicyLost, l.Policy)
		} else if err != nil {
			return nil, err
		}
	}
	db, err := pebble.Create(d.Path(dbDir))
	if err != nil {
		return nil, err
	}
	cfg.Store = db
	result.Successor, err = gate.Succeed(cfg, estate)
	if err = errors.Join(err, db.Close()); err != nil {
		return nil, err
	}
	if result.LogKey, err = keys.NewVKey(cfg.Origin, result.Genesis.LogKey); err != nil {
		return nil, err
	}
	// The successor keeps the quorum, so that nothing which waited for witnesses stops waiting.
	own, err := verify.NewTrustFile(cfg.Origin, result.Genesis)
	if err != nil {
		return nil, err
	}
	own = slices.Concat(quorum.Select(own, "#", "log", "gate"), []byte(verify.GenesisLine(cfg.Origin, result.Leaf)), quorum.Select(trust, "witness", "group", "quorum"))
	own, err1 := listRoster(own, cfg.Origin, result.Roster)
	trust, err2 := listRoster(trust, l.Origin, gate.RosterOf(l))
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	return result, errors.Join(archive.Write(TrustFile, trust), durable.Create(d.Path(TrustFile), own, 0o644),
		durable.Create(d.Path(AuditorToken), []byte(result.AuditorToken+"\n"), 0o600))
}

// bequeath also revokes the keys that the trust file retires, since that may know more than the log.
func bequeath(l *ledger.Ledger, trust *verify.Trust, revoke []keys.Fingerprint) (*ledger.Bequest, error) {
	for _, key := range revoke {
		_, enrolled := l.Approvers[key]
		if _, revoked := l.RevokedKeys[key]; !enrolled && !revoked {
			return nil, fmt.Errorf("key %v cannot be revoked: the recovered log never enrolled it", key)
		}
	}
	revoke = slices.Clone(revoke)
	for key := range l.Approvers {
		if trust.Retired(key) {
			revoke = append(revoke, key)
		}
	}
	b := l.Bequeath(revoke)
	if _, ok := (receipt.Needs{{Role: receipt.Admin, Count: b.Threshold}}).Fill(b.Admins, ""); !ok {
		return nil, fmt.Errorf("fewer than %d admins are left, so nobody could ever unfreeze a successor", b.Threshold)
	}
	return b, nil
}

// inheritConfig writes the old settings under a new origin, but for the database
// and the place of publishing, which are the old log's for good.
func (d Dir) inheritConfig(old []byte, origin string) error {
	settings, table := fmt.Appendf(nil, "origin = %q\n", origin), ""
	var statement []byte
	for line := range bytes.Lines(old) {
		var parsed map[string]any // of one member at most
		if statement = append(statement, line...); tomlfile.Decode(statement, &parsed) != nil {
			continue // a string or a list goes on, over lines that may look like settings
		}
		name := strings.Join(slices.Collect(maps.Keys(parsed)), "")
		if bytes.HasPrefix(bytes.TrimSpace(statement), []byte("[")) {
			table = name
		}
		if table != "publish" && (table != "" || !slices.Contains([]string{"origin", "database", "publish"}, name)) {
			settings = append(settings, statement...)
		}
		statement = nil
	}
	if err := durable.Replace(d.Path(ConfigFile), append(settings, statement...), 0o644); err != nil {
		return err
	}
	_, err := d.Config()
	return err
}
