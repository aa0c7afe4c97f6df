package verify_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt/forge"
	"github.com/gatelog/gatelog/receipt/ledger"
	"github.com/gatelog/gatelog/receipt/verify"
)

// with returns a copy of files in which path has data, or is gone if data is nil.
func with(files fstest.MapFS, path string, data []byte) fstest.MapFS {
	files = maps.Clone(files)
	if files[path] = (&fstest.MapFile{Data: data}); data == nil {
		delete(files, path)
	}
	return files
}

func flipped(data []byte, bit int) []byte {
	data = bytes.Clone(data)
	data[bit/8] ^= 1 << (bit % 8)
	return data
}

// foreign returns a log whose entries are no receipts, and a plain tlog-policy for it.
func foreign(t *testing.T, size int) (*forge.History, *verify.Trust) {
	h := forge.Empty("foreign")
	for i := range size {
		h.Entries = append(h.Entries, fmt.Appendf(nil, "entry %d", i))
	}
	return h, parseTrust(t, "log "+h.VKey(h.LogKey)+"\nquorum none\n")
}

var treeOnly = verify.LogOptions{TreeOnly: true}

func TestFlippedBitNamesItsEntry(t *testing.T) {
	h, trust := foreign(t, 260)
	files, path := h.FS(), "tile/entries/001.p/4"
	start := 0
	for index := uint64(256); index < h.Size(); index++ {
		end := start + 2 + len(h.Entries[index]) // with its length
		for bit := 8 * start; bit < 8*end; bit++ {
			_, err := trust.Log(t.Context(), tile.FS(with(files, path, flipped(files[path].Data, bit))), treeOnly)
			wantAt(t, err, verify.LogCorrupt, index, "")
		}
		start = end
	}
}

func TestEveryTileIsChecked(t *testing.T) {
	h, trust := foreign(t, 1<<16+2*tile.Width+3) // a full tile at level 1, and three edges
	files := h.FS()
	_, err := trust.Log(t.Context(), tile.FS(files), treeOnly)
	check(t, err)
	for at := range tile.All(h.Size()) {
		if at.Index > 1 && at.Index < tile.Width-1 {
			continue
		}
		data := files[at.Path()].Data
		for damage, data := range map[string][]byte{
			"flipped": flipped(data, 8*len(data)-1), "missing": nil, "short": data[:len(data)-1], "long": slices.Concat(data, []byte{0, 0}),
		} {
			t.Run(at.Path()+" "+damage, func(t *testing.T) {
				_, err := trust.Log(t.Context(), tile.FS(with(files, at.Path(), data)), treeOnly)
				wantLine(t, []string{wantCodes(t, err, verify.LogCorrupt).Message}, at.Path())
			})
		}
	}
}

func TestTreeOnly(t *testing.T) {
	for _, size := range []int{0, 1, 255, 256, 257, 1024, 1025} {
		h, trust := foreign(t, size)
		var done uint64
		a, err := trust.Log(t.Context(), tile.FS(h.FS()), verify.LogOptions{TreeOnly: true, Progress: func(n, _ uint64) { done = n }})
		check(t, err)
		if done != uint64(size) {
			t.Errorf("checked %d entries of %d", done, size)
		}
		wantLine(t, a.Unchecked(), "only the tree")

		_, err = trust.Log(t.Context(), tile.FS(h.FS()), verify.LogOptions{})
		if bad, ok := errors.AsType[*verify.Invalid](err); !ok {
			t.Errorf("a full audit of size %d gave %v", size, err)
		} else {
			wantLine(t, []string{bad.Failures[0].Hint}, "--tree-only")
		}
	}
}

func TestExtensionLines(t *testing.T) {
	h := grown(3)
	cp, err := tile.ParseCheckpoint(h.Checkpoint(3))
	check(t, err)
	src := tile.FS(with(h.FS(), "checkpoint", h.SignNote(append(cp.Body(), "more\n"...), h.Now.Std(), h.Witnesses...)))
	_, err = trustOf(t, h).Log(t.Context(), src, treeOnly)
	check(t, err)
	_, err = trustOf(t, h).Log(t.Context(), src, verify.LogOptions{})
	wantCodes(t, err, verify.CheckpointInvalid)
}

