package verify_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"testing"
	"time"
	"unicode/utf16"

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
	other.Origin, other.LogKey = "example.com/other", h.Key("other")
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
	h := forge.New("test")
	h.AddWitness("w1")
	allow := h.Pass(h.Hold(h.Append(h.Run()), h.Action("git_push", "origin", `{}`)), h.Alice)
	h.Append(h.Outcome(allow, receipt.Succeeded))
	trust, file := trustOf(t, h), h.Proof(allow, h.Checkpoint(h.Size()))
	_, err := trust.Receipt(file, verify.Options{})
	check(t, err)
	proof, err := tile.ParseProof(file)
	check(t, err)

	eachBit := func(part string, data []byte, forged func(data []byte) (file []byte)) {
		t.Run(part, func(t *testing.T) {
			t.Parallel()
			for bit := range 8 * len(data) {
				if _, err := trust.Receipt(forged(flipped(data, bit)), verify.Options{}); err == nil {
					t.Fatalf("still valid with bit %d of byte %d flipped", bit%8, bit/8)
				}
			}
		})
	}
	edited := func(edit func(*tile.Proof, []byte)) func([]byte) []byte {
		return func(data []byte) []byte {
			p := *proof
			p.Path = slices.Clone(p.Path)
			edit(&p, data)
			return p.Bytes()
		}
	}
	eachBit("text", file, slices.Clone)
	eachBit("receipt", proof.Extra, edited(func(p *tile.Proof, data []byte) { p.Extra = data }))
	eachBit("index", binary.BigEndian.AppendUint64(nil, allow), edited(func(p *tile.Proof, data []byte) { p.Index = binary.BigEndian.Uint64(data) }))
	for i, hash := range proof.Path {
		eachBit("path", hash[:], edited(func(p *tile.Proof, data []byte) { p.Path[i] = tile.Hash(data) }))
	}
	cp := proof.Checkpoint
	eachBit("size and root", binary.BigEndian.AppendUint64(cp.Root[:], cp.Size), edited(func(p *tile.Proof, data []byte) {
		body := tile.Checkpoint{Origin: cp.Origin, Root: tile.Hash(data), Size: binary.BigEndian.Uint64(data[tile.HashSize:])}.Body()
		p.Checkpoint.Note = append(body, cp.Note[len(cp.Text()):]...)
	}))
}

// A flipped bit spoils the path too, which would hide a signature that covers
// too little. Here the log includes the altered receipt.
func TestSignatureCoversEveryBit(t *testing.T) {
	h := forge.New("test")
	entry := h.Sign(h.Run())
	trust := trustOf(t, h)
	for bit := range 8 * len(entry) {
		h.Entries = append(h.Entries[:1], flipped(entry, bit))
		_, err := trust.Logged(h.Proof(1, h.Checkpoint(2)))
		if bad, ok := errors.AsType[*verify.Invalid](err); !ok || bad.Has(verify.InclusionInvalid) {
			t.Fatalf("bit %d of byte %d: %v", bit%8, bit/8, err)
		}
	}
}

func TestWhatTheLogIncludes(t *testing.T) {
	for name, test := range map[string]struct {
		entry func(*scene) []byte
		want  verify.Code
	}{
		"no receipt":    {func(*scene) []byte { return []byte("hello") }, verify.Malformed},
		"not canonical": {func(s *scene) []byte { return s.SignPayload([]byte{0x18, 0x01}) }, verify.NotCanonical},
		"signed with the log's key": {func(s *scene) []byte {
			other := s.Clone()
			other.ReceiptKey = s.LogKey
			return other.Sign(s.Run())
		}, verify.UntrustedKey},
		"S + L": {func(s *scene) []byte {
			entry := s.Sign(s.Run())
			order, _ := new(big.Int).SetString("7237005577332262213973186563042994240857116359379907606001950938285454250989", 10)
			scalar := entry[len(entry)-32:]
			slices.Reverse(scalar)
			slices.Reverse(order.Add(order, new(big.Int).SetBytes(scalar)).FillBytes(scalar))
			return entry
		}, verify.SignatureInvalid},
		"a no turned into a yes": {func(s *scene) []byte {
			r := s.Reject(s.hold, s.Bob)
			r.Approval.Verdict = receipt.Approve
			return s.Sign(r)
		}, verify.ApprovalInvalid},
		"an enrolment that no admin signed": {func(s *scene) []byte {
			return s.Sign(s.Enact(s.Append(s.Propose(receipt.Change{Approver: new(s.Person("eve", "admin").Approver)}))))
		}, verify.ApprovalInvalid},
		"an allow before its request": {func(s *scene) []byte {
			entry := s.Sign(s.approved())
			s.Entries = s.Entries[:s.hold]
			return entry
		}, verify.ApprovalInvalid},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			entry := test.entry(s)
			s.Entries = append(s.Entries, entry)
			_, err := trustOf(t, s.History).Receipt(s.Proof(s.Size()-1, s.Checkpoint(s.Size())), verify.Options{})
			wantCodes(t, err, test.want)
		})
	}
}

