package verify

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/receipt"
)

// DisclosuresDir is the folder of an export that holds its disclosures.
const DisclosuresDir = "disclosures"

// DisclosureName returns the name of the file that discloses the decision at index.
func DisclosureName(index uint64) string { return fmt.Sprintf("%d.action.json", index) }

// PolicyPath returns where an export keeps the policy's text with the given digest.
func PolicyPath(digest receipt.Hash) string { return "policies/" + digest.String() + ".cedar" }

// attach checks the file beside the log that e names, if that file is there.
func (r reader) attach(ctx context.Context, e *entry) error {
	if digest := policySetBy(e.Receipt); digest != nil {
		return r.attachPolicy(ctx, e, *digest)
	}
	if e.Decision != nil && r.disclosures != nil {
		return r.attachDisclosure(e)
	}
	return nil
}

func policySetBy(r *receipt.Receipt) *receipt.Hash {
	switch {
	case r.Genesis != nil:
		return &r.Genesis.Policy
	case r.Enactment != nil:
		return r.Enactment.Change.Policy
	}
	return nil
}

func (r reader) attachPolicy(ctx context.Context, e *entry, digest receipt.Hash) error {
	policy, err := r.tree.src.Read(ctx, PolicyPath(digest))
	switch {
	case absent(err):
		return nil
	case err != nil && !damaged(err):
		return err
	case err != nil, receipt.PolicyDigest(policy) != digest && receipt.PolicyDigest(text.Normalize(policy)) != digest:
		return failure(LogCorrupt, "%s is not the policy that this entry sets", PolicyPath(digest)).at(e.Index).hint(copyAgain)
	}
	e.policyText = true
	return nil
}

func (r reader) attachDisclosure(e *entry) error {
	action, err := e.action(r.disclosures)
	// Actions can be large, so the many entries that are under way keep none.
	if action != nil {
		e.tool, e.withheld = action.Tool, len(action.Withheld()) > 0
	}
	return err
}

// Action returns the action that e names, from a folder of N.action.json
// files, or nil if it is not there. A file that is wrong gives an [*Invalid].
func (e *Entry) Action(disclosures fs.FS) (*receipt.Action, error) {
	action, err := e.action(disclosures)
	return action, asInvalid(err)
}

func (e *Entry) action(disclosures fs.FS) (*receipt.Action, error) {
	name := DisclosureName(e.Index)
	var action *receipt.Action
	var f *Failure
	err := withDisclosure(disclosures, name, func(disclosure []byte) { action, f = checkDisclosure(e.Receipt, disclosure) })
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case damaged(err):
		return nil, malformed(name, err).at(e.Index)
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if f != nil {
		return nil, f.at(e.Index)
	}
	return action, nil
}
