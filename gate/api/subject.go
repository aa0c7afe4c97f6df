package api

import (
	"cmp"

	"github.com/gatelog/gatelog/receipt"
)

// Subject returns the earlier receipt that r follows up, or zero: the request
// that it answers, uses or enacts, the allow whose outcome it is, or the run or
// grant that it revokes.
func Subject(r *receipt.Receipt) uint64 {
	switch {
	case r.Decision != nil:
		return r.Decision.Request
	case r.Approval != nil:
		return r.Approval.Request
	case r.Enactment != nil:
		return r.Enactment.Request
	case r.Outcome != nil:
		return r.Outcome.Allow
	case r.Revocation != nil:
		return cmp.Or(r.Revocation.Revoked.Run, r.Revocation.Revoked.Lock, r.Revocation.Revoked.Grant)
	}
	return 0
}

// A Mark is a state that bears on every later call of a run.
type Mark string

// The marks that a receipt can set.
const (
	Tainted Mark = "tainted"
	Locked  Mark = "locked"
	Revoked Mark = "revoked"
	Frozen  Mark = "frozen"
)

// MarkSet returns the mark that r puts on some runs, or "".
func MarkSet(r *receipt.Receipt) Mark {
	var revoked receipt.Revoked
	if r.Revocation != nil {
		revoked = r.Revocation.Revoked
	}
	switch d := r.Decision; {
	case d != nil && d.Taints && !d.Tainted:
		return Tainted
	case d != nil && d.Reason == receipt.RunLocked && d.Understated(), revoked.Lock != 0:
		return Locked
	case revoked.Run != 0, revoked.Agent != "", revoked.Token != "":
		return Revoked
	case revoked.Freeze:
		return Frozen
	}
	return ""
}
