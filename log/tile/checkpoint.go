package tile

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gatelog/gatelog/canonical/text"
)

// MaxCheckpoint limits a signed checkpoint, in bytes. It has room for 64
// ML-DSA-44 cosignatures.
const MaxCheckpoint = 256 << 10

// ErrEmptyRoot reports a tree of size 0 whose root is not [EmptyRoot].
var ErrEmptyRoot = errors.New("a tree of size 0 must have the empty root")

// A Checkpoint names one state of one log.
type Checkpoint struct {
	Origin string
	Size   uint64
	Root   Hash
}

// Body returns the text that a log signs for c.
func (c Checkpoint) Body() []byte {
	b := make([]byte, 0, len(c.Origin)+72)
	b = append(append(b, c.Origin...), '\n')
	b = append(strconv.AppendUint(b, c.Size, 10), '\n')
	return AppendHash(b, c.Root)
}

// Signed is a checkpoint with the note that carries it. That the note has
// signatures does not mean that anyone has verified them.
type Signed struct {
	Checkpoint
	Note     []byte // the whole signed note; often shared, so never modified
	Extended bool   // the note has extension lines, as other people's logs may
}

// Text returns the part of the note that its signatures cover.
func (s Signed) Text() []byte {
	end := bytes.LastIndex(s.Note, []byte("\n\n")) + 1
	return s.Note[:end:end]
}

// ParseCheckpoint checks the syntax of a signed checkpoint. It does not verify
// the signatures. The result does not refer to note's memory.
func ParseCheckpoint(note []byte) (Signed, error) {
	if len(note) > MaxCheckpoint {
		return Signed{}, fmt.Errorf("checkpoint is %w", &text.TooLargeError{Limit: MaxCheckpoint})
	}
	s, err := parseCheckpoint(&lines{rest: string(note)})
	if err != nil {
		return Signed{}, fmt.Errorf("checkpoint %w", err)
	}
	return s, nil
}

func parseCheckpoint(l *lines) (s Signed, err error) {
	s.Note = []byte(l.rest)
	if s.Origin, _ = l.next(); s.Origin == "" || !isNoteText(s.Origin) {
		return s, l.errorf("want an origin, in UTF-8 with no control characters")
	}
	line, _ := l.next()
	if s.Size, err = ParseSize(line); err != nil {
		return s, l.errorf("tree size: %w", err)
	}
	line, _ = l.next()
	if s.Root, err = ParseHash(line); err != nil {
		return s, l.errorf("root: %w", err)
	}
	if s.Size == 0 && s.Root != EmptyRoot {
		return s, l.errorf("%w", ErrEmptyRoot)
	}
	for {
		line, ok := l.next()
		if !ok || !isNoteText(line) {
			return s, l.errorf("want an empty line, then signatures")
		}
		if line == "" {
			break
		}
		s.Extended = true
	}
	for {
		if line, _ := l.next(); !isSignature(line) {
			return s, l.errorf("want a signature: an em dash, a key name, canonical base64 and a newline")
		}
		if l.rest == "" {
			return s, nil
		}
	}
}

func isNoteText(line string) bool {
	return utf8.ValidString(line) && !strings.ContainsFunc(line, func(r rune) bool { return r < ' ' })
}

func isSignature(line string) bool {
	const keyIDSize = 4
	rest, dashed := strings.CutPrefix(line, "— ")
	name, encoded, _ := strings.Cut(rest, " ")
	sig, ok := decodeBase64(encoded)
	return dashed && ok && len(sig) > keyIDSize && IsKeyName(name)
}

// IsKeyName reports whether a signed note can name a key so: not empty, and
// with no space, plus sign or control character.
func IsKeyName(name string) bool {
	return name != "" && isNoteText(name) &&
		!strings.ContainsFunc(name, func(r rune) bool { return r == '+' || unicode.IsSpace(r) })
}
