// Package keys signs and verifies with Ed25519, and writes public keys as
// OpenSSH and signed notes do. Start with [Generate] or [NewVerifier].
//
// RFC 8032 leaves verifiers some choices. This package makes them once, for
// single and batch verification alike. A signature (R, S) under A is valid if
//
//   - A and R are canonical encodings of points, and S is below the group order;
//   - A does not have small order; and
//   - [8][S]B = [8]R + [8][k]A, the cofactored equation.
//
// An R of small order is accepted, as RFC 8032 has it: only the key's holder
// can make the equation hold for one, and gives the key away by doing so.
package keys

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

// Public is an Ed25519 public key. As text it is "ssh-ed25519 AAAA...".
type Public [32]byte

// Signature is an Ed25519 signature.
type Signature [64]byte

// A Signer holds a private key, or can reach one. It is safe for concurrent use.
type Signer interface {
	Public() Public
	Sign(msg []byte) (Signature, error)
}

const (
	sshType = "ssh-ed25519"
	// sshPrefix is what precedes the key in the wire encoding of RFC 8709.
	sshPrefix = "\x00\x00\x00\x0b" + sshType + "\x00\x00\x00\x20"
)

func (p Public) wire() []byte { return append([]byte(sshPrefix), p[:]...) }

func (p Public) String() string { return sshType + " " + base64.StdEncoding.EncodeToString(p.wire()) }

// MarshalText returns the key as a line of authorized_keys.
func (p Public) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText is [ParsePublic].
func (p *Public) UnmarshalText(line []byte) (err error) {
	*p, err = ParsePublic(string(line))
	return err
}

// ErrPrivateKey reports a private key given in place of a public one.
var ErrPrivateKey = errors.New("this is a private key, where a public key is needed")

// ParsePublic parses "ssh-ed25519 AAAA... [comment]" and refuses a weak key.
// Its errors never repeat the input, which may be a secret.
func ParsePublic(line string) (Public, error) {
	if strings.Contains(line, "PRIVATE KEY-----") {
		return Public{}, ErrPrivateKey
	}
	if strings.ContainsAny(strings.TrimSpace(line), "\r\n") {
		return Public{}, errors.New("a public key is one line, and this is several")
	}
	fields := strings.Fields(line)
	if len(fields) < 2 || fields[0] != sshType {
		for prefix, kind := range otherSSHTypes {
			if strings.HasPrefix(strings.TrimSpace(line), prefix) {
				return Public{}, fmt.Errorf(`this is %s, not an Ed25519 key: make one with "ssh-keygen -t ed25519"`, kind)
			}
		}
		return Public{}, errors.New(`not a public key of the form "ssh-ed25519 AAAA..."`)
	}
	wire, ok := decodeBase64(fields[1])
	key, found := strings.CutPrefix(string(wire), sshPrefix)
	if !ok || !found || len(key) != len(Public{}) {
		return Public{}, errors.New("the ssh-ed25519 key is damaged or cut short")
	}
	public := Public([]byte(key))
	if _, err := NewVerifier(public); err != nil {
		return Public{}, err
	}
	return public, nil
}

var otherSSHTypes = map[string]string{
	"ssh-rsa":          "an RSA key",
	"ssh-dss":          "a DSA key",
	"ecdsa-":           "an ECDSA key",
	"sk-":              "a FIDO security key",
	"ssh-ed25519-cert": "a certificate",
}

// A Fingerprint names a key: the SHA-256 of its SSH wire encoding.
type Fingerprint [32]byte

// Fingerprint returns the key's fingerprint.
func (p Public) Fingerprint() Fingerprint { return sha256.Sum256(p.wire()) }

// String returns the fingerprint as "ssh-keygen -l" prints it.
func (f Fingerprint) String() string { return "SHA256:" + base64.RawStdEncoding.EncodeToString(f[:]) }

// MarshalText is [Fingerprint.String].
func (f Fingerprint) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText parses what [Fingerprint.String] returns.
func (f *Fingerprint) UnmarshalText(text []byte) error {
	encoded, found := strings.CutPrefix(string(text), "SHA256:")
	sum, ok := decodeBase64(encoded + "=")
	if !found || !ok || len(sum) != len(f) {
		return errors.New(`not a fingerprint of the form "SHA256:..."`)
	}
	*f = Fingerprint(sum)
	return nil
}

// decodeBase64 accepts one spelling per value. Even in strict mode the standard
// decoder skips line breaks, which the length gives away.
func decodeBase64(s string) ([]byte, bool) {
	data, err := base64.StdEncoding.Strict().DecodeString(s)
	return data, err == nil && base64.StdEncoding.EncodedLen(len(data)) == len(s)
}
