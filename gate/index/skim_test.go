package index

import (
	"bytes"
	"testing"

	"github.com/gatelog/gatelog/canonical"
	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/receipt"
)

func TestSkimReadsAllOfAReceiptOrNothing(t *testing.T) {
	signer, s := must(receipt.NewSigner(origin, keys.FromSeed([32]byte{}))), new(skimmer)
	actor := &receipt.Actor{Owner: "alice", Agent: "coder", Run: 70000, Planner: "test", Model: "none"}
	for _, c := range []struct {
		receipt.Receipt
		skims bool
	}{
		{receipt.Receipt{Actor: actor, Decision: &receipt.Decision{
			Tool: "fetch", Action: receipt.Hash{1}, Effect: receipt.Allow, Reason: receipt.PolicyAllow, Policy: receipt.Hash{2}, Rules: []string{"a", "b"},
			Mode: receipt.Advised, Resource: "inbox", Grant: 300, Tainted: true, Taints: true, Risk: 2, Claimed: 3,
		}}, true},
		{receipt.Receipt{Actor: actor, Decision: &receipt.Decision{Tool: "wipe", Effect: receipt.Deny, Reason: receipt.PolicyDeny}}, true},
		{receipt.Receipt{Actor: actor, Outcome: &receipt.Outcome{Allow: 1 << 33, Status: receipt.Failed, Reporter: receipt.ByAgent}}, true},
		{receipt.Receipt{Actor: actor, Decision: &receipt.Decision{Tool: "push", Effect: receipt.Deny, Reason: receipt.Rejected, Request: 9}}, false},
		{receipt.Receipt{Revocation: &receipt.Revocation{Revoked: receipt.Revoked{Run: 7}}}, false},
	} {
		c.Origin, c.Time = origin, 1_800_000_000_000
		entry := must(signer.Sign(&c.Receipt))
		got := s.skim(entry)
		if (got != nil) != c.skims || c.skims && !bytes.Equal(must(canonical.Marshal(got)), must(canonical.Marshal(c.Receipt))) {
			t.Errorf("%s: got %+v", c.Summary(), got)
		}
		for cut := range len(entry) - len(keys.Signature{}) - 2 {
			if s.skim(entry[:cut]) != nil {
				t.Errorf("%s: its first %d bytes pass for a receipt", c.Summary(), cut)
			}
		}
	}
}