func TestEveryFailureIsListed(t *testing.T) {
	s := newScene()
	r := s.approved()
	r.Decision.Approvals = nil
	allow := s.Append(r)
	unwitnessed := s.CheckpointBy(s.Size(), time.Time{})
	s.Entries[allow] = flipped(s.Entries[allow], 8*len(s.Entries[allow])-100)
	other, err := s.Action("git_push", "origin/main", `{}`).Disclosure()
	check(t, err)
	_, err = trustOf(t, s.History).Receipt(s.Proof(allow, unwitnessed), verify.Options{Disclosure: other, Expect: receipt.Deny})
	wantCodes(t, err, verify.SignatureInvalid, verify.InclusionInvalid, verify.QuorumNotMet,
		verify.ApprovalInvalid, verify.ActionHashMismatch, verify.UnexpectedDecision)
}

func TestDisclosure(t *testing.T) {
	s := newScene()
	allow := s.Append(s.approved())
	trust, checkpoint, whole := trustOf(t, s.History), s.Checkpoint(s.Size()), s.Disclosure(allow)
	open := func(index uint64, disclosure []byte) (*verify.Evidence, error) {
		return trust.Receipt(s.Proof(index, checkpoint), verify.Options{Disclosure: disclosure})
	}
	_, err := open(allow-1, whole) // an approval names the action too
	check(t, err)
	_, err = open(allow, bytes.Replace(whole, []byte("origin/main"), []byte("mirror/main"), 1))
	wantCodes(t, err, verify.ActionHashMismatch)
	_, err = open(s.run, whole)
	wantCodes(t, err, verify.ActionHashMismatch)
	_, err = open(allow, []byte{})
	wantCodes(t, err, verify.Malformed)

	e, err := open(allow, nil)
	check(t, err)
	wantLine(t, e.Unchecked(), "no action file")
	s.push.Fields[0].Withheld = new(s.push.Fields[0].Digest())
	e, err = open(allow, s.Disclosure(allow))
	check(t, err)
	wantLine(t, e.Unchecked(), "withheld fields: target")

	// The hash is right, but the receipt calls the tool something else.
	r := s.Allow(s.run, s.push)
	r.Decision.Tool = "read_file"
	renamed := s.Append(r)
	checkpoint = s.Checkpoint(s.Size())
	_, err = open(renamed, whole)
	wantCodes(t, err, verify.ActionHashMismatch)
}

// The approvers sign the hold's hash, and one proof does not have the hold.
func TestLoweredNeedsTakeAnAudit(t *testing.T) {
	s := newScene()
	r := s.Approved(s.hold, s.Append(s.Approve(s.hold, s.Alice)))
	r.Decision.Needs[0].Count = 1
	allow := s.Append(r)
	e, err := trustOf(t, s.History).Receipt(s.Proof(allow, s.Checkpoint(s.Size())), verify.Options{})
	check(t, err)
	wantLine(t, e.Unchecked(), "needed no more approvals")
	_, err = audit(t, s.History, verify.LogOptions{})
	wantCodes(t, err, verify.HistoryInvalid)
}