func TestRewrittenEntries(t *testing.T) {
	h := grown(300)
	honest, trust := h.FS(), trustOf(t, h)
	for name, rewrite := range map[string]func(*forge.History){
		"changed":   func(h *forge.History) { h.Entries[7] = h.Sign(h.Deny(1, h.Action("wipe", "/", `{}`))) },
		"dropped":   func(h *forge.History) { h.Entries = slices.Delete(h.Entries, 7, 8); h.Append(h.Run()) },
		"reordered": func(h *forge.History) { h.Entries[7], h.Entries[8] = h.Entries[8], h.Entries[7] },
	} {
		t.Run(name, func(t *testing.T) {
			fork := h.Clone()
			rewrite(fork)
			forged := fork.FS()
			run := func(files fstest.MapFS, since []byte) error {
				_, err := trust.Log(t.Context(), tile.FS(files), verify.LogOptions{Since: since, Each: func(e *verify.Entry) error {
					if e.Leaf != tile.LeafHash(h.Entries[e.Index]) {
						t.Errorf("rewritten entry %d was handed on", e.Index)
					}
					return nil
				}})
				return err
			}
			bundle := with(honest, "tile/entries/000", forged["tile/entries/000"].Data)
			wantAt(t, run(bundle, nil), verify.LogCorrupt, 7, "")
			wantAt(t, run(with(bundle, "tile/0/000", forged["tile/0/000"].Data), nil), verify.LogCorrupt, 0, "")
			wantCodes(t, run(with(forged, "checkpoint", honest["checkpoint"].Data), nil), verify.LogCorrupt)
			wantCodes(t, run(forged, h.Checkpoint(8)), verify.LogForked)
		})
	}
}

func TestFirstBadEntryIsNamed(t *testing.T) {
	h := grown(1100)
	forged := func(h *forge.History, i int) { h.Entries[i] = flipped(h.Entries[i], 8*len(h.Entries[i])-100) }
	garbage := func(h *forge.History, i int) { h.Entries[i] = []byte{0x18, 0x01} }
	lawless := func(h *forge.History, i int) { h.Entries[i] = h.Entries[0] }
	faults := map[verify.Code]func(*forge.History, int){
		verify.SignatureInvalid: forged, verify.NotCanonical: garbage, verify.HistoryInvalid: lawless,
	}
	for code, first := range faults {
		for _, second := range faults {
			for _, at := range [][2]int{{600, 601}, {1023, 1024}, {1025, 1099}} {
				h := h.Clone()
				first(h, at[0])
				second(h, at[1])
				_, err := audit(t, h, verify.LogOptions{})
				wantAt(t, err, code, uint64(at[0]), map[verify.Code]ledger.Rule{verify.HistoryInvalid: ledger.RuleGenesis}[code])
			}
		}
	}
}

type sourceFunc func(ctx context.Context, path string) ([]byte, error)

func (f sourceFunc) Read(ctx context.Context, path string) ([]byte, error) { return f(ctx, path) }

func TestUnreadableIsNoVerdict(t *testing.T) {
	h := grown(300)
	files, trust := h.FS(), trustOf(t, h)
	for _, path := range []string{"checkpoint", "tile/1/000.p/1", "tile/0/000", "tile/entries/000", verify.PolicyPath(h.Policy)} {
		for _, fault := range []error{errors.New("I/O error"), &tile.StatusError{Status: 500}, &tile.StatusError{Status: 404}} {
			if path == verify.PolicyPath(h.Policy) && errors.Is(fault, fs.ErrNotExist) {
				continue // a policy's text is optional
			}
			_, err := trust.Log(t.Context(), sourceFunc(func(ctx context.Context, p string) ([]byte, error) {
				if p == path {
					return nil, fault
				}
				return tile.FS(files).Read(ctx, p)
			}), verify.LogOptions{})
			if !errors.Is(err, fault) {
				t.Errorf("%v on %s gave %v", fault, path, err)
			}
		}
	}
	stop := errors.New("stop")
	if _, err := audit(t, h, verify.LogOptions{Each: func(*verify.Entry) error { return stop }}); !errors.Is(err, stop) {
		t.Errorf("an error from Each gave %v", err)
	}
}
