package keys

import (
	"bytes"
	"crypto/ed25519"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/mod/sumdb/note"
)

// The example in c2sp.org/signed-note.
const (
	exampleVKey = "example.com/foo+530d903a+AekyeRrm56hApGFkyQR4ZCbV54Id2LKaANYcrnKv3U2k"
	exampleLine = "— example.com/foo Uw2QOkn8srV1yJGh2VYRlL1Tnagv1YEq6TfXppzi2ONncAlTgK7Ztg1ERYNZXsYjOBH3mFXmRKuwHjG1Yu72IneyaQM=\n"
	exampleNote = "This is an example message.\n\n" + exampleLine
)

func TestSSHForms(t *testing.T) {
	public := FromSeed([32]byte{1}).Public()
	theirs := must(ssh.NewPublicKey(ed25519.PublicKey(public[:])))
	if got, want := public.String()+"\n", string(ssh.MarshalAuthorizedKey(theirs)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	var f Fingerprint
	if err := f.UnmarshalText([]byte(ssh.FingerprintSHA256(theirs))); err != nil || f != public.Fingerprint() {
		t.Errorf("fingerprint %v, %v", f, err)
	}
	if got := must(ParsePublic("  " + public.String() + " a comment\r\n")); got != public {
		t.Errorf("parsed %v", got)
	}
}

func TestParseErrors(t *testing.T) {
	public := FromSeed([32]byte{1}).Public()
	asPublic := func(s string) error { _, err := ParsePublic(s); return err }
	asVKey := func(s string) error { _, err := ParseVKey(s); return err }
	for _, c := range []struct {
		parse       func(string) error
		input, want string
	}{
		{asPublic, "", "of the form"},
		{asPublic, "SECRET SECRET", "of the form"},
		{asPublic, "ssh-rsa SECRET", "RSA"},
		{asPublic, "-----BEGIN OPENSSH PRIVATE KEY-----\nSECRET\n", "private key"},
		{asPublic, public.String()[:60], "cut short"},
		{asPublic, public.String() + "\n" + public.String(), "several"},
		{asVKey, "SECRET", "of the form"},
		{asVKey, "PRIVATE+KEY+a+00000000+SECRET", "private key"},
		{asVKey, exampleVKey + "\n", "damaged"},
		{asVKey, "x" + exampleVKey, "ID does not fit"},
		{asVKey, strings.Replace(exampleVKey, "530d", "530D", 1), "ID does not fit"},
		{asVKey, RawVKey{"a b", TypeEd25519, public[:]}.String(), "space"},
		{asVKey, RawVKey{strings.Repeat("a", 256), TypeEd25519, public[:]}.String(), "limit"},
		{asVKey, RawVKey{"a", TypeEd25519, public[:31]}.String(), "32 bytes"},
		{asVKey, RawVKey{"a", TypeCosigEd25519, public[:]}.String(), "witnesses"},
		{asVKey, RawVKey{"a", 2, public[:]}.String(), "unsupported"},
	} {
		if err := c.parse(c.input); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: got %v, want %q", c.input, err, c.want)
		}
	}
}

func TestNotesAgreeWithReference(t *testing.T) {
	if _, err := note.Open([]byte(exampleNote), note.VerifierList(must(ParseVKey(exampleVKey)))); err != nil {
		t.Errorf("their note, our verifier: %v", err)
	}
	k := FromSeed([32]byte{1})
	signed := must(note.Sign(&note.Note{Text: "text\n"}, must(NoteSigner("a", k))))
	theirs := must(note.NewVerifier(must(NewVKey("a", k.Public())).String()))
	if _, err := note.Open(signed, note.VerifierList(theirs)); err != nil {
		t.Errorf("our note, their verifier: %v", err)
	}
}

func TestVerifyNote(t *testing.T) {
	bad := strings.Replace(exampleLine, "srV1", "srV2", 1)
	for extra, want := range map[string]bool{
		"":                                      true,
		exampleLine:                             true,
		strings.Replace(bad, "foo", "other", 1): true, // an unknown key
		bad:                                     false,
		strings.Replace(exampleLine, "QM=", "QN=", 1): false, // the same bytes, spelled loosely
		strings.Repeat(exampleLine, maxSignatures):    false,
	} {
		text, sigs, err := SplitNote([]byte(exampleNote + extra))
		if err == nil {
			sigs, err = VerifyNote(text, sigs, must(ParseVKey(exampleVKey)))
		}
		if (err == nil) != want || want && len(sigs) != 1 {
			t.Errorf("with %.200q: %d signatures, %v", extra, len(sigs), err)
		}
	}
}

// FuzzParse checks that whatever parses has only that one spelling.
func FuzzParse(f *testing.F) {
	f.Add(exampleVKey)
	f.Add(exampleNote)
	f.Add(FromSeed([32]byte{}).Public().String())
	f.Fuzz(func(t *testing.T, s string) {
		if k, err := ParseVKey(s); err == nil && k.String() != s {
			t.Errorf("verifier key became %s", k)
		}
		if p, err := ParsePublic(s); err == nil && strings.Join(strings.Fields(s)[:2], " ") != p.String() {
			t.Errorf("public key became %s", p)
		}
		if text, sigs, err := SplitNote([]byte(s)); err == nil {
			text = append(text, '\n')
			for _, sig := range sigs {
				text = append(text, sig.Line()...)
			}
			if !bytes.Equal(text, []byte(s)) {
				t.Errorf("note became %q", text)
			}
		}
	})
}
