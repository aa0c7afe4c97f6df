package gather

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/witness/quorum"
)

// Request returns the add-checkpoint body for an offline witness that last
// cosigned at oldSize. The online quorum has cosigned its checkpoint, and those
// cosignatures are saved until [Gatherer.Import] completes them; of requests
// that are never answered, the last 16 are remembered.
//
// The checkpoint is the log's newest, unless the quorum needs several offline
// witnesses: they all get the same one, until it meets the quorum.
func (g *Gatherer) Request(ctx context.Context, oldSize uint64) ([]byte, error) {
	size := g.cfg.Log.Tree().Size
	if oldSize > size {
		return nil, fmt.Errorf("old size %d is beyond the log's %d entries: if a witness has cosigned that, %w", oldSize, size, ErrRolledBack)
	}
	base, err := g.pin(ctx, oldSize, size)
	if err != nil {
		return nil, err
	}
	if err := g.save(routine); err != nil {
		return nil, err
	}
	request, err := g.request(oldSize, base)
	if err != nil {
		return nil, err
	}
	return request.Bytes(), nil
}

func (g *Gatherer) pin(ctx context.Context, oldSize, size uint64) (tile.Signed, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if h := g.held.newest(func(h *holding) bool { return h.pinned || g.full(h) }); h != nil && !g.full(h) &&
		h.base.Size >= oldSize && g.online(h) && g.needsSeveralOffline() {
		return h.base, g.Alarm()
	}
	h, err := g.await(ctx, size)
	if err != nil {
		return tile.Signed{}, err
	}
	return g.keep(h.base, true, nil).base, nil
}

func (g *Gatherer) needsSeveralOffline() bool {
	online := slices.Clip(g.names(func(*member) bool { return true }))
	return !slices.ContainsFunc(g.policy.Witnesses, func(w *quorum.Witness) bool { return g.policy.Met(append(online, w.Name)) })
}

// Import takes in a checkpoint that an offline witness has cosigned, and saves
// it if it is new. The result also counts the cosignatures already held for it.
//
// The log's own signature on a history that it lacks raises the alarm, cosigned or not.
func (g *Gatherer) Import(note []byte) (*quorum.Result, error) {
	cp, err := tile.ParseCheckpoint(note)
	if err != nil {
		return nil, err
	}
	if err := g.examine(cp, nil); err != nil {
		return nil, err
	}
	result, err := g.merge(cp)
	if err != nil {
		return nil, err
	}
	if err := g.save(urgent); err != nil {
		return nil, err
	}
	return result, nil
}

func (g *Gatherer) merge(cp tile.Signed) (*quorum.Result, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	base, cosignatures, err := g.open(cp)
	if err != nil {
		return nil, err
	}
	if len(cosignatures) == 0 {
		return nil, errors.New("no witness in the trust file has cosigned this checkpoint")
	}
	if cp.Extended {
		return nil, errors.New("the checkpoint has extension lines, which this log never signs")
	}
	if err := g.checkOurs(cp.Checkpoint); err != nil {
		return nil, err
	}
	if h := g.held.newest(func(h *holding) bool { return h.base.Size == cp.Size }); h != nil {
		// An old file must not make the checkpoint look staler than it is, nor a copy count as new.
		base = h.base
		maps.DeleteFunc(cosignatures, func(vkey string, c quorum.Cosignature) bool { return !c.Time.After(h.cosignatures[vkey].Time) })
	}
	before := g.notes()
	h := g.keep(base, false, cosignatures)
	if !slices.Equal(before, g.notes()) { // keep drops at once what has been superseded
		g.unsaved = urgent
	}
	return g.policy.Open(h.signed(g.policy))
}
