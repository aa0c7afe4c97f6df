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
	name := DisclosureName(e.Index)
	disclosure, err := readDisclosure(r.disclosures, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case damaged(err):
		return malformed(name, err).at(e.Index)
	case err != nil:
		return fmt.Errorf("reading %s: %w", name, err)
	}
	action, f := checkDisclosure(e.Receipt, disclosure)
	if f != nil {
		return f.at(e.Index)
	}
	e.tool, e.withheld = action.Tool, len(action.Withheld()) > 0
	return nil
}

func readDisclosure(fsys fs.FS, name string) ([]byte, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return text.ReadAll(f, receipt.MaxDisclosure)
}
