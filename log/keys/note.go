package keys

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

// maxSignatures bounds the work that one note can ask for.
const maxSignatures = 100

// A NoteSignature is one signature line of a signed note.
type NoteSignature struct {
	Name string
	ID   uint32
	Sig  []byte
}

// Line returns the signature as it stands in a note, with its newline.
func (s NoteSignature) Line() []byte {
	line := append([]byte("— "), s.Name+" "...)
	line = base64.StdEncoding.AppendEncode(line, append(binary.BigEndian.AppendUint32(nil, s.ID), s.Sig...))
	return append(line, '\n')
}

// By reports whether the signature claims to be by key.
func (s NoteSignature) By(key note.Verifier) bool {
	return s.ID == key.KeyHash() && s.Name == key.Name()
}

// SplitNote returns the text of a signed note and its signatures, unverified.
func SplitNote(signed []byte) (text []byte, sigs []NoteSignature, err error) {
	end := bytes.LastIndex(signed, []byte("\n\n"))
	if end < 0 || end+2 == len(signed) {
		return nil, nil, errors.New("the note has no signatures")
	}
	for line := range strings.Lines(string(signed[end+2:])) {
		if len(sigs) == maxSignatures {
			return nil, nil, fmt.Errorf("the note has more than the limit of %d signatures", maxSignatures)
		}
		line, dash := strings.CutPrefix(line, "— ")
		line, newline := strings.CutSuffix(line, "\n")
		name, encoded, _ := strings.Cut(line, " ")
		data, ok := decodeBase64(encoded)
		if !dash || !newline || !ok || len(data) < 5 || name == "" {
			return nil, nil, fmt.Errorf("signature line %d is malformed", len(sigs)+1)
		}
		sigs = append(sigs, NoteSignature{name, binary.BigEndian.Uint32(data), data[4:]})
	}
	return signed[: end+1 : end+1], sigs, nil
}

// VerifyNote returns those of sigs that key made over text: none if it did not
// sign. Unlike [note.Open] it checks every line that claims to be by key, not
// only the first, and fails if any is bad.
func VerifyNote(text []byte, sigs []NoteSignature, key note.Verifier) ([]NoteSignature, error) {
	var good []NoteSignature
	for _, s := range sigs {
		if !s.By(key) || slices.ContainsFunc(good, func(g NoteSignature) bool { return bytes.Equal(g.Sig, s.Sig) }) {
			continue
		}
		if !key.Verify(text, s.Sig) {
			return nil, fmt.Errorf("the signature by %s+%08x does not verify", s.Name, s.ID)
		}
		good = append(good, s)
	}
	return good, nil
}
