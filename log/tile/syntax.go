package tile

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ParseSize parses a tree size or an index: decimal, with no sign and no leading zero.
func ParseSize(s string) (uint64, error) {
	n, err := strconv.ParseUint(s, 10, 64)
	if err != nil || len(s) > 1 && s[0] == '0' {
		return 0, errors.New("want a decimal number below 2^64 with no leading zero")
	}
	return n, nil
}

// ParseHash parses a hash as checkpoints and proofs spell it, in base64.
func ParseHash(s string) (Hash, error) {
	b, ok := decodeBase64(s)
	if !ok || len(b) != HashSize {
		return Hash{}, errors.New("want a 32-byte hash in canonical base64")
	}
	return Hash(b), nil
}

// AppendHash appends h to dst in base64, as a line.
func AppendHash(dst []byte, h Hash) []byte {
	return append(base64.StdEncoding.AppendEncode(dst, h[:]), '\n')
}

var strictBase64 = base64.StdEncoding.Strict()

func decodeBase64(s string) ([]byte, bool) {
	b, err := strictBase64.DecodeString(s)
	// Even the strict decoder skips CR and LF, which shows in the length.
	return b, err == nil && strictBase64.EncodedLen(len(b)) == len(s)
}

// lines walks a text and counts its lines, so that errors can name one.
type lines struct {
	rest string
	n    int
}

// next returns the next line without its newline, or false if no whole line is left.
func (l *lines) next() (line string, ok bool) {
	l.n++
	if line, l.rest, ok = strings.Cut(l.rest, "\n"); !ok {
		return "", false
	}
	return line, true
}

func (l *lines) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", l.n, fmt.Errorf(format, args...))
}
