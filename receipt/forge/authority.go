package forge

import "github.com/gatelog/gatelog/receipt"

// Child builds the opening of a run that parent starts, and that ends with it.
func (h *History) Child(parent uint64) *receipt.Receipt {
	opened := h.Receipt(parent)
	return h.stamp(receipt.Receipt{Actor: opened.Actor, Run: &receipt.Run{Expires: opened.Run.Expires, Parent: parent}})
}

// Revoke builds a revocation that a person asked for.
func (h *History) Revoke(by Person, what receipt.Revoked) *receipt.Receipt {
	return h.stamp(receipt.Receipt{Revocation: &receipt.Revocation{By: by.Person, Revoked: what}})
}

// Erase builds an erasure, by the retention period, of all that came before it.
func (h *History) Erase() *receipt.Receipt {
	return h.stamp(receipt.Receipt{Erasure: &receipt.Erasure{To: h.Size()}})
}

// ProposeOwn builds an owner's proposal of a change that needs only their own signature.
func (h *History) ProposeOwn(owner Person, c receipt.Change) *receipt.Receipt {
	r := h.Propose(c)
	r.Proposal.Proposer, r.Proposal.Needs = owner.Person, receipt.Needs{{Person: owner.Person, Count: 1}}
	return r
}

// Ask builds a run's request for an hour's access to one of Alice's resources.
func (h *History) Ask(run uint64, resource string) *receipt.Receipt {
	r := h.ProposeOwn(h.Alice, receipt.Change{Grant: &receipt.Grant{Resource: resource, Run: run, Seconds: 3600}})
	r.Actor, r.Proposal.Proposer = h.Receipt(run).Actor, ""
	r.Actor.Run = run
	return r
}

// Protect appends the protection of a resource, as Alice approves it.
func (h *History) Protect(id string, owner Person) {
	pattern := receipt.Pattern{Match: id + "/*"}
	h.Pass(h.Propose(receipt.Change{Resource: &receipt.Resource{ID: id, Owner: owner.Person, Pattern: pattern.Hash()}}), h.Alice)
}

// Grant appends a grant that the resource's owner signs, and returns its number.
func (h *History) Grant(owner Person, g receipt.Grant) uint64 {
	id := h.Size()
	h.Pass(h.ProposeOwn(owner, receipt.Change{Grant: &g}), owner)
	return id
}
