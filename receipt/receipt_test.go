package receipt_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/gatelog/gatelog/canonical"
	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/forge"
	"github.com/gatelog/gatelog/vectors/seed"
)

// The entries of everyKind.
const (
	genesis = iota
	run
	hold
	answer
	approved
	outcome
	proposal
	adminAnswer
	enactment
	allow
	deny
	revocation
	erasure
	asking
)

func everyKind() *forge.History {
	h, action := example()
	h.Append(h.Outcome(approved, receipt.Succeeded))
	h.Enrol("dana", "ops", "release")
	h.Append(h.Allow(run, action))
	h.Append(h.Deny(run, action))
	h.Append(h.Revoke(h.Alice, receipt.Revoked{Freeze: true}))
	h.Append(h.Erase())
	h.Append(h.Ask(run, "db"))
	return h
}

func names(n int) (list []string) {
	for i := range n {
		list = append(list, fmt.Sprintf("n%02d", i))
	}
	return list
}

func TestShape(t *testing.T) {
	type R = receipt.Receipt
	h := everyKind()
	actor, yes, oneAdmin := h.Receipt(hold).Actor, *h.Receipt(answer).Approval, h.Receipt(hold).Decision.Needs
	concealed := receipt.Conceal("a b", receipt.Salt{})
	const lastTime = 253402300799999
	signer := must(receipt.NewSigner(h.Origin, h.ReceiptKey))
	proposing := func(c receipt.Change) func(*R) { return func(r *R) { r.Proposal.Change = c } }
	amount := func(s string) func(*R) {
		return proposing(receipt.Change{Budget: &receipt.Budget{Run: 1, Amount: s}})
	}
	revoking := func(by string, what receipt.Revoked) func(*R) {
		return func(r *R) { r.Revocation = &receipt.Revocation{By: by, Revoked: what} }
	}
	for i, c := range []struct {
		entry uint64
		edit  func(*R)
		want  string // empty if the result is well formed
	}{
		{run, func(r *R) { r.Run = nil }, "one body, not 0"},
		{allow, func(r *R) { r.Approval = &yes }, "one body, not 2"},
		{run, func(r *R) { r.Origin = "" }, "name"},
		{run, func(r *R) { r.Origin = "a+b" }, "name"},
		{run, func(r *R) { r.Origin = "a b" }, "printable ASCII"},
		{run, func(r *R) { r.Origin = "é" }, "printable ASCII"},
		{run, func(r *R) { r.Origin = strings.Repeat("a", 255) }, ""},
		{run, func(r *R) { r.Origin = strings.Repeat("a", 256) }, "255 bytes"},
		{run, func(r *R) { r.Time = 0 }, "a time"},
		{run, func(r *R) { r.Time = lastTime }, ""},
		{run, func(r *R) { r.Time = lastTime + 1 }, "a time"},
		{run, func(r *R) { r.Run.Expires = 0 }, "a time"},

		{run, func(r *R) { r.Actor = nil }, "the actor is"},
		{allow, func(r *R) { r.Actor = nil }, "the actor is"},
		{outcome, func(r *R) { r.Actor = nil }, "the actor is"},
		{answer, func(r *R) { r.Actor = nil }, "the actor is"},
		{genesis, func(r *R) { r.Actor = actor }, "the actor is"},
		{proposal, func(r *R) { r.Actor = actor }, "a grant to itself"},
		{adminAnswer, func(r *R) { r.Actor = actor }, "the actor is"},
		{enactment, func(r *R) { r.Actor = actor }, "a grant to itself"},
		{run, func(r *R) { r.Actor.Run = 1 }, "the actor's run"},
		{allow, func(r *R) { r.Actor.Run = 0 }, "the actor's run"},
		{run, func(r *R) { r.Actor.Owner = concealed }, "the owner"},
		{run, func(r *R) { r.Actor.Agent = "" }, "the agent"},
		{run, func(r *R) { r.Actor.Planner = "a b" }, "the planner"},
		{run, func(r *R) { r.Actor.Model = concealed[:64] }, "the model"},
		{run, func(r *R) { r.Actor.Model = strings.ToUpper(concealed) }, "the model"},
		{allow, func(r *R) { r.Actor.Planner, r.Actor.Model, r.Decision.Tool = concealed, concealed, concealed }, ""},

		{allow, func(r *R) { r.Decision.Tool = "rm -rf" }, "the tool"},
		{allow, func(r *R) { r.Decision.Tool = "-rf" }, "the tool"},
		{allow, func(r *R) { r.Decision.Tool = "_aZ9-.:/@+" + strings.Repeat("a", 54) }, ""},
		{allow, func(r *R) { r.Decision.Tool = strings.Repeat("a", 65) }, "the tool"},
		{deny, func(r *R) { r.Decision.Effect = receipt.Allow }, "does not go with"},
		{deny, func(r *R) { r.Decision.Effect, r.Decision.Reason = "", "NEW" }, "does not go with"},
		{deny, func(r *R) { r.Decision.Rules = []string{"a\n"} }, "the rule"},
		{deny, func(r *R) { r.Decision.Rules, r.Decision.MoreRules = names(32), 1 }, ""},
		{deny, func(r *R) { r.Decision.Rules, r.Decision.MoreRules = names(31), 1 }, "first 32 rules"},
		{deny, func(r *R) { r.Decision.Rules = names(33) }, "first 32 rules"},
		{deny, func(r *R) { r.Decision.Request = hold }, ""},
		{hold, func(r *R) { r.Decision.Request = hold }, ""},
		{deny, func(r *R) { r.Decision.Reason = receipt.UnknownRequest }, ""},
		{deny, func(r *R) { r.Decision.Reason, r.Decision.Request = receipt.UnknownRequest, hold }, "the request is"},
		{deny, func(r *R) { r.Decision.Reason = receipt.AlreadyConsumed }, "the request is"},
		{allow, func(r *R) { r.Decision.Request = hold }, "the request is"},
		{approved, func(r *R) { r.Decision.Request = 0 }, "the request is"},
		{allow, func(r *R) { r.Decision.Needs = oneAdmin }, "the needs are"},
		{hold, func(r *R) { r.Decision.Needs = nil }, "the needs are"},
		{approved, func(r *R) { r.Decision.Needs = nil }, "the needs are"},
		{approved, func(r *R) { r.Decision.Needs[0].Count = 0 }, "1 to 16 people"},
		{hold, func(r *R) { r.Decision.Needs[0].Count = -1 }, "1 to 16 people"},
		{hold, func(r *R) { r.Decision.Needs = append(r.Decision.Needs, receipt.Need{Role: "b", Count: 15}) }, ""},
		{hold, func(r *R) { r.Decision.Needs = append(r.Decision.Needs, receipt.Need{Role: "b", Count: 16}) }, "1 to 16 people"},
		{hold, func(r *R) { r.Decision.Needs = append(r.Decision.Needs, oneAdmin...) }, "listed twice"},
		{hold, func(r *R) { r.Decision.Needs = append(r.Decision.Needs, receipt.Need{Role: "a", Count: 1}) }, "out of order"},
		{hold, func(r *R) { r.Decision.Needs[0].Role = "Admin" }, "a role must"},
		{hold, func(r *R) { r.Decision.Needs[0].Role = strings.Repeat("a", 33) }, "a role must"},
		{hold, func(r *R) { r.Decision.Expires = 0 }, "the expiry is"},
		{hold, func(r *R) { r.Decision.Expires = lastTime + 1 }, "a time"},
		{allow, func(r *R) { r.Decision.Expires = 1 }, "the expiry is"},
		{allow, func(r *R) { r.Decision.Approvals = []receipt.Approval{yes} }, "only an approved allow"},
		{approved, func(r *R) { r.Decision.Approvals = slices.Repeat(r.Decision.Approvals, 17) }, "more than 16"},
		{approved, func(r *R) { r.Decision.Approvals[0].Person = "\x1b" }, "the person"},
		{allow, func(r *R) { r.Decision.Mode = "" }, "the mode is"},
		{deny, func(r *R) { r.Decision.Mode = receipt.Advised }, "the mode is"},
		{approved, func(r *R) { r.Decision.Mode = "other" }, "the mode must"},

		{answer, func(r *R) { r.Approval.Run++ }, "another run"},
		{answer, func(r *R) { r.Approval.Verdict = "maybe" }, "the verdict"},
		{answer, func(r *R) { r.Approval.Expires = 0 }, "a time"},
		{outcome, func(r *R) { r.Outcome.Status = "ok" }, "the status"},
		{outcome, func(r *R) { r.Outcome.Reporter = "" }, "the reporter"},

		{genesis, func(r *R) { r.Genesis.Threshold = 0 }, "1 to 16 people"},
		{genesis, func(r *R) { r.Genesis.Admins[1].Roles = []string{"ops"} }, "lacks the role"},
		{genesis, func(r *R) { r.Genesis.Admins[0].Key = keys.Public{1} }, "weak"},
		{genesis, func(r *R) { r.Genesis.Agents[0].Owner = "" }, "the owner"},
		{proposal, func(r *R) { r.Proposal.Change = receipt.Change{} }, "exactly one"},
		{proposal, func(r *R) { r.Proposal.Change.Policy = &h.Policy }, "exactly one"},
		{proposal, func(r *R) { r.Proposal.Change = receipt.Change{Policy: new(receipt.Hash)} }, ""},
		{proposal, func(r *R) { r.Proposal.Change = receipt.Change{Agent: &receipt.Agent{Owner: "a"}} }, "the agent"},
		{proposal, func(r *R) { r.Proposal.Change.Approver.Person = "" }, "the person"},
		{proposal, func(r *R) { r.Proposal.Change.Approver.Roles = nil }, "needs a role"},
		{proposal, func(r *R) { r.Proposal.Change.Approver.Roles = names(17) }, "more than 16 roles"},
		{proposal, func(r *R) { r.Proposal.Change.Approver.Roles[0] = "1" }, "a role must"},
		{proposal, func(r *R) { slices.Reverse(r.Proposal.Change.Approver.Roles) }, "out of order"},
		{proposal, func(r *R) { r.Proposal.Proposer = "" }, "the proposer"},
		{proposal, func(r *R) { r.Proposal.Needs = nil }, "1 to 16 people"},
		{proposal, func(r *R) { r.Proposal.Expires = 0 }, "a time"},
		{enactment, func(r *R) { r.Enactment.Change = receipt.Change{} }, "exactly one"},
		{enactment, func(r *R) { r.Enactment.Needs = nil }, "1 to 16 people"},
		{enactment, func(r *R) { r.Enactment.Approvals[0].Verdict = "" }, "the verdict"},
		{genesis, func(r *R) { r.Genesis.Admins = slices.Repeat(r.Genesis.Admins, 200) }, "16384 bytes"},

		{run, func(r *R) { r.Run.Continues, r.Run.Parent = 1, 1 }, "no parent"},
		{run, func(r *R) { r.Run.Tainted = true }, "has marks"},
		{run, func(r *R) { r.Run.Continues, r.Run.Revoked = 1, true }, ""},
		{allow, func(r *R) { r.Decision.Resource = "db" }, "the grant is"},
		{hold, func(r *R) { r.Decision.Grant = 1 }, "the grant is"},
		{deny, func(r *R) { r.Decision.Resource, r.Decision.Grant = "db", 1 }, "the grant is"},
		{deny, func(r *R) { r.Decision.Resource = "db" }, ""},
		{deny, func(r *R) { r.Decision.Resource = "a b" }, "the resource"},
		{deny, func(r *R) { r.Decision.Reason, r.Decision.Request = receipt.RunRevoked, hold }, "the request is"},
		{deny, func(r *R) { r.Decision.Reason = receipt.RequestRevoked }, "the request is"},
		{hold, func(r *R) { r.Decision.Taints = true }, "goes ahead"},
		{allow, func(r *R) { r.Decision.Risk, r.Decision.Claimed = 4, 4 }, ""},
		{allow, func(r *R) { r.Decision.Risk = 5 }, "a risk"},
		{allow, func(r *R) { r.Decision.Claimed = 5 }, "a risk"},
		{hold, func(r *R) { r.Decision.Needs[0].Person = "bob" }, "alone"},
		{asking, func(r *R) { r.Proposal.Needs[0].Count = 2 }, "alone"},
		{asking, func(r *R) { r.Proposal.Needs = append(r.Proposal.Needs, oneAdmin...) }, "alone"},
		{asking, func(r *R) { r.Proposal.Needs[0].Person = "a b" }, "the person"},
		{asking, func(r *R) { r.Proposal.Proposer = "alice" }, "a grant to itself"},
		{asking, func(r *R) { r.Proposal.Change.Grant.Run++ }, "a grant to itself"},
		{asking, func(r *R) { r.Proposal.Change.Grant.Team = "ops" }, "one agent, run or team"},
		{asking, func(r *R) { r.Proposal.Change.Grant.Resource = "" }, "the resource"},
		{asking, func(r *R) { r.Proposal.Change.Grant.Seconds = 0 }, "366 days"},
		{asking, func(r *R) { r.Proposal.Change.Grant.Seconds = 366 * 86400 }, ""},
		{asking, func(r *R) { r.Proposal.Change.Grant.Seconds = 366*86400 + 1 }, "366 days"},
		{asking, func(r *R) { r.Proposal.Change.Grant.Tools = names(33) }, "more than 32"},
		{asking, func(r *R) { r.Proposal.Change.Grant.Tools = []string{"b", "a"} }, "out of order"},
		{asking, func(r *R) { r.Proposal.Change.Grant.Tools = []string{concealed} }, "the tool"},
		{proposal, proposing(receipt.Change{Resource: &receipt.Resource{ID: "db"}}), "the owner"},
		{proposal, proposing(receipt.Change{Unprotect: "a b"}), "the resource"},
		{proposal, proposing(receipt.Change{Member: &receipt.Member{Person: "bob"}}), "the team"},
		{proposal, proposing(receipt.Change{Budget: &receipt.Budget{Agent: "a", Run: 1}}), "exactly one"},
		{proposal, amount("0.50"), ""},
		{proposal, amount("01"), "an amount"},
		{proposal, amount("1."), "an amount"},
		{proposal, amount("-1"), "an amount"},
		{proposal, amount("1e9"), "an amount"},
		{proposal, amount(strings.Repeat("1", 19)), "an amount"},
		{enactment, func(r *R) { r.Enactment.Tainted = true }, "only a run"},
		{revocation, func(r *R) { r.Actor = actor }, "the actor is"},
		{revocation, revoking("alice", receipt.Revoked{}), "exactly one"},
		{revocation, revoking("alice", receipt.Revoked{Run: 1, Lock: 1}), "exactly one"},
		{revocation, revoking("alice", receipt.Revoked{Freeze: true, LastAdmin: true}), "only a key"},
		{revocation, revoking("alice", receipt.Revoked{Token: "a b"}), "the agent"},
		{revocation, revoking("a b", receipt.Revoked{Run: 1}), "the person"},
		{revocation, revoking("", receipt.Revoked{Lock: 1}), ""},
		{revocation, revoking("", receipt.Revoked{Grant: 1}), "an agent can only"},
		{erasure, func(r *R) { r.Actor = actor }, "the actor is"},
		{erasure, func(r *R) { r.Erasure.From = r.Erasure.To }, "no receipt"},
		{erasure, func(r *R) { r.Erasure.By = "a b" }, "the person"},
	} {
		r := h.Receipt(c.entry)
		c.edit(r)
		_, signErr := signer.Sign(r)
		_, parseErr := receipt.Parse(h.Sign(r))
		for _, err := range []error{signErr, parseErr} {
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("case %d: got %v, want %q", i, err, c.want)
			}
		}
	}
}

