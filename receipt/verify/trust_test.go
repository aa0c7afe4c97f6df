package verify_test

import (
	"strings"
	"testing"

	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/receipt/forge"
	"github.com/gatelog/gatelog/receipt/verify"
	"github.com/gatelog/gatelog/vectors/seed"
)

func TestTrustFileIsRefused(t *testing.T) {
	h := forge.New("test")
	start := strings.TrimSuffix(string(h.Trust()), "quorum none\n") // four lines
	w := "witness w " + h.Witness("w").Key().String() + "\n"
	spare, identity := h.Key("spare"), keys.Public{1}
	eve := func(key keys.Public, rest string) string {
		return "approver eve " + key.String() + rest + "\nquorum none"
	}
	weak := keys.RawVKey{Name: h.Origin, Type: keys.TypeEd25519, Key: identity[:]}.String()
	parseTrust(t, start+w+"group g 1 w\nquorum g\n")
	parseTrust(t, start+eve(spare.Public(), " ops,admin 7"))
	for lines, want := range map[string]string{
		w + "group g 2 w w\nquorum g":                        "line 6: \"w\" is already a member",
		w + strings.Replace(w, " w ", " v ", 1) + "quorum v": "line 6: the same public key",
		w + "group g 0 w\nquorum g":                          "line 6: threshold",
		w + "quorum w\nquorum none":                          "line 7: a second quorum",
		w:                                                    "without a quorum",
		"gates x\nquorum none":                               "line 5: a line starts with",
		"gate\nquorum none":                                  "line 5: the form is",
		"gate " + h.VKey(spare) + " 0\nquorum none":        "line 5: the form is",
		"gate " + h.VKey(h.ReceiptKey) + " 9\nquorum none": "line 5: this gate key is listed twice",
		"gate " + weak + "\nquorum none":                   "weak",
		"log " + weak + "\nquorum none":                    "weak",
		eve(identity, " admin"):                            "weak",
		eve(h.Alice.Key, " admin"):                         "line 5: this key is already listed",
		eve(h.ReceiptKey.Public(), " admin"):               "also the gate's",
		eve(h.LogKey.Public(), " admin"):                   "also the gate's",
		eve(spare.Public(), ""):                            "line 5: the form is",
		eve(spare.Public(), "\u00a0eve admin"):             "special space",
		eve(spare.Public(), " admin 07"):                   "line 5: the form is",
		eve(spare.Public(), " admin, ops"):                 "line 5: the form is",
		eve(spare.Public(), " admin,admin"):                "listed twice",
		eve(spare.Public(), " eve@laptop"):                 "line 5: a role must",
	} {
		if _, err := verify.ParseTrust([]byte(start + lines)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", lines, err, want)
		}
	}
}

func TestWitnessKeyHasNoOtherRole(t *testing.T) {
	h := forge.New("test")
	for role, key := range map[string]keys.Public{"the gate's": h.ReceiptKey.Public(), `approver "alice"`: h.Alice.Key} {
		line := "witness w " + keys.RawVKey{Name: "w", Type: keys.TypeCosigEd25519, Key: key[:]}.String() + "\n"
		for _, file := range []string{line + string(h.Trust()), string(h.Trust()) + line} {
			if _, err := verify.ParseTrust([]byte(file)); err == nil || !strings.Contains(err.Error(), role) {
				t.Errorf("a witness with the key of %s: %v", role, err)
			}
		}
	}
}

func TestKeyCountsUntilItIsRetired(t *testing.T) {
	s := newScene()
	allow := s.Append(s.approved())
	proof := s.Proof(allow, s.Checkpoint(s.Size()))
	for _, key := range []string{s.VKey(s.ReceiptKey), s.Bob.Key.String()} {
		_, err := editLine(t, s.Trust(), key, retire(allow+1)).Receipt(proof, verify.Options{})
		check(t, err)
		_, err = editLine(t, s.Trust(), key, retire(allow)).Receipt(proof, verify.Options{})
		wantCodes(t, err, verify.UntrustedKey)
	}
}

// A genesis names the very keys that signed it, which must count for nothing.
func TestKeysNeverComeFromTheEvidence(t *testing.T) {
	h := forge.New("impostor")
	_, err := trustOf(t, forge.New("test")).Receipt(h.Proof(0, h.Checkpoint(1)), verify.Options{})
	wantCodes(t, err, verify.UntrustedKey, verify.UntrustedKey, verify.CheckpointInvalid)
}

func TestPlainPolicyServesForCheckpointsOnly(t *testing.T) {
	h := forge.New("test")
	trust := parseTrust(t, "log "+h.VKey(h.LogKey)+"\nquorum none")
	_, err := trust.Checkpoint(h.Checkpoint(1))
	check(t, err)
	_, err = trust.Receipt(h.Proof(0, h.Checkpoint(1)), verify.Options{})
	wantCodes(t, err, verify.UntrustedKey)
}

func TestNewTrustFile(t *testing.T) {
	h := forge.New("test")
	enacted := h.Pass(h.Propose(h.PolicyChange("")), h.Bob)
	file, err := verify.NewTrustFile(h.Origin, h.Receipt(0).Genesis)
	check(t, err)
	_, err = parseTrust(t, string(file)).Receipt(h.Proof(enacted, h.Checkpoint(h.Size())), verify.Options{})
	check(t, err)
}

func FuzzParseTrust(f *testing.F) {
	seed.Files(f, "trust.txt")
	h := grown(2)
	f.Add(h.Trust())
	f.Add(append(forge.New("other").Trust(), "# old\r\ngate "+h.VKey(h.ReceiptKey)+"\t9"...))
	// Whatever a trust file says, it does not accept keys that it lacks.
	stranger := forge.New("not in any seed")
	proof := stranger.Proof(0, stranger.Checkpoint(1))
	f.Fuzz(func(t *testing.T, file []byte) {
		trust, err := verify.ParseTrust(file)
		if err != nil {
			return
		}
		if _, err := trust.Receipt(proof, verify.Options{}); err == nil {
			t.Error("a stranger's receipt is valid")
		}
		if trust.Policy.Met(nil) == trust.Policy.Required() {
			t.Error("a quorum that needs a witness is met without one, or the reverse")
		}
	})
}
