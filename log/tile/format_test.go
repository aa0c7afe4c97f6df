package tile_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"maps"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/note"

	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/vectors/seed"
)

// The checkpoint is the example in the tlog-checkpoint specification.
const (
	root       = "CsUYapGGPo4dkMgIAUqom/Xajj7h2fB2MPA3j2jxq2I="
	body       = "example.com/behind-the-sofa\n20852163\n" + root + "\n"
	signature  = "— example.com/behind-the-sofa Az3grlgtzPICa5OS8npVmf1Myq/5IZniMp+ZJurmRDeOoRDe4URYN7u5/Zhcyv2q1gGzGku9nTo+zyWE+xeMcTOAYQ8=\n"
	checkpoint = body + "\n" + signature
	hashLine   = "gSKyXoYZUgZ6jduWYrkDOARinOMGJveXjgMkBTcdPlQ=\n"
	proofFile  = "c2sp.org/tlog-proof@v1\nextra aGk=\nindex 73894\n" + hashLine + "\n" + checkpoint
)

// An edit replaces the first from in a valid text, and names the error that must follow.
type edit struct{ from, to, want string }

func (e edit) apply(text string) []byte { return []byte(strings.Replace(text, e.from, e.to, 1)) }

var checkpointEdits = []edit{
	{"example.com/behind-the-sofa\n", "\n", "line 1: want an origin"},
	{"example", "\x1b", "line 1"},
	{"example", "\xff", "line 1"},
	{"\n", "\r\n", "line 1"},
	{"20852163", "007", "line 2: tree size"},
	{"20852163", "+7", "line 2"},
	{"20852163", "18446744073709551616", "line 2"},
	{"20852163", "0", "line 3: a tree of size 0"},
	{root, "AAAA", "line 3: root"},
	{"2I=", "2J=", "line 3"},
	{"2I=", "2I", "line 3"},
	{"2I=", "2I=\r", "line 3"},
	{"\n\n", "\n", "line 5: want an empty line"},
	{"\n\n", "\n\n\n", "line 5: want a signature"},
	{"\n\n", "\nex\ttension\n\n", "line 4"},
	{signature, "", "line 5"},
	{signature, "— a AAAAAA==\n", "line 5"},
	{"— ", "- ", "line 5"},
	{"— ", "— a+", "line 5"},
	{"— ", "— a\u00a0", "line 5"},
	{"Q8=\n", "Q9=\n", "line 5"},
	{"Q8=\n", "Q8=", "line 5"},
	{"Q8=\n", "Q8=\n\n", "line 6"},
	{"Q8=\n", "Q8=\nx", "line 6"},
	{signature, strings.Repeat(signature, 3000), "limit of 262144 bytes"},
}

var proofEdits = []edit{
	{"@v1", "@v2", "line 1"},
	{"aGk=", "", "line 2: extra"},
	{"aGk=", "aGl=", "line 2: extra"},
	{"index", "extra aGk=\nindex", `line 3: want "index"`},
	{"73894", "073894", "line 3: index"},
	{hashLine, "AAAA\n", "line 4: path"},
	{hashLine, strings.Repeat(hashLine, 65), "line 68: the path is longer"},
	{"\n" + checkpoint, "", "line 5: want an empty line"},
	{"20852163", "007", "line 7: tree size"},
	{signature, strings.Repeat(signature, 2200), "limit of 262144 bytes"},
	{"aGk=", strings.Repeat("A", tile.MaxProof), "limit of 393216 bytes"},
}

func TestParseCheckpoint(t *testing.T) {
	s, err := tile.ParseCheckpoint([]byte(checkpoint))
	if err != nil || s.Size != 20852163 || s.Extended || string(s.Body()) != body || string(s.Text()) != body {
		t.Errorf("got %+v, %v", s, err)
	}
	s, err = tile.ParseCheckpoint([]byte(body + "more\n\n" + signature))
	if err != nil || !s.Extended || string(s.Text()) != body+"more\n" {
		t.Errorf("with an extension: %+v, %v", s, err)
	}
	mldsa := "— witness.example " + base64.StdEncoding.EncodeToString(make([]byte, 4+8+2420)) + "\n"
	if _, err := tile.ParseCheckpoint([]byte(checkpoint + strings.Repeat(mldsa, 64))); err != nil {
		t.Errorf("with 64 ML-DSA cosignatures: %v", err)
	}
	if _, err := tile.ParseCheckpoint(edit{from: "20852163", to: "0"}.apply(checkpoint)); !errors.Is(err, tile.ErrEmptyRoot) {
		t.Errorf("size 0 with another root: %v", err)
	}
	for _, e := range checkpointEdits {
		if _, err := tile.ParseCheckpoint(e.apply(checkpoint)); err == nil || !strings.Contains(err.Error(), e.want) {
			t.Errorf("%q to %.40q: got %v, want %q", e.from, e.to, err, e.want)
		}
	}
}

