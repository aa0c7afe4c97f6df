package gather

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/witness/quorum"
)

// maxPinned bounds the checkpoints that await an offline witness.
const maxPinned = 16

// A holding is a checkpoint of our log with its verified cosignatures. It does
// not change once it is held.
type holding struct {
	base         tile.Signed                   // with only the log's signatures
	cosignatures map[string]quorum.Cosignature // by verifier key, which outlasts a name
	pinned       bool                          // an offline witness was asked to cosign it
}

func (h *holding) names(p *quorum.Policy) (names []string) {
	for _, w := range p.Witnesses {
		if _, ok := h.cosignatures[w.VKey]; ok {
			names = append(names, w.Name)
		}
	}
	return names
}

func (h *holding) signed(p *quorum.Policy) tile.Signed {
	cp := h.base
	cp.Note = slices.Clone(cp.Note)
	for _, w := range p.Witnesses {
		cp.Note = append(cp.Note, h.cosignatures[w.VKey].Line...)
	}
	return cp
}

// holdings are in order of size, largest first.
type holdings []*holding

func (hs holdings) newest(match func(*holding) bool) *holding {
	if i := slices.IndexFunc(hs, match); i >= 0 {
		return hs[i]
	}
	return nil
}

func (g *Gatherer) full(h *holding) bool   { return g.policy.Met(h.names(g.policy)) }
func (g *Gatherer) online(h *holding) bool { return g.policy.OnlineMet(h.names(g.policy)) }

func cosignedBy(w *quorum.Witness) func(*holding) bool {
	return func(h *holding) bool { return h.cosignatures[w.VKey].Line != nil }
}

// keep adds cosignatures to those held for base, and pins it if asked to, until
// it meets the quorum. It needs g.mu.
func (g *Gatherer) keep(base tile.Signed, pin bool, cosignatures map[string]quorum.Cosignature) *holding {
	h := &holding{base, map[string]quorum.Cosignature{}, pin}
	i, found := slices.BinarySearchFunc(g.held, base.Size, func(h *holding, size uint64) int { return cmp.Compare(size, h.base.Size) })
	if found {
		maps.Copy(h.cosignatures, g.held[i].cosignatures)
		h.pinned, g.held[i] = pin || g.held[i].pinned, h
	} else {
		g.held = slices.Insert(g.held, i, h)
	}
	maps.Copy(h.cosignatures, cosignatures)
	h.pinned = h.pinned && (pin || !g.full(h))
	g.prune()
	g.unsaved = max(g.unsaved, routine)
	g.notify()
	return h
}

// prune drops all but the best checkpoints, those that may yet become the best,
// and each witness's last.
func (g *Gatherer) prune() {
	useful := []*holding{g.held.newest(g.full), g.held.newest(g.online)}
	for _, w := range g.policy.Witnesses {
		useful = append(useful, g.held.newest(cosignedBy(w)))
	}
	pins := 0
	g.held = slices.DeleteFunc(g.held, func(h *holding) bool {
		if h.pinned && pins < maxPinned {
			pins++
			return false
		}
		return !slices.Contains(useful, h) && (g.round == nil || g.round.checkpoint.Size != h.base.Size)
	})
}

// open verifies a note, and takes it apart into what a holding has.
func (g *Gatherer) open(cp tile.Signed) (base tile.Signed, cosignatures map[string]quorum.Cosignature, err error) {
	result, err := g.policy.Open(cp)
	if err != nil {
		return base, nil, err
	}
	text, sigs, err := keys.SplitNote(cp.Note)
	if err != nil {
		return base, nil, err
	}
	base = cp
	base.Note = append(text, '\n')
	for _, log := range g.policy.Logs {
		if i := slices.IndexFunc(sigs, func(s keys.NoteSignature) bool { return s.By(log.Key) }); i >= 0 {
			base.Note = append(base.Note, sigs[i].Line()...)
		}
	}
	cosignatures = map[string]quorum.Cosignature{}
	for _, w := range g.policy.Witnesses {
		if i := slices.Index(result.Witnesses(), w.Name); i >= 0 {
			cosignatures[w.VKey] = result.Cosignatures[i]
		}
	}
	return base, cosignatures, nil
}

// restore holds a note again, unless the policy no longer trusts its log key.
func (g *Gatherer) restore(cp tile.Signed, pinned bool) {
	if base, cosignatures, err := g.open(cp); err == nil {
		g.keep(base, pinned, cosignatures)
	}
}
