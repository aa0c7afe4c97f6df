package client

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/gatelog/gatelog/log/tile"
)

const (
	maxProof = 63
	// MaxRequest limits the body of a request, in bytes.
	MaxRequest = tile.MaxCheckpoint + 4<<10
	// SizeType is the content type of a 409 answer, which holds a tree size.
	SizeType = "text/x.tlog.size"
)

// A Request asks a witness to cosign a checkpoint.
type Request struct {
	OldSize    uint64      // of the last checkpoint that the witness cosigned
	Proof      []tile.Hash // of consistency from there
	Checkpoint tile.Signed
}

// Bytes returns the body of an add-checkpoint call.
func (r Request) Bytes() []byte {
	body := fmt.Appendf(nil, "old %d\n", r.OldSize)
	for _, h := range r.Proof {
		body = tile.AppendHash(body, h)
	}
	return append(append(body, '\n'), r.Checkpoint.Note...)
}

// ParseRequest parses what [Request.Bytes] returns. It checks only syntax.
func ParseRequest(body []byte) (r Request, err error) {
	head, checkpoint, found := strings.Cut(string(body), "\n\n")
	head, old := strings.CutPrefix(head, "old ")
	if !found || !old {
		return Request{}, errors.New(`want "old SIZE", a proof, an empty line and a checkpoint`)
	}
	lines := strings.SplitN(head, "\n", maxProof+2)
	if len(lines) > 1+maxProof {
		return Request{}, fmt.Errorf("the proof has more than the limit of %d lines", maxProof)
	}
	if r.OldSize, err = tile.ParseSize(lines[0]); err != nil {
		return Request{}, fmt.Errorf("line 1: old size: %w", err)
	}
	for i, line := range lines[1:] {
		h, err := tile.ParseHash(line)
		if err != nil {
			return Request{}, fmt.Errorf("line %d: %w", i+2, err)
		}
		r.Proof = append(r.Proof, h)
	}
	if r.Checkpoint, err = tile.ParseCheckpoint([]byte(checkpoint)); err != nil {
		return Request{}, err
	}
	return r, nil
}

// OriginHash returns the name under which a witness publishes a log's checkpoint.
func OriginHash(origin string) string {
	sum := sha256.Sum256([]byte(origin))
	return hex.EncodeToString(sum[:])
}