func TestParseProof(t *testing.T) {
	p, err := tile.ParseProof([]byte(proofFile))
	if err != nil || string(p.Extra) != "hi" || p.Index != 73894 || len(p.Path) != 1 || string(p.Checkpoint.Note) != checkpoint {
		t.Fatalf("got %+v, %v", p, err)
	}
	buf := p.Bytes()
	if n := testing.AllocsPerRun(10, func() { buf = p.Append(buf[:0]) }); n != 0 {
		t.Errorf("Append made %v allocations", n)
	}
	for _, e := range proofEdits {
		if _, err := tile.ParseProof(e.apply(proofFile)); err == nil || !strings.Contains(err.Error(), e.want) {
			t.Errorf("%q to %.40q: got %v, want %q", e.from, e.to, err, e.want)
		}
	}
}

func TestHashText(t *testing.T) {
	const empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	var h tile.Hash
	if err := h.UnmarshalText([]byte(empty)); err != nil || h != tile.EmptyRoot || string(must(h.MarshalText())) != empty {
		t.Errorf("got %s, %v", h, err)
	}
	for _, bad := range []string{"", empty[2:], empty + "00", strings.ToUpper(empty)} {
		if h.UnmarshalText([]byte(bad)) == nil {
			t.Errorf("accepted %q", bad)
		}
	}
}

var (
	goodPaths = map[string]tile.Tile{
		"tile/0/000":                 {0, 0, 256},
		"tile/0/x001/234.p/5":        {0, 1234, 5},
		"tile/63/x001/x234/067":      {63, 1234067, 256},
		"tile/entries/x001/000.p/25": {tile.Entries, 1000, 25},
	}
	badPaths = []string{
		"", "0/000", "/tile/0/000", "tile/0/000/", "tile/00/000", "tile/64/000", "tile/-1/000", "tile/-2/000",
		"tile/data/000", "tile/0/0", "tile/0/1000", "tile/0/x000/001", "tile/0/001/002", "tile/0/x001", "tile/0/../000",
		"tile/0/000.p/0", "tile/0/000.p/05", "tile/0/000.p/256", "tile/0/000.p/257", "tile/0/000.p/",
		"tile/0/x018/x446/x744/x073/x709/x551/616",
	}
)

func TestPath(t *testing.T) {
	for path, want := range goodPaths {
		if got, err := tile.ParsePath(path); err != nil || got != want || want.Path() != path {
			t.Errorf("%s: got %v, %v", path, got, err)
		}
	}
	for _, path := range badPaths {
		if got, err := tile.ParsePath(path); err == nil {
			t.Errorf("%q: got %v", path, got)
		}
	}
}

func TestAll(t *testing.T) {
	type shape struct{ level, width int }
	for size, want := range map[uint64]map[shape]int{ // the examples in tlog-tiles
		0:     {},
		256:   {{-1, 256}: 1, {0, 256}: 1, {1, 1}: 1},
		70000: {{-1, 256}: 273, {-1, 112}: 1, {0, 256}: 273, {0, 112}: 1, {1, 256}: 1, {1, 17}: 1, {2, 1}: 1},
	} {
		got := map[shape]int{}
		for t := range tile.All(size) {
			got[shape{t.Level, t.Width}]++
		}
		if !maps.Equal(got, want) {
			t.Errorf("size %d: got %v", size, got)
		}
	}
}

func TestParseBundleRefuses(t *testing.T) {
	for _, bundle := range []string{"\x00", "\x00\x02a", "\x00\x01a\x00", strings.Repeat("\x00\x00", 257)} {
		if _, err := tile.ParseBundle([]byte(bundle)); !errors.Is(err, tile.ErrMalformed) {
			t.Errorf("%.20q: got %v", bundle, err)
		}
	}
}

func FuzzParseCheckpoint(f *testing.F) {
	seed.Files(f, "checkpoint")
	f.Add([]byte(checkpoint))
	f.Add([]byte(body + "more\n\n" + signature + signature))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := tile.ParseCheckpoint(data)
		if err != nil {
			return
		}
		rest, ok := bytes.CutPrefix(s.Text(), s.Body())
		if !ok || s.Extended != (len(rest) > 0) || !bytes.Equal(s.Note, data) {
			t.Errorf("parsed as %+v", s)
		}
		// Signatures will be verified over the text as package note sees it.
		_, err = note.Open(data, nil)
		if e, ok := errors.AsType[*note.UnverifiedNoteError](err); ok && e.Note.Text != string(s.Text()) {
			t.Errorf("text is %q, but %q is signed", s.Text(), e.Note.Text)
		}
	})
}

func FuzzParseProof(f *testing.F) {
	seed.Files(f, ".tlog-proof")
	f.Add([]byte(proofFile))
	f.Add([]byte("c2sp.org/tlog-proof@v1\nindex 0\n\n" + checkpoint))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := tile.ParseProof(data); err == nil && !bytes.Equal(p.Bytes(), data) {
			t.Errorf("re-encodes as %q", p.Bytes())
		}
	})
}

func FuzzParsePath(f *testing.F) {
	for path := range goodPaths {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		if got, err := tile.ParsePath(path); err == nil && (got.Path() != path || got.Width < 1 || got.Width > tile.Width) {
			t.Errorf("parsed as %v", got)
		}
	})
}

func FuzzParseBundle(f *testing.F) {
	f.Add([]byte("\x00\x01a\x00\x00\x00\x02bc"))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, err := tile.ParseBundle(data)
		var again []byte
		for _, e := range entries {
			again = tile.AppendEntry(again, e)
		}
		if err == nil && !bytes.Equal(again, data) {
			t.Errorf("re-encodes as %q", again)
		}
	})
}
