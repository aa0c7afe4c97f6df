package verify_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/ledger"
	"github.com/gatelog/gatelog/receipt/verify"
	"github.com/gatelog/gatelog/vectors/seed"
	"github.com/gatelog/gatelog/witness/cosig"
	"github.com/gatelog/gatelog/witness/quorum"
)

func TestRetiredGateKeys(t *testing.T) {
	h := grown(5)
	oldReceipt, oldLog := h.ReceiptKey, h.LogKey
	at := h.Rotate(h.Key("receipt 2"), h.Key("log 2"))
	trust := trustOf(t, h)
	// This one has both pairs of keys, and has not heard that either is retired.
	unaware := h.Clone()
	unaware.Retired = []string{"log " + h.VKey(oldLog) + "\n", "gate " + h.VKey(oldReceipt) + "\n"}

	thief := unaware.Clone()
	thief.ReceiptKey = oldReceipt
	index := thief.Append(thief.Run())
	_, err := trust.Receipt(thief.Proof(index, thief.Checkpoint(index+1)), verify.Options{})
	wantCodes(t, err, verify.UntrustedKey)
	_, err = trustOf(t, unaware).Log(t.Context(), tile.FS(thief.FS()), verify.LogOptions{})
	wantAt(t, err, verify.HistoryInvalid, index, ledger.RuleSigner)

	thief = unaware.Clone()
	thief.LogKey = oldLog
	_, err = trust.Checkpoint(thief.Checkpoint(at))
	check(t, err)
	_, err = trust.Checkpoint(thief.Checkpoint(at + 1))
	wantCodes(t, err, verify.UntrustedKey, verify.CheckpointInvalid)
	_, err = trustOf(t, unaware).Log(t.Context(), tile.FS(thief.FS()), verify.LogOptions{})
	wantCodes(t, err, verify.CheckpointInvalid)

	for _, used := range []keys.Public{oldReceipt.Public(), h.LogKey.Public(), h.Alice.Key} {
		for _, c := range []receipt.Change{{Rotation: &receipt.Rotation{ReceiptKey: used}}, {Approver: &receipt.Approver{Person: "eve", Key: used, Roles: []string{"x"}}}} {
			again := h.Clone()
			index := again.Append(again.Propose(c))
			_, err = audit(t, again, verify.LogOptions{})
			wantAt(t, err, verify.HistoryInvalid, index, ledger.RuleAuthority)
		}
	}
}

func TestRetiredWitnessKey(t *testing.T) {
	h := grown(5)
	name := h.Witnesses[0].Key().Name()
	next, err := cosig.NewEd25519(name, h.Key("witness 2"))
	check(t, err)
	file, err := quorum.RotateWitness(h.Trust(), name, next.Key().String(), 4)
	check(t, err)
	trust := parseTrust(t, string(file))
	_, err = trust.Checkpoint(h.Checkpoint(4))
	check(t, err)
	_, err = trust.Checkpoint(h.Checkpoint(5))
	wantCodes(t, err, verify.QuorumNotMet)
	_, err = trust.Checkpoint(h.CheckpointBy(5, h.Now.Std(), next))
	check(t, err)

	plain, err := quorum.Parse(quorum.Plain(file), nil)
	if check(t, err); len(plain.Witnesses[0].Former) > 0 || plain.Witnesses[0].VKey != next.Key().String() {
		t.Errorf("the plain policy has %+v", plain.Witnesses[0])
	}
	removed, err := quorum.RemoveWitness(file, name, "")
	if check(t, err); bytes.Contains(removed, []byte("retired")) {
		t.Errorf("a removed witness left:\n%s", removed)
	}

	h.Witnesses[0] = next
	index := h.Pass(h.Propose(receipt.Change{Approver: &receipt.Approver{Person: "eve", Key: h.Key("witness 2").Public(), Roles: []string{"x"}}}), h.Alice)
	_, err = trust.Log(t.Context(), tile.FS(h.FS()), verify.LogOptions{})
	wantAt(t, err, verify.UntrustedKey, index, "")
}

func FuzzParseRotation(f *testing.F) {
	h := grown(2)
	f.Add([]byte("log " + h.VKey(h.LogKey) + "\ngate " + h.VKey(h.ReceiptKey) + "\n"))
	f.Fuzz(func(t *testing.T, lines []byte) {
		if r, err := verify.ParseRotation(lines); err == nil && r.LogKey == r.ReceiptKey {
			t.Errorf("%q names no key, or one twice", lines)
		}
	})
}

// FuzzRetire holds that a key is retired however its trust file is laid out.
func FuzzRetire(f *testing.F) {
	seed.Files(f, "trust.txt")
	h := grown(2)
	f.Add(h.Trust())
	f.Add(bytes.ReplaceAll(bytes.ReplaceAll(h.Trust(), []byte(" "), []byte(" \t")), []byte("\n"), []byte(" \r\n\t")))
	receiptKeys, logKeys := ledger.Keyring{{Key: h.ReceiptKey.Public(), Retired: 1}}, ledger.Keyring{{Key: h.LogKey.Public(), Retired: 1}}
	f.Fuzz(func(t *testing.T, file []byte) {
		before, err := verify.ParseTrust(file)
		if err != nil {
			return
		}
		file = text.Normalize(file)
		for _, a := range before.Approvers() {
			if file = verify.RetireApprover(file, a.Fingerprint(), 1); !parseTrust(t, string(file)).Retired(a.Fingerprint()) {
				t.Errorf("%s still counts", a.Person)
			}
		}
		file, err = verify.ListGateKeys(file, h.Origin, receiptKeys, logKeys)
		check(t, err)
		after, err := verify.ParseTrust(file)
		if err != nil {
			return // the file gives one of these keys another use
		}
		for _, log := range after.Policy.Logs {
			if log.Key.String() == h.VKey(h.LogKey) && log.Retired == 0 {
				t.Error("the log key still counts")
			}
		}
		for line := range strings.Lines(string(quorum.Select(file, "gate"))) {
			if strings.HasSuffix(strings.TrimSpace(line), h.VKey(h.ReceiptKey)) {
				t.Error("the receipt key still counts")
			}
		}
	})
}
