package mcp

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// FuzzFileURL holds that the file which a parser of URLs finds is among those that are judged.
func FuzzFileURL(f *testing.F) {
	for _, seed := range []string{"///a/b", "//host/a%20b?q#f", "/a/%2e%2e/b", "/100%", "a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		paths := filePaths(rest)
		// Go keeps a backslash, which the standard for URLs reads as a slash, and a drive is Windows' own matter.
		u, err := url.Parse("file:" + rest)
		if err == nil && u.Path != "" && !strings.ContainsAny(u.Path+rest, `\:`) && !slices.Contains(paths, u.Path) {
			t.Errorf("file:%s is %q, and is judged as %q", rest, u.Path, paths)
		}
	})
}

// FuzzPathArgument holds that no way to write a path that leaves its folder gets it past unjudged.
func FuzzPathArgument(f *testing.F) {
	for _, seed := range []string{"/etc/passwd", ` "../a" `, "FILE:///a", "https://a.example/../../b", "/a://b", "a://b", "''"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		mentions := pathsIn("", map[string]any{"files": []any{value}})
		if slices.ContainsFunc(mentions, func(m mention) bool { return len(m.paths) == 0 }) {
			t.Errorf("%q is a path with no reading", value)
		}
		if len(mentions) == 0 && value != "" && !filepath.IsLocal(value) {
			t.Errorf("%q is not judged", value)
		}
	})
}
