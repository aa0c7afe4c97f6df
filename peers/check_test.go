package peers

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// must is for steps that set a test up.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Fatalf("want %q in:\n%s", want, got)
		}
	}
}

// refused checks that a negative control failed, and for the intended reason.
func refused(t testing.TB, err error, reason string) {
	t.Helper()
	if err == nil {
		t.Fatalf("accepted; want a refusal with %q", reason)
	}
	contains(t, err.Error(), reason)
}

func read(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }

// save returns the path of a new file.
func save(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func copyDir(t testing.TB, dir string) string {
	clone := t.TempDir()
	check(t, os.CopyFS(clone, os.DirFS(dir)))
	return clone
}

// flip returns data with one bit changed in its middle.
func flip(data []byte) []byte {
	data = bytes.Clone(data)
	data[len(data)/2] ^= 1
	return data
}

// damaged returns a copy of dir in which the last bit of one file is changed.
func damaged(t testing.TB, dir, name string) string {
	clone := copyDir(t, dir)
	data := []byte(read(clone, name))
	data[len(data)-1] ^= 1
	check(t, os.WriteFile(filepath.Join(clone, name), data, 0o600))
	return clone
}
