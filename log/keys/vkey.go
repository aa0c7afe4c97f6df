package keys

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/mod/sumdb/note"
)

// Signature types of c2sp.org/signed-note.
const (
	TypeEd25519      = 0x01
	TypeCosigEd25519 = 0x04
	TypeCosigMLDSA44 = 0x06
)

// MaxName is the length of the longest key name or origin, in bytes. An
// ML-DSA-44 cosignature has room for no more.
const MaxName = 255

// CheckName reports why name cannot name a key, and so a log or a witness.
func CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("the name is empty")
	case len(name) > MaxName:
		return fmt.Errorf("the name is longer than the limit of %d bytes", MaxName)
	case !utf8.ValidString(name):
		return errors.New("the name is not UTF-8")
	case strings.ContainsFunc(name, func(r rune) bool { return r == '+' || unicode.IsSpace(r) || unicode.IsControl(r) }):
		return errors.New("the name contains a space, a plus sign or a control character")
	}
	return nil
}

// A RawVKey is a verifier key of any signature type, taken apart.
type RawVKey struct {
	Name string
	Type byte
	Key  []byte
}

// ParseRawVKey parses NAME+ID+KEY and checks the ID. Its errors never repeat
// the input, which may be a secret.
func ParseRawVKey(vkey string) (RawVKey, error) {
	if strings.HasPrefix(vkey, "PRIVATE+KEY+") || strings.Contains(vkey, "PRIVATE KEY-----") {
		return RawVKey{}, ErrPrivateKey
	}
	parts := strings.SplitN(vkey, "+", 3)
	if len(parts) != 3 || strings.HasPrefix(vkey, sshType+" ") {
		return RawVKey{}, errors.New("not a verifier key of the form NAME+ID+KEY")
	}
	if err := CheckName(parts[0]); err != nil {
		return RawVKey{}, fmt.Errorf("verifier key: %w", err)
	}
	data, ok := decodeBase64(parts[2])
	if !ok || len(data) < 2 {
		return RawVKey{}, errors.New("the verifier key is damaged or cut short")
	}
	k := RawVKey{parts[0], data[0], data[1:]}
	if k.Type != TypeEd25519 && k.Type != TypeCosigEd25519 && k.Type != TypeCosigMLDSA44 {
		return RawVKey{}, fmt.Errorf("the verifier key has the unsupported signature type 0x%02x", k.Type)
	}
	if parts[1] != fmt.Sprintf("%08x", k.ID()) {
		return RawVKey{}, errors.New("the verifier key's ID does not fit its name and key: it was edited or cut short")
	}
	return k, nil
}

// ID returns the key ID that starts each of the key's signatures.
func (k RawVKey) ID() uint32 {
	sum := sha256.Sum256(append([]byte(k.Name+"\n"), k.typed()...))
	return binary.BigEndian.Uint32(sum[:])
}

func (k RawVKey) String() string {
	return fmt.Sprintf("%s+%08x+%s", k.Name, k.ID(), base64.StdEncoding.EncodeToString(k.typed()))
}

func (k RawVKey) typed() []byte { return append([]byte{k.Type}, k.Key...) }

// Ed25519 returns a verifier for the key material of an Ed25519 type.
func (k RawVKey) Ed25519() (*Verifier, error) {
	if len(k.Key) != len(Public{}) {
		return nil, fmt.Errorf("an Ed25519 key has 32 bytes, and this has %d", len(k.Key))
	}
	return NewVerifier(Public(k.Key))
}

// A VKey is a named Ed25519 key. It is a [note.Verifier].
type VKey struct {
	raw      RawVKey
	id       uint32
	verifier *Verifier
}

// NewVKey gives a public key a name.
func NewVKey(name string, public Public) (*VKey, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	return newVKey(RawVKey{name, TypeEd25519, public[:]})
}

// ParseVKey parses what [VKey.String] returns.
func ParseVKey(vkey string) (*VKey, error) {
	raw, err := ParseRawVKey(vkey)
	if err != nil {
		return nil, err
	}
	if raw.Type != TypeEd25519 {
		return nil, fmt.Errorf("this is a cosignature key (type 0x%02x), as witnesses have, where a plain Ed25519 key (type 0x01) is needed", raw.Type)
	}
	return newVKey(raw)
}

func newVKey(raw RawVKey) (*VKey, error) {
	verifier, err := raw.Ed25519()
	if err != nil {
		return nil, err
	}
	return &VKey{raw, raw.ID(), verifier}, nil
}

// Name returns the key's name.
func (k *VKey) Name() string { return k.raw.Name }

// KeyHash returns the key's ID.
func (k *VKey) KeyHash() uint32 { return k.id }

// Public returns the key without its name.
func (k *VKey) Public() Public { return k.verifier.public }

// Verify reports whether sig is a signature of msg.
func (k *VKey) Verify(msg, sig []byte) bool {
	return len(sig) == len(Signature{}) && k.verifier.Verify(msg, Signature(sig))
}

func (k *VKey) String() string { return k.raw.String() }

// NoteSigner returns a signer of notes that the [VKey] of that name verifies.
func NoteSigner(name string, signer Signer) (note.Signer, error) {
	vkey, err := NewVKey(name, signer.Public())
	if err != nil {
		return nil, err
	}
	return noteSigner{vkey, signer}, nil
}

type noteSigner struct {
	*VKey
	signer Signer
}

func (s noteSigner) Sign(msg []byte) ([]byte, error) {
	sig, err := s.signer.Sign(msg)
	if err != nil {
		return nil, err
	}
	return sig[:], nil
}
