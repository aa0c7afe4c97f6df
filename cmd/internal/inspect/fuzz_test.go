package inspect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/vectors/seed"
)

// FuzzRead holds that no file gets a secret or a control character to the terminal.
func FuzzRead(f *testing.F) {
	for _, kind := range []string{".tlog-proof", "action.json", "checkpoint", "trust.txt", "/entries/"} {
		seed.Files(f, kind)
	}
	f.Add([]byte("old 0\n\n" + string(tile.Checkpoint{Origin: "log", Size: 1}.Body()) + "\n— log AAAAAAAA\n"))
	f.Add([]byte("\xd2\x84\x40\xa0\x40\x40"))
	f.Add([]byte(keys.FromSeed([32]byte{}).Public().String()))
	path := filepath.Join(f.TempDir(), "file")
	f.Fuzz(func(t *testing.T, data []byte) { checkRead(t, path, data) })
}

// FuzzTile is FuzzRead for the files that are known by their place.
func FuzzTile(f *testing.F) {
	seed.Files(f, "tile/0/000.p/2")
	seed.Files(f, "tile/entries/000.p/2")
	var paths []string
	for _, level := range []string{"0", "entries"} {
		dir := filepath.Join(f.TempDir(), "tile", level, "000.p")
		if err := os.MkdirAll(dir, 0o700); err != nil {
			f.Fatal(err)
		}
		paths = append(paths, filepath.Join(dir, "2"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, path := range paths {
			checkRead(t, path, data)
		}
	})
}

func checkRead(t *testing.T, path string, data []byte) {
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Read(path)
	if err != nil {
		return
	}
	if file.Verified || secretIn(file.Content) != "" || file.Secret == "" && !file.Content.IsValid() {
		t.Errorf("got %+v", file)
	}
	if shown, err := file.Text(); err != nil || strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		t.Errorf("it is shown as %q, %v", shown, err)
	}
}
