package verify_test

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt/forge"
	"github.com/gatelog/gatelog/receipt/ledger"
	"github.com/gatelog/gatelog/receipt/verify"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func trustOf(t testing.TB, h *forge.History) *verify.Trust { return parseTrust(t, string(h.Trust())) }

func parseTrust(t testing.TB, file string) *verify.Trust {
	t.Helper()
	trust, err := verify.ParseTrust([]byte(file))
	check(t, err)
	return trust
}

// audit audits the export of h under its own trust file.
func audit(t *testing.T, h *forge.History, opts verify.LogOptions) (*verify.Audit, error) {
	return trustOf(t, h).Log(t.Context(), tile.FS(h.FS()), opts)
}

// grown returns a witnessed history of a genesis, a run and allows.
func grown(size uint64) *forge.History {
	h := forge.New("test")
	h.AddWitness("w1")
	run := h.Append(h.Run())
	for h.Size() < size {
		h.Append(h.Allow(run, h.Action("read_file", "notes.txt", `{}`)))
	}
	return h
}

// wantCodes requires err to be a verdict with exactly these failures, and returns the first.
func wantCodes(t *testing.T, err error, want ...verify.Code) verify.Failure {
	t.Helper()
	bad, ok := errors.AsType[*verify.Invalid](err)
	if !ok {
		t.Fatalf("got %v, want a verdict of %v", err, want)
	}
	if !slices.EqualFunc(bad.Failures, want, func(f *verify.Failure, c verify.Code) bool { return f.Code == c }) {
		t.Fatalf("got %v, want %v", err, want)
	}
	return *bad.Failures[0]
}

func wantAt(t *testing.T, err error, code verify.Code, index uint64, rule ledger.Rule) {
	t.Helper()
	if f := wantCodes(t, err, code); f.Index == nil || *f.Index != index || f.Rule != rule {
		t.Fatalf("got %v, want entry %d and rule %q", err, index, rule)
	}
}

func wantLine(t *testing.T, lines []string, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(lines, "\n"), part) {
		t.Errorf("%q is not in %q", part, lines)
	}
}

func disclosuresOf(t *testing.T, export fs.FS) fs.FS {
	sub, err := fs.Sub(export, verify.DisclosuresDir)
	check(t, err)
	return sub
}
