package gate

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/gatelog/gatelog/canonical"
	"github.com/gatelog/gatelog/log"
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

// seal encodes and encrypts a value.
func (v *vault) seal(value any) []byte {
	plain := encode(value)
	nonce := make([]byte, v.aead.NonceSize(), v.aead.NonceSize()+len(plain)+v.aead.Overhead())
	rand.Read(nonce)
	return v.aead.Seal(nonce, nonce, plain, nil)
}

var errUnsealing = fmt.Errorf("%w: an encrypted record does not open", log.ErrCorrupt)

func (v *vault) open(sealed []byte, into any) error {
	n := v.aead.NonceSize()
	if len(sealed) < n {
		return errUnsealing
	}
	plain, err := v.aead.Open(nil, sealed[:n], sealed[n:], nil)
	if err != nil {
		return errUnsealing
	}
	return canonical.Unmarshal(plain, into)
}

// load opens the record that get finds under key.
func (v *vault) load(get func([]byte) ([]byte, error), key []byte, into any) error {
	sealed, err := get(key)
	if err != nil {
		return err
	}
	return v.open(sealed, into)
}

// encode is for the gate's own records, whose numbers, strings and arrays always encode.
func encode(record any) []byte {
	encoded, err := canonical.Marshal(record)
	if err != nil {
		panic(err)
	}
	return encoded
}