func TestLargestAllowFits(t *testing.T) {
	h, long := everyKind(), strings.Repeat("a", receipt.MaxName)
	r := h.Receipt(approved)
	d := r.Decision
	r.Origin, d.Tool, d.Rules, d.Needs = strings.Repeat("a", 255), long, slices.Repeat([]string{long}, receipt.MaxRules), nil
	r.Actor.Owner, r.Actor.Agent, r.Actor.Planner, r.Actor.Model, d.Approvals[0].Person = long, long, long, long, long
	d.Approvals = slices.Repeat(d.Approvals, receipt.MaxApprovals)
	for _, name := range names(receipt.MaxApprovals) {
		d.Needs = append(d.Needs, receipt.Need{Role: (name + long)[:receipt.MaxRole], Count: 1})
	}
	if _, err := must(receipt.NewSigner(r.Origin, h.ReceiptKey)).Sign(r); err != nil {
		t.Error(err)
	}
}

func TestParseAcceptsOneEncoding(t *testing.T) {
	h := everyKind()
	entry := h.Entries[outcome]
	var envelope struct {
		_                  struct{} `cbor:",toarray"`
		Protected          []byte
		Unprotected        fields
		Payload, Signature []byte
	}
	if err := cbor.Unmarshal(entry[1:], &envelope); err != nil {
		t.Fatal(err)
	}
	header, payload, signature := envelope.Protected, envelope.Payload, envelope.Signature
	sign1 := func(items ...any) []byte { return encode(cbor.Tag{Number: 18, Content: items}) }
	replace := func(data []byte, old, with string) []byte { return bytes.Replace(data, []byte(old), []byte(with), 1) }
	withField := func(field string) []byte {
		return h.SignPayload(slices.Concat([]byte{payload[0] + 1}, payload[1:], []byte(field)))
	}
	literal := func(s string) []byte { return h.SignPayload(must(hex.DecodeString(s))) }
	if !bytes.Equal(sign1(header, fields{}, payload, signature), entry) {
		t.Fatal("the envelope was not taken apart correctly")
	}
	for name, c := range map[string]struct {
		data         []byte
		notCanonical bool
	}{
		"empty":              {nil, false},
		"untagged":           {entry[1:], false},
		"trailing byte":      {append(slices.Clone(entry), 0), false},
		"another algorithm":  {sign1(replace(header, "\x01\x27", "\x01\x26"), fields{}, payload, signature), false},
		"another version":    {sign1(replace(header, "v1", "v2"), fields{}, payload, signature), false},
		"unprotected header": {sign1(header, fields{4: []byte("id")}, payload, signature), false},
		"detached payload":   {sign1(header, fields{}, nil, signature), false},
		"short signature":    {sign1(header, fields{}, payload, signature[1:]), false},
		"long payload head":  {sign1(header, fields{}, cbor.RawMessage(append([]byte{0x59, 0, byte(len(payload))}, payload...)), signature), true},
		"indefinite array":   {append(replace(entry, "\xd2\x84", "\xd2\x9f"), 0xff), true},
		"unknown field":      {withField("\x17\x01"), false},
		"null body":          {withField("\x09\xf6"), false},
		"field out of order": {withField("\x04\xf6"), true},
		"missing field":      {h.SignPayload(replace(payload, "\xa3\x01\x04\x02", "\xa2\x02")), false},
		"long integer":       {h.SignPayload(replace(payload, "\xa3\x01\x04", "\xa3\x01\x18\x04")), true},
		"payload and a byte": {h.SignPayload(append(slices.Clone(payload), 0)), false},
		"unsorted keys":      {literal("a2616201616102"), true},
		"duplicate keys":     {literal("a2616101616102"), true},
		"long head":          {literal("1801"), true},
		"indefinite length":  {literal("9fff"), true},
	} {
		if _, err := receipt.Parse(c.data); err == nil || errors.Is(err, canonical.ErrNotCanonical) != c.notCanonical {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	seed.Entries(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		u, err := receipt.Parse(data)
		if err != nil {
			return
		}
		header := encode(fields{1: -8, 3: receipt.ContentType, 4: must(hex.DecodeString(fmt.Sprintf("%08x", u.KeyID)))})
		payload := must(canonical.Marshal(&u.Receipt))
		if !bytes.Equal(data, encode(cbor.Tag{Number: 18, Content: []any{header, fields{}, payload, u.Signature[:]}})) {
			t.Error("a second encoding of a receipt was accepted")
		}
		if !bytes.Equal(u.Message, encode([]any{"Signature1", header, []byte{}, payload})) {
			t.Error("the signature would not cover the receipt")
		}
		if summary := u.Summary(); strings.ContainsFunc(summary, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Errorf("the summary is %q", summary)
		}
	})
}

func TestTimeAsText(t *testing.T) {
	var at receipt.Time
	if err := at.UnmarshalText([]byte("2027-01-01T01:00:00.0129+01:00")); err != nil || at != forge.Start+12 {
		t.Errorf("got %d, %v", at, err)
	}
	if got := string(must(at.MarshalText())); got != "2027-01-01T00:00:00.012Z" {
		t.Errorf("got %s", got)
	}
	if at.UnmarshalText([]byte("2027-01-01T00:00:00")) == nil {
		t.Error("a time without a zone was accepted")
	}
}
