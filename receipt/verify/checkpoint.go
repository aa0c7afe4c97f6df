package verify

import (
	"errors"
	"strings"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/witness/quorum"
)

// A Checkpoint is a checkpoint that a trusted log signed, and who cosigned it.
type Checkpoint struct {
	tile.Signed
	quorum.Result
}

// Checkpoint verifies a checkpoint file: the log's signature and the
// witnesses' quorum. Its error is an [*Invalid].
func (t *Trust) Checkpoint(file []byte) (*Checkpoint, error) {
	bad := new(Invalid)
	signed, err := tile.ParseCheckpoint(text.Normalize(file))
	if err != nil {
		bad.add(malformed("the checkpoint", err))
		return nil, bad
	}
	cp := t.openCheckpoint(signed, bad)
	if cp != nil {
		bad.add(t.checkQuorum(cp).hint(`a gate's /checkpoint has the log's signature alone; "gatelog export log" writes a cosigned one`))
	}
	return unlessInvalid(cp, bad)
}

// openCheckpoint checks the signatures on a checkpoint, but not their number.
// It returns nil if it added to bad.
func (t *Trust) openCheckpoint(signed tile.Signed, bad *Invalid) *Checkpoint {
	result, err := t.Policy.Open(signed)
	if errors.Is(err, quorum.ErrUntrusted) {
		bad.add(failure(UntrustedKey, "the trust file lacks the key that log %s signed with", text.Quote(signed.Origin)).
			hint(`check that this is the trust file for that log, with its "log" line`))
	}
	if err != nil {
		bad.add(failure(CheckpointInvalid, "%v", err))
		return nil
	}
	return &Checkpoint{signed, *result}
}

func (t *Trust) checkQuorum(cp *Checkpoint) *Failure {
	if cp.Met {
		return nil
	}
	cosigners := "no witness"
	if len(cp.Cosignatures) > 0 {
		cosigners = "only " + strings.Join(cp.Witnesses(), ", ")
	}
	return failure(QuorumNotMet, "the trust file needs %s, and %s cosigned the checkpoint", t.Policy.Describe(), cosigners)
}
