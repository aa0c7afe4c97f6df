package main

import (
	"io"

	"github.com/gatelog/gatelog/cmd/internal/cli"
	"github.com/gatelog/gatelog/cmd/internal/verdict"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/verify"
)

// A result is what every verdict has as JSON.
type result struct {
	Verdict    string            `json:"verdict"`
	Name       string            `json:"name"`
	Failures   []*verify.Failure `json:"failures,omitempty"`
	Claim      string            `json:"claim,omitzero"`
	Checkpoint *checkpointJSON   `json:"checkpoint,omitzero"`
	Notes      []string          `json:"notes,omitempty"`
	Unchecked  []string          `json:"unchecked,omitempty"`
}

type checkpointJSON struct {
	Origin       string            `json:"origin"`
	Size         uint64            `json:"size"`
	Root         receipt.Hash      `json:"root"`
	Cosignatures []cosignatureJSON `json:"cosignatures"`
	QuorumTime   receipt.Time      `json:"quorum_time,omitzero"`
	// Note is the signed file, which a later audit can take as --since.
	Note string `json:"note"`
}

type cosignatureJSON struct {
	Witness string       `json:"witness"`
	Time    receipt.Time `json:"time"`
}

func validResult(name string, cp *verify.Checkpoint, notes, unchecked []string) result {
	c := &checkpointJSON{Origin: cp.Origin, Size: cp.Size, Root: cp.Root, QuorumTime: receipt.TimeOf(cp.Time), Note: string(cp.Note)}
	for _, s := range cp.Cosignatures {
		c.Cosignatures = append(c.Cosignatures, cosignatureJSON{s.Witness, receipt.TimeOf(s.Time)})
	}
	return result{Verdict: verdict.ValidWord, Name: name, Checkpoint: c, Notes: notes, Unchecked: unchecked}
}

func invalidResult(name string, bad *verify.Invalid) result {
	return result{Verdict: verdict.InvalidWord, Name: name, Failures: bad.Failures, Claim: bad.Claim}
}

// A printer writes verdicts in words or as JSON.
type printer struct {
	w    io.Writer
	json bool
}

func (p printer) print(words string, data any) error {
	if p.json {
		return cli.PrintJSON(p.w, data)
	}
	_, err := io.WriteString(p.w, words)
	return err
}

// refuse prints the verdict on invalid evidence, and returns [cli.ErrRefused].
func (p printer) refuse(name string, bad *verify.Invalid) error {
	if err := p.print(verdict.Invalid(name, bad), invalidResult(name, bad)); err != nil {
		return err
	}
	return cli.ErrRefused
}
