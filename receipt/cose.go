package receipt

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/gatelog/gatelog/canonical"
	"github.com/gatelog/gatelog/log/keys"
)

// ContentType names the format of a receipt's payload, and its version.
const ContentType = "application/vnd.gatelog.receipt.v1+cbor"

// MaxSize bounds a signed receipt, in bytes.
const MaxSize = 16 << 10

// A receipt is a COSE_Sign1 (RFC 9052) in which only the key id, the payload
// and the signature vary:
//
//	18([<<{1: -8, 3: ContentType, 4: key id}>>, {}, payload, signature])
const (
	sign1Head = "\xd2\x84"
	emptyMap  = 0xa0
	keyIDSize = 4
)

// protected returns the protected header, wrapped in its byte string.
func protected(keyID uint32) []byte {
	header := canonical.AppendText([]byte{0xa3, 0x01, 0x27, 0x03}, ContentType)
	header = canonical.AppendBytes(append(header, 0x04), binary.BigEndian.AppendUint32(nil, keyID))
	return canonical.AppendBytes(nil, header)
}

// headerPrefix is all of the protected header before the key id.
var headerPrefix = bytes.TrimSuffix(protected(0), make([]byte, keyIDSize))

// sigStructure returns the bytes that are signed, given the header and the
// payload in their byte strings.
func sigStructure(header, payload []byte) []byte {
	const context, noExternalData = "\x84\x6aSignature1", "\x40"
	return slices.Concat([]byte(context), header, []byte(noExternalData), payload)
}

// A Signer signs the receipts of one log.
type Signer struct {
	key    keys.Signer
	header []byte
}

// NewSigner returns a signer whose key id is that of key's verifier key for origin.
func NewSigner(origin string, key keys.Signer) (*Signer, error) {
	vkey, err := keys.NewVKey(origin, key.Public())
	if err != nil {
		return nil, err
	}
	return &Signer{key, protected(vkey.KeyHash())}, nil
}

// Sign returns r as it enters the log.
func (s *Signer) Sign(r *Receipt) ([]byte, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	encoded, err := canonical.Marshal(r)
	if err != nil {
		return nil, err
	}
	data, err := s.SignPayload(encoded)
	if len(data) > MaxSize {
		return nil, errTooLarge
	}
	return data, err
}

// SignPayload signs any bytes as if they were a receipt's payload. It is for
// making evidence that a verifier must refuse: a gate calls [Signer.Sign].
func (s *Signer) SignPayload(payload []byte) ([]byte, error) {
	data := make([]byte, 0, len(s.header)+len(payload)+80)
	data = append(append(append(data, sign1Head...), s.header...), emptyMap)
	payloadAt := len(data)
	data = canonical.AppendBytes(data, payload)
	signature, err := s.key.Sign(sigStructure(s.header, data[payloadAt:]))
	if err != nil {
		return nil, err
	}
	return canonical.AppendBytes(data, signature[:]), nil
}

var errTooLarge = fmt.Errorf("a receipt is at most %d bytes", MaxSize)

// Unverified is a well-formed receipt whose signature nobody has checked.
type Unverified struct {
	Receipt
	KeyID uint32
	// Signature should be the gate's, over Message.
	Signature keys.Signature
	Message   []byte
}

// Parse reads a receipt without checking its signature. If data is CBOR in
// any but the canonical encoding, the error matches [canonical.ErrNotCanonical].
func Parse(data []byte) (*Unverified, error) {
	if len(data) > MaxSize {
		return nil, errTooLarge
	}
	u := new(Unverified)
	payload, ok := u.split(data)
	if !ok {
		if err := canonical.Unmarshal(data, new(any)); err != nil {
			return nil, err
		}
		return nil, errors.New("not a COSE_Sign1 of type " + ContentType)
	}
	if err := canonical.Unmarshal(payload, &u.Receipt); err != nil {
		return nil, err
	}
	if err := u.Validate(); err != nil {
		return nil, err
	}
	return u, nil
}

// split takes the envelope apart. It has one encoding, so this is a matter of offsets.
func (u *Unverified) split(data []byte) (payload []byte, ok bool) {
	const signatureHead = "\x58\x40"
	headerEnd := len(sign1Head) + len(headerPrefix) + keyIDSize
	payloadEnd := len(data) - len(signatureHead) - len(u.Signature)
	if payloadEnd <= headerEnd || !bytes.HasPrefix(data, []byte(sign1Head)) || data[headerEnd] != emptyMap {
		return nil, false
	}
	header, wrapped := data[len(sign1Head):headerEnd], data[headerEnd+1:payloadEnd]
	if !bytes.HasPrefix(header, headerPrefix) || !bytes.HasPrefix(data[payloadEnd:], []byte(signatureHead)) {
		return nil, false
	}
	var buf [9]byte
	for size := 1; size <= min(3, len(wrapped)); size++ {
		if bytes.Equal(wrapped[:size], canonical.AppendHead(buf[:0], canonical.Bytes, uint64(len(wrapped)-size))) {
			u.KeyID = binary.BigEndian.Uint32(header[len(headerPrefix):])
			u.Signature = keys.Signature(data[payloadEnd+len(signatureHead):])
			u.Message = sigStructure(header, wrapped)
			return wrapped[size:], true
		}
	}
	return nil, false
}
