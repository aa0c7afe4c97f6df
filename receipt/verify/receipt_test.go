package verify_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/forge"
	"github.com/gatelog/gatelog/receipt/verify"
)

func TestReceipt(t *testing.T) {
	s := newScene()
	allow := s.Append(s.approved())
	trust, proof := trustOf(t, s.History), s.Proof(allow, s.Checkpoint(s.Size()))
	e, err := trust.Receipt(proof, verify.Options{Disclosure: s.Disclosure(allow), Expect: receipt.Allow})
	check(t, err)
	if e.Action.Target() != "origin/main" || len(e.Approvals) != 2 || e.Approvals[1].By.Person != "bob" {
		t.Errorf("got %+v", e)
	}
	_, err = trust.Receipt(proof, verify.Options{Expect: receipt.Deny})
	wantCodes(t, err, verify.UnexpectedDecision)

	unwitnessed := s.Proof(allow, s.CheckpointBy(s.Size(), time.Time{}))
	_, err = trust.Receipt(unwitnessed, verify.Options{})
	wantCodes(t, err, verify.QuorumNotMet)
	_, err = trust.Logged(unwitnessed)
	check(t, err)
}

func TestProofOfSomethingElse(t *testing.T) {
	h := grown(6)
	other := grown(6)
	other.Origin = "example.com/other"
	trust := parseTrust(t, string(h.Trust())+"log "+other.VKey(other.LogKey)+"\n")
	checkpoint := func(note []byte) func(*tile.Proof) {
		signed, err := tile.ParseCheckpoint(note)
		check(t, err)
		return func(p *tile.Proof) { p.Checkpoint = signed }
	}
	for name, test := range map[string]struct {
		edit func(*tile.Proof)
		want verify.Code
	}{
		"another receipt": {func(p *tile.Proof) { p.Extra = h.Entries[4] }, verify.InclusionInvalid},
		"another index":   {func(p *tile.Proof) { p.Index = 2 }, verify.InclusionInvalid},
		"another size":    {checkpoint(h.Checkpoint(5)), verify.InclusionInvalid},
		"another log":     {checkpoint(other.Checkpoint(6)), verify.CheckpointInvalid},
	} {
		t.Run(name, func(t *testing.T) {
			proof, err := tile.ParseProof(h.Proof(3, h.Checkpoint(6)))
			check(t, err)
			test.edit(proof)
			_, err = trust.Receipt(proof.Bytes(), verify.Options{})
			wantCodes(t, err, test.want)
		})
	}
}

func TestNoFlippedBitVerifies(t *testing.T) {
	h := grown(4)
	trust := trustOf(t, h)
	proof := h.Proof(2, h.Checkpoint(4))
	_, err := trust.Receipt(proof, verify.Options{})
	check(t, err)
	for bit := range 8 * len(proof) {
		if _, err := trust.Receipt(flipped(proof, bit), verify.Options{}); err == nil {
			t.Fatalf("still valid with bit %d of byte %d flipped:\n%s", bit%8, bit/8, flipped(proof, bit))
		}
	}
}

func TestEmbeddedApprovals(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*scene, *receipt.Receipt)
		want verify.Code
	}{
		"expired":        {func(_ *scene, r *receipt.Receipt) { r.Time = r.Time.Add(forge.ApprovalLifetime) }, verify.ApprovalInvalid},
		"another run":    {func(_ *scene, r *receipt.Receipt) { r.Actor.Run++ }, verify.ApprovalInvalid},
		"another action": {func(_ *scene, r *receipt.Receipt) { r.Decision.Action[0]++ }, verify.ApprovalInvalid},
		"one short":      {func(_ *scene, r *receipt.Receipt) { r.Decision.Approvals = r.Decision.Approvals[:1] }, verify.ApprovalInvalid},
		"forged":         {func(_ *scene, r *receipt.Receipt) { r.Decision.Approvals[1].Expires++ }, verify.ApprovalInvalid},
		"one person twice": {func(s *scene, r *receipt.Receipt) {
			r.Decision.Approvals[1] = *s.Approve(s.hold, s.Enrol(s.Alice.Person, receipt.Admin, "spare")).Approval
		}, verify.ApprovalInvalid},
		"a stranger": {func(s *scene, r *receipt.Receipt) {
			r.Decision.Approvals[1] = *s.Approve(s.hold, s.Person("mallory", receipt.Admin)).Approval
		}, verify.UntrustedKey},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			r := s.approved()
			test.edit(s, r)
			index := s.Append(r)
			_, err := trustOf(t, s.History).Receipt(s.Proof(index, s.Checkpoint(s.Size())), verify.Options{})
			wantCodes(t, err, test.want)
		})
	}
}

func TestAmbiguousTrustFile(t *testing.T) {
	h := forge.New("test")
	keys := strings.Replace(string(h.Trust()), "quorum none\n", "", 1)
	w := "witness w " + h.Witness("w").Key().String() + "\n"
	parseTrust(t, keys+w+"group g 1 w\nquorum g\n")
	for name, lines := range map[string][]string{
		"a member twice":          {w, "group g 2 w w\n", "quorum g\n"},
		"one key, two witnesses":  {w, strings.Replace(w, " w ", " v ", 1), "group g 2 w v\n", "quorum g\n"},
		"a threshold of 0":        {w, "group g 0 w\n", "quorum g\n"},
		"two quorums":             {w, "quorum w\n", "quorum none\n"},
		"no quorum":               {w},
		"one key, two people":     {"quorum none\n", "approver eve " + h.Alice.Key.String() + " admin\n"},
		"the gate as an approver": {"quorum none\n", "approver eve " + h.ReceiptKey.Public().String() + " admin\n"},
		"retired at 0":            {"quorum none\n", "gate " + h.VKey(h.Key("other")) + " 0\n"},
	} {
		if _, err := verify.ParseTrust([]byte(strings.Join(slices.Insert(lines, 0, keys), ""))); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}
