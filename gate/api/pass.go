package api

import (
	"encoding/base64"
	"strings"
	"time"

	"github.com/gatelog/gatelog/canonical"
	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/receipt"
)

// PassPrefix starts every pass.
const PassPrefix = "gatelog_pass_"

// MaxPassLifetime is how far ahead a pass may expire.
const MaxPassLifetime = time.Hour

// A Pass is a bearer token that an approver signs for themselves, so that their
// key is their only credential. It lets them read what is theirs and propose
// changes. It approves nothing.
type Pass struct {
	_         struct{} `cbor:",toarray"`
	Key       keys.Fingerprint
	Expires   receipt.Time
	Signature keys.Signature
}

func (p *Pass) statement(origin string) []byte {
	msg := canonical.AppendText(canonical.AppendHead(nil, canonical.Array, 4), "gatelog/v1/pass")
	msg = canonical.AppendBytes(canonical.AppendText(msg, origin), p.Key[:])
	return canonical.AppendHead(msg, canonical.Uint, uint64(p.Expires))
}

// NewPass returns a pass for the gate whose log is named origin.
func NewPass(origin string, key keys.Signer, expires receipt.Time) (token string, err error) {
	p := Pass{Key: key.Public().Fingerprint(), Expires: expires}
	if p.Signature, err = key.Sign(p.statement(origin)); err != nil {
		return "", err
	}
	encoded, err := canonical.Marshal(p)
	return PassPrefix + base64.RawURLEncoding.EncodeToString(encoded), err
}

// ParsePass reads a pass without checking its signature.
func ParsePass(token string) (*Pass, bool) {
	encoded, err := base64.RawURLEncoding.Strict().DecodeString(strings.TrimPrefix(token, PassPrefix))
	p := new(Pass)
	return p, err == nil && canonical.Unmarshal(encoded, p) == nil
}

// SignedBy reports whether key signed the pass for origin.
func (p *Pass) SignedBy(origin string, key keys.Public) bool {
	verifier, err := keys.NewVerifier(key)
	return err == nil && verifier.Verify(p.statement(origin), p.Signature)
}
