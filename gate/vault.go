package gate

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/gatelog/gatelog/canonical"
	"github.com/gatelog/gatelog/receipt"
)

// A vault keeps what agents say unreadable in the store.
type vault struct {
	aead     cipher.AEAD
	blinding []byte
}

func newVault(dataKey [32]byte) (*vault, error) {
	derived, err := hkdf.Key(sha256.New, dataKey[:], nil, "gatelog/v1/vault", 64)
	if err != nil {
		return nil, err
	}
	// XChaCha20's nonces are long enough to be drawn at random without limit.
	aead, err := chacha20poly1305.NewX(derived[:32])
	return &vault{aead, derived[32:]}, err
}

// blind returns a name for some strings from which they cannot be guessed.
func (v *vault) blind(parts ...string) (name receipt.Hash) {
	mac := hmac.New(sha256.New, v.blinding)
	for _, part := range parts {
		mac.Write(canonical.AppendText(nil, part))
	}
	mac.Sum(name[:0])
	return name
}

// checkValue tells one data key from another.
func (v *vault) checkValue() []byte {
	name := v.blind("check")
	return name[:]
}

type storedAction struct {
	_        struct{} `cbor:",toarray"`
	Tool     string
	ToolSalt *receipt.Salt
	Fields   []storedField
}

type storedField struct {
	_     struct{} `cbor:",toarray"`
	Kind  receipt.FieldKind
	Name  string
	Salt  receipt.Salt
	Value []byte
}

// seal encrypts an action with its salts.
func (v *vault) seal(random io.Reader, a *receipt.Action) ([]byte, error) {
	stored := storedAction{Tool: a.Tool, ToolSalt: a.ToolSalt, Fields: make([]storedField, len(a.Fields))}
	for i, f := range a.Fields {
		stored.Fields[i] = storedField{Kind: f.Kind, Name: f.Name, Salt: f.Salt, Value: f.Value}
	}
	plain, err := canonical.Marshal(&stored)
	if err != nil {
		return nil, err
	}
	nonce := make([]byte, v.aead.NonceSize(), v.aead.NonceSize()+len(plain)+v.aead.Overhead())
	if _, err := io.ReadFull(random, nonce); err != nil {
		return nil, err
	}
	return v.aead.Seal(nonce, nonce, plain, nil), nil
}

var errUnsealing = errors.New("a disclosure does not open: it is damaged, or the data key is another gate's")

func (v *vault) open(sealed []byte) (*receipt.Action, error) {
	n := v.aead.NonceSize()
	if len(sealed) < n {
		return nil, errUnsealing
	}
	plain, err := v.aead.Open(nil, sealed[:n], sealed[n:], nil)
	if err != nil {
		return nil, errUnsealing
	}
	var stored storedAction
	if err := canonical.Unmarshal(plain, &stored); err != nil {
		return nil, fmt.Errorf("reading a disclosure: %w", err)
	}
	a := &receipt.Action{Tool: stored.Tool, ToolSalt: stored.ToolSalt, Fields: make([]receipt.Field, len(stored.Fields))}
	for i, f := range stored.Fields {
		a.Fields[i] = receipt.Field{Kind: f.Kind, Name: f.Name, Salt: f.Salt, Value: f.Value}
	}
	return a, nil
}

// storedAction returns the action of the decision at index.
func (g *Gate) storedAction(index uint64) (*receipt.Action, error) {
	sealed, err := g.log.Get(stateKey(prefixDisclosure, index))
	if err != nil {
		return nil, err
	}
	return g.vault.open(sealed)
}
