package openssh

import (
	"crypto/ed25519"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/gatelog/gatelog/log/keys"
)

var key = keys.FromSeed([32]byte{1})

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// setup returns a path for a key, and points SSH_AUTH_SOCK away from the user's agent.
func setup(t *testing.T) (path, socket string) {
	dir := must(os.MkdirTemp("", "ssh")) // t.TempDir can be too long for a socket
	t.Cleanup(func() { os.RemoveAll(dir) })
	socket = filepath.Join(dir, "agent")
	t.Setenv("SSH_AUTH_SOCK", socket)
	return filepath.Join(dir, "key"), socket
}

func answer(passphrase string) func() ([]byte, error) {
	return func() ([]byte, error) { return []byte(passphrase), nil }
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	var hint interface{ Hint() string }
	got := ""
	if err != nil {
		got = err.Error()
	}
	if errors.As(err, &hint) {
		got += " hint: " + hint.Hint()
	}
	if !strings.Contains(got, want) {
		t.Errorf("got error %q, want %q", got, want)
	}
}

func second[T any](_ T, err error) error { return err }

func TestPlainKey(t *testing.T) {
	path, _ := setup(t)
	check(Write(path, key, nil, "me"))
	if mode := must(os.Stat(path)).Mode().Perm(); mode != 0o600 {
		t.Errorf("mode %v", mode)
	}
	mailed := "\ufeff" + strings.ReplaceAll(string(must(os.ReadFile(path))), "\n", "\r\n")
	check(os.WriteFile(path, []byte(mailed), 0o600))
	if must(ReadPrivate(path)).Seed() != key.Seed() || must(ReadPublic(path+".pub")) != key.Public() ||
		must(Open(path, nil)).Public() != key.Public() || must(Open(path+".pub", nil)).Public() != key.Public() {
		t.Error("read another key than was written")
	}
	wantError(t, second(ReadPublic(path)), "hint: use "+path+".pub")
	wantError(t, second(ReadPrivate(path+".pub")), "is a public key")

	check(os.WriteFile(path+".pub", []byte(keys.FromSeed([32]byte{2}).Public().String()), 0o600))
	wantError(t, second(Open(path+".pub", nil)), "is not the private key of")
	check(os.Remove(path))
	wantError(t, second(Open(path+".pub", nil)), "hint: load its private key with ssh-add")
}

func TestWriteNeverOverwrites(t *testing.T) {
	for _, suffix := range []string{"", ".pub"} {
		path, _ := setup(t)
		check(os.WriteFile(path+suffix, []byte("mine"), 0o600))
		if err := Write(path, key, nil, ""); !errors.Is(err, fs.ErrExist) {
			t.Errorf("got %v", err)
		}
		if string(must(os.ReadFile(path+suffix))) != "mine" || len(must(os.ReadDir(filepath.Dir(path)))) != 1 {
			t.Errorf("with key%s in the way, the folder changed", suffix)
		}
	}
}

func TestPassphrase(t *testing.T) {
	path, _ := setup(t)
	check(Write(path, key, []byte("right"), ""))
	if must(Open(path, answer("right"))).Public() != key.Public() {
		t.Error("read another key than was written")
	}
	if _, err := Open(path, answer("wrong")); !errors.Is(err, ErrPassphrase) {
		t.Errorf("got %v", err)
	}
	wantError(t, second(Open(path, nil)), "hint: load the key with: ssh-add")
	wantError(t, second(ReadPrivate(path)), "has a passphrase")
}

// lyingAgent signs something other than it was asked to.
type lyingAgent struct{ agent.Agent }

func (a lyingAgent) Sign(key ssh.PublicKey, _ []byte) (*ssh.Signature, error) {
	return a.Agent.Sign(key, []byte("other"))
}

func TestAgentIsNotBelieved(t *testing.T) {
	path, socket := setup(t)
	listener, ring := must(net.Listen("unix", socket)), agent.NewKeyring()
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = agent.ServeAgent(lyingAgent{ring}, conn)
			conn.Close()
		}
	}()
	check(os.WriteFile(path+".pub", []byte(key.Public().String()), 0o600))
	wantError(t, second(Open(path+".pub", nil)), "ssh-agent does not hold")
	seed := key.Seed()
	check(ring.Add(agent.AddedKey{PrivateKey: ed25519.NewKeyFromSeed(seed[:])}))
	wantError(t, second(must(Open(path+".pub", nil)).Sign([]byte("msg"))), "does not verify")
}
