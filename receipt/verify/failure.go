package verify

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gatelog/gatelog/canonical"
)

// A Code is the class of a failure, for programs.
type Code string

// The ways in which evidence can fail.
const (
	Malformed          Code = "MALFORMED"
	NotCanonical       Code = "NOT_CANONICAL"
	UntrustedKey       Code = "UNTRUSTED_KEY"
	SignatureInvalid   Code = "SIGNATURE_INVALID"
	ActionHashMismatch Code = "ACTION_HASH_MISMATCH"
	ApprovalInvalid    Code = "APPROVAL_INVALID"
	CheckpointInvalid  Code = "CHECKPOINT_INVALID"
	InclusionInvalid   Code = "INCLUSION_INVALID"
	QuorumNotMet       Code = "QUORUM_NOT_MET"
	UnexpectedDecision Code = "UNEXPECTED_DECISION"
)

// A Failure is one reason not to believe some evidence.
type Failure struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Hint is a next step for people, if there is one.
	Hint string `json:"hint,omitzero"`
}

func (f *Failure) Error() string { return string(f.Code) + ": " + f.Message }

func failure(code Code, format string, args ...any) *Failure {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

// hint sets the hint of f, which may be nil.
func (f *Failure) hint(format string, args ...any) *Failure {
	if f != nil {
		f.Hint = fmt.Sprintf(format, args...)
	}
	return f
}

// malformed classifies an error from parsing what.
func malformed(what string, err error) *Failure {
	if errors.Is(err, canonical.ErrNotCanonical) {
		return failure(NotCanonical, "%s: %v", what, err)
	}
	return failure(Malformed, "%s: %v", what, err)
}

// Invalid is the error for evidence that does not verify. It has every failure that applies.
type Invalid struct {
	Failures []*Failure
	// Claim is what the evidence says of itself, if it can be read at all.
	Claim string
}

func (e *Invalid) Error() string {
	messages := make([]string, len(e.Failures))
	for i, f := range e.Failures {
		messages[i] = f.Error()
	}
	return strings.Join(messages, "; ")
}

// Has reports whether one of the failures is of the given class.
func (e *Invalid) Has(code Code) bool {
	return slices.ContainsFunc(e.Failures, func(f *Failure) bool { return f.Code == code })
}

// add records f, unless it is nil.
func (e *Invalid) add(f *Failure) {
	if f != nil {
		e.Failures = append(e.Failures, f)
	}
}

// unlessInvalid returns v only if nothing has failed.
func unlessInvalid[T any](v *T, e *Invalid) (*T, error) {
	if len(e.Failures) > 0 {
		return nil, e
	}
	return v, nil
}