func TestCheckpoint(t *testing.T) {
	h := grown(3)
	first, second, now := h.Witnesses[0], h.AddWitness("w2"), h.Now.Std()
	trust := trustOf(t, h)
	cp, err := trust.Checkpoint(h.CheckpointBy(3, now, second, h.Witness("stranger"), first))
	check(t, err)
	if cp.Size != 3 || !cp.Time.Equal(now) || !slices.Equal(cp.Witnesses(), []string{"w1", "w2"}) {
		t.Errorf("got %+v", cp)
	}
	cosignature := func(note []byte) []byte { return note[bytes.LastIndex(note, []byte("— ")):] }
	for name, test := range map[string]struct {
		file []byte
		want []verify.Code
	}{
		"empty":                  {nil, []verify.Code{verify.Malformed}},
		"size 003":               {h.SignNote(bytes.Replace(cp.Text(), []byte("\n3\n"), []byte("\n003\n"), 1), now), []verify.Code{verify.Malformed}},
		"size 0 with a root":     {h.SignNote(bytes.Replace(cp.Text(), []byte("\n3\n"), []byte("\n0\n"), 1), now), []verify.Code{verify.Malformed}},
		"one witness twice":      {h.CheckpointBy(3, now, first, first), []verify.Code{verify.QuorumNotMet}},
		"cosigned at size 2":     {append(h.CheckpointBy(3, now, first), cosignature(h.Checkpoint(2))...), []verify.Code{verify.CheckpointInvalid}},
		"another key":            {forge.New("other").Checkpoint(1), []verify.Code{verify.UntrustedKey, verify.CheckpointInvalid}},
		"another log's, by ours": {h.SignNote(append([]byte("x"), cp.Text()...), now, first, second), []verify.Code{verify.UntrustedKey, verify.CheckpointInvalid}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := trust.Checkpoint(test.file)
			wantCodes(t, err, test.want...)
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	s := newScene()
	checkpoint := s.Checkpoint(s.Size())
	for name, save := range map[string]func([]byte) []byte{
		"CRLF":             func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\n"), []byte("\r\n")) },
		"byte-order mark":  func(b []byte) []byte { return append([]byte("\ufeff"), b...) },
		"no final newline": func(b []byte) []byte { return b[:len(b)-1] },
		"UTF-16": func(b []byte) []byte {
			encoded, _ := binary.Append([]byte{0xff, 0xfe}, binary.LittleEndian, utf16.Encode(bytes.Runes(b)))
			return encoded
		},
	} {
		t.Run(name, func(t *testing.T) {
			trust := parseTrust(t, string(save(s.Trust())))
			_, err := trust.Receipt(save(s.Proof(s.hold, checkpoint)), verify.Options{Disclosure: save(s.Disclosure(s.hold))})
			check(t, err)
			_, err = trust.Checkpoint(save(checkpoint))
			check(t, err)
		})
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
		"a rejection":    {func(s *scene, r *receipt.Receipt) { r.Decision.Approvals[1] = *s.Reject(s.hold, s.Bob).Approval }, verify.ApprovalInvalid},
		"two holds of one action": {func(s *scene, r *receipt.Receipt) {
			r.Decision.Approvals[1] = *s.Approve(s.Append(s.Hold(s.run, s.push)), s.Bob).Approval
		}, verify.ApprovalInvalid},
		"the wrong role": {func(s *scene, r *receipt.Receipt) {
			r.Decision.Approvals[1] = *s.Approve(s.hold, s.Enrol("dana", "ops")).Approval
		}, verify.ApprovalInvalid},
		"one key under two names": {func(s *scene, r *receipt.Receipt) {
			r.Decision.Approvals[1] = *s.Approve(s.hold, s.Alice, func(a *receipt.Approval) { a.Person = "bob" }).Approval
		}, verify.ApprovalInvalid},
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

func TestInvisibleFaultIsNamed(t *testing.T) {
	h := grown(3)
	padded := bytes.ReplaceAll(h.Proof(2, h.Checkpoint(3)), []byte("\n"), []byte(" \n"))
	_, err := trustOf(t, h).Receipt(padded, verify.Options{})
	wantLine(t, []string{wantCodes(t, err, verify.Malformed).Hint}, "spaces at the end of a line")
	_, err = verify.ParseTrust([]byte("quorum\u00a0none\n"))
	wantLine(t, []string{fmt.Sprint(err)}, "no-break")
}
