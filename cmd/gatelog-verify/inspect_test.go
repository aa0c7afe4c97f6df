package main

import (
	"bytes"
	"encoding/hex"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/cmd/internal/cli"
	"github.com/gatelog/gatelog/log/keys/openssh"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt/forge"
	"github.com/gatelog/gatelog/receipt/verify"
)

func runInspect(args ...string) (status int, stdout, stderr string) {
	var out, messages strings.Builder
	cmd := inspectCommand()
	cmd.SetArgs(args)
	cmd.SetOut(&out)
	cmd.SetErr(&messages)
	return cli.Run(cmd), out.String(), messages.String()
}

func saveToInspect(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestInspectEveryKind(t *testing.T) {
	h := forge.New("inspect")
	witness := h.AddWitness("w1").Key().String()
	action := h.Action("gatelog_push", "origin\u202e\x1b[2K", `{"force":true}`)
	allow := h.Pass(h.Hold(h.Append(h.Run()), action), h.Bob)
	checkpoint, export := h.Checkpoint(h.Size()), h.FS()
	proof := h.Proof(allow, checkpoint)
	for _, c := range []struct {
		name, kind string
		data       []byte
		want       string
	}{
		{"a", "proof", proof, "  index: 4\n  summary: allow gatelog_push (APPROVED)\n"},
		{"a", "proof", append([]byte("\ufeff"), bytes.ReplaceAll(proof, []byte("\n"), []byte("\r\n"))...), "      approvals:\n        - request: 2\n          leaf hash: "},
		{"a", "receipt", h.Entries[0], "leaf hash: " + tile.LeafHash(h.Entries[0]).String()},
		{"a", "action", h.Disclosure(allow), `"origin\u202e\u001b[2K"` + "\n  args.force  true\n  action hash: " + action.Hash().String()},
		{"a", "checkpoint", checkpoint, "    - " + witness[:len("w1+12345678")] + "\n"},
		{"a", "checkpoint", h.SignNote([]byte("o\u202e\n0\n47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=\nmore\n"), h.Now.Std()), `origin: "o\u202e"`},
		{"a", "trust file", h.Trust(), "fingerprint: " + h.Bob.Key.Fingerprint().String()},
		{"a", "trust file", append(h.Trust(), "gate "+h.VKey(h.Key("old"))+" 7\n"...), "retired at: 7"},
		{"a", "trust file", append(h.Trust(), verify.GenesisLine(h.Origin, tile.LeafHash(h.Entries[0]))...), "leaf hash: " + tile.LeafHash(h.Entries[0]).String()},
		{"tile/0/000.p/5", "hash tile", export["tile/0/000.p/5"].Data, "- " + tile.LeafHash(h.Entries[3]).String()},
		{"tile/entries/001.p/5", "entry bundle", export["tile/entries/000.p/5"].Data, "- index: 259\n      summary: bob approves request 2"},
		{"tile/entries/000.p/1", "entry bundle", tile.AppendEntry(nil, []byte("\x1b[2K")), "4 bytes that are no receipt"},
		{"a", "entry bundle", export["tile/entries/000.p/5"].Data, "- summary: run opened"},
		{"a", "public key", []byte(h.Bob.Key.String() + " bob@laptop\n"), h.Bob.Key.Fingerprint().String()},
		{"a", "public key", []byte(witness), "name: w1"},
		{"a", "witness request", append([]byte("old 0\n\n"), checkpoint...), "old size: 0\n  consistency proof: none\n"},
	} {
		path := saveToInspect(t, c.name, c.data)
		status, shown, stderr := runInspect(path)
		if status != 0 || !strings.HasPrefix(shown, "NOT VERIFIED "+path+": "+c.kind+"\n") || !strings.Contains(shown, c.want) {
			t.Errorf("%s: status %d, want %q in:\n%s%s", c.kind, status, c.want, shown, stderr)
		}
		_, line, _ := runInspect("--json", path)
		var got map[string]any
		if err := json.Unmarshal([]byte(line), &got); err != nil || got["kind"] != c.kind || got["verified"] != false || got["content"] == nil {
			t.Errorf("%s: %v in %s", c.kind, err, line)
		}
		if strings.ContainsAny(shown+line, "\x1b\u202e") {
			t.Errorf("%s: not escaped: %q", c.kind, shown+line)
		}
	}
}

func TestInspectShowsNoSecret(t *testing.T) {
	h := forge.New("inspect")
	keyFile := filepath.Join(t.TempDir(), "key")
	if err := openssh.Write(keyFile, h.Alice.Private, nil, "alice"); err != nil {
		t.Fatal(err)
	}
	pem, _ := os.ReadFile(keyFile)
	pemLine := strings.Split(string(pem), "\n")[3]
	seed := h.LogKey.Seed()
	secret := hex.EncodeToString(seed[:])
	token := "gatelog_run_" + secret
	disclose := func(target string) string {
		disclosure, _ := h.Action("shell", target, `{}`).Disclosure()
		return string(disclosure)
	}
	for _, c := range []struct{ data, want string }{
		{string(pem), "private key"},
		{"PRIVATE+KEY+ML-DSA-44+" + secret, "private key"},
		{"\ufeff" + token + "\r\n", "token"},
		{disclose("curl -H " + token), "token"},
		{strings.ReplaceAll(disclose(token), "gatelog_", `\u0067atelog_`), "token"},
		{disclose(string(pem)), "private key"},
		{"quorum " + token, "token"},
		{`{"\u0067` + token[1:] + `":1}`, "token"},
		{string(seed[:]), "not a well-formed file"},
		{secret, "not a well-formed file"},
	} {
		for _, flag := range []string{"--json=false", "--json"} {
			_, stdout, stderr := runInspect(flag, saveToInspect(t, "a", []byte(c.data)))
			if all := stdout + stderr; strings.Contains(all, secret[:12]) || strings.Contains(all, pemLine) || !strings.Contains(all, c.want) {
				t.Errorf("want %q and no secret in: %s", c.want, all)
			}
		}
	}
	if status, _, stderr := runInspect(token); status != 2 || strings.Contains(stderr, secret) {
		t.Errorf("a token as an argument: status %d, %s", status, stderr)
	}
}

func TestInspectGoesOnPastABadFile(t *testing.T) {
	good := saveToInspect(t, "a", forge.New("inspect").Trust())
	for _, c := range []struct {
		path   string
		status int
		want   string
	}{
		{saveToInspect(t, "a", []byte("c2sp.org/tlog-proof@v1\nindex 007\n")), 1, "line 2"},
		{saveToInspect(t, "a", nil), 1, "it is no proof"},
		{saveToInspect(t, "tile/0/000", make([]byte, 64)), 1, "8192 bytes"},
		{good + ".missing", 2, "a.missing"},
	} {
		status, stdout, stderr := runInspect(c.path, good)
		if status != c.status || !strings.Contains(stderr, c.want) || !strings.HasPrefix(stdout, "NOT VERIFIED "+good) {
			t.Errorf("status %d, want %d and %q:\n%s%s", status, c.status, c.want, stdout, stderr)
		}
	}
}
