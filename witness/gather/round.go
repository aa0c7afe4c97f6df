package gather

import (
	"time"

	"github.com/gatelog/gatelog/log/tile"
)

// A round is one checkpoint, offered to every witness until the quorum has
// cosigned it.
//
// A witness never goes back, so if each were sent the newest checkpoint whenever
// it was free, those of different speeds might never cosign the same one. Hence
// each must cosign the round's checkpoint before any later one. After that it
// may run ahead of a round that drags on, and loses nothing: the next round
// takes the newest checkpoint, which no witness can be beyond.
type round struct {
	checkpoint tile.Signed
	began      time.Time
	cosigned   []string // names of witnesses
}

// beginRound puts the log's newest checkpoint to the witnesses. Like every
// function in this file, it needs g.mu.
func (g *Gatherer) beginRound() {
	g.round = nil
	if !g.started || len(g.members) == 0 || g.ctx.Err() != nil {
		return
	}
	if cp, err := g.sign(); err == nil { // else the next tick tries again, and Wait says why
		g.round = &round{checkpoint: cp, began: time.Now()}
		g.notify()
	}
}

// sign is the only place that asks the log for a signature.
func (g *Gatherer) sign() (tile.Signed, error) {
	if err := g.Alarm(); err != nil {
		return tile.Signed{}, err
	}
	return g.cfg.Log.Checkpoint()
}

// settled reports whether the round has all that it can usefully wait for.
func (g *Gatherer) settled() bool {
	return g.round == nil || g.suffices(g.round.cosigned)
}

// suffices reports whether the named witnesses meet the online quorum, and the
// full one too if the online witnesses could.
func (g *Gatherer) suffices(names []string) bool {
	all := g.names(func(*member) bool { return true })
	return g.policy.OnlineMet(names) && (g.policy.Met(names) || !g.policy.Met(all))
}

func (g *Gatherer) names(keep func(*member) bool) (names []string) {
	for _, m := range g.members {
		if keep(m) {
			names = append(names, m.Name)
		}
	}
	return names
}

// advance begins a round at once if a caller needs one, or if too many
// witnesses turned out to be past the round's checkpoint for it ever to settle.
func (g *Gatherer) advance() {
	switch r := g.round; {
	case r == nil,
		g.settled() && g.wanted > r.checkpoint.Size,
		!g.suffices(g.names(func(m *member) bool { return m.passed != r })):
		g.beginRound()
	}
}

// tick begins a round if one is due, or else lets witnesses run ahead.
func (g *Gatherer) tick() {
	size, r := g.cfg.Log.Tree().Size, g.round
	stale := func(cosigned uint64, at time.Time) bool { return cosigned < size || time.Since(at) >= g.cfg.Refresh }
	switch {
	case r == nil || g.settled() && stale(r.checkpoint.Size, r.began):
		g.beginRound()
	case !g.settled() && time.Since(r.began) >= g.cfg.Interval:
		for _, m := range g.members {
			m.runAhead = m.done == r && stale(m.size, m.answered)
		}
		g.notify()
	}
}
