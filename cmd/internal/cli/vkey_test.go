package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/log/keys"
)

// FuzzVKey holds that a file gives only a key that it spells, and never one of two.
func FuzzVKey(f *testing.F) {
	vkey := func(name string) string {
		public := keys.FromSeed([32]byte{}).Public()
		return keys.RawVKey{Name: name, Type: keys.TypeEd25519, Key: public[:]}.String()
	}
	f.Add(vkey("a"))
	f.Add("\ufeff# keys\r\nlog " + vkey("a") + " https://a.example\r\ngate " + vkey("b") + "\r\nquorum none")
	path := filepath.Join(f.TempDir(), "file")
	read := func(t *testing.T, file string) (string, error) {
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		return VKey(path, "log")
	}
	another := "log " + vkey("another")
	f.Fuzz(func(t *testing.T, file string) {
		key, err := read(t, file)
		if err != nil {
			return
		}
		file = string(text.Normalize([]byte(file)))
		if _, err := keys.ParseRawVKey(key); err != nil || !strings.Contains(file, key) {
			t.Errorf("the key is %q: %v", key, err)
		}
		if chosen, err := read(t, file+another); err == nil {
			t.Errorf("of two keys, %q was chosen", chosen)
		}
	})
}
