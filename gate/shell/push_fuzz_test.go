//go:build unix

package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/canonical/text"
)

// FuzzRefs holds that a push is bound to the commit that git's files give its branch, and to no other.
func FuzzRefs(f *testing.F) {
	a, b := strings.Repeat("a", 40), strings.Repeat("b", 64)
	f.Add("gitdir: own\n", "ref: refs/heads/main\n", a+"\n", b+" refs/heads/main\n")
	f.Add("gitdir: own", "ref: refs/heads/main", "", "# pack-refs with: peeled\n"+b+" refs/heads/main2\n"+a+" refs/heads/main\n^"+b+"\n")
	f.Add("gitdir: own\r\n", b, "", "")
	root := f.TempDir()
	for _, dir := range []string{"own", "refs/heads"} {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o700); err != nil {
			f.Fatal(err)
		}
	}
	hash := regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	f.Fuzz(func(t *testing.T, pointer, head, loose, packed string) {
		if strings.Contains(pointer, "/") || strings.Contains(pointer, "..") || len(pointer+head+loose) > 1000 {
			return // nothing outside the test's folder is read
		}
		for name, content := range map[string]string{".git": pointer, "own/commondir": "..", "own/HEAD": head, "refs/heads/main": loose, "packed-refs": packed} {
			if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		clean := func(s string) string { return strings.TrimSpace(string(text.Normalize([]byte(s)))) }
		want := clean(head)
		onMain := want == "ref: refs/heads/main"
		if onMain {
			want = clean(loose)
		}
		for line := range strings.SplitSeq(clean(packed), "\n") {
			if commit, ok := strings.CutSuffix(line, " refs/heads/main"); ok && onMain && want == "" {
				want = commit
				break
			}
		}
		got := new(judge).commitOf(root, "HEAD")
		if got != "" && !hash.MatchString(got) {
			t.Errorf("%q is no hash", got)
		}
		if strings.TrimRight(pointer, "\r\n") == "gitdir: own" && !strings.HasPrefix(want, "ref:") && got != hash.FindString(want) {
			t.Errorf("HEAD is bound to %q, want %q", got, want)
		}
	})
}
