package mcp

import (
	"net/url"
	"strings"
	"testing"
)

// FuzzServer holds that calls go where the user's settings say, and that what may hold a key there reaches no receipt.
func FuzzServer(f *testing.F) {
	for _, seed := range []string{"https://mcp.example.com/key?token=a?b", "http://localhost:1", "npx -y @scope/files@1.2 --root=/a", "python3 a.py"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, setting string) {
		if name := commandName(strings.Fields(setting)); !strings.Contains(setting, name) || strings.ContainsAny(name, "@=") {
			t.Errorf("the command's name is %q", name)
		}
		s, err := URLServer("", setting)
		if err != nil {
			return
		}
		if u, err := url.Parse(setting); err == nil && (u.Host != s.upstream.Host || u.Path != s.upstream.Path) {
			t.Errorf("calls go to %v", s.upstream)
		}
		if _, host, _ := strings.Cut(s.URL, "://"); strings.ContainsAny(host, "/?#@") {
			t.Errorf("receipts would name %q", s.URL)
		}
	})
}
