// Package text is where text crosses between gatelog and people: it reads the
// files that they save, and escapes what it shows them.
package text

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Normalize undoes what editors and mail do to a text file. It decodes a file
// that starts with a byte-order mark, turns CRLF into LF, and ends the text
// with exactly one newline. Normalizing again changes nothing, so the result
// can be hashed.
func Normalize(data []byte) []byte {
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		data = decoded
	}
	// A file that was converted twice has two marks, or CR CR LF.
	data = bytes.TrimLeft(data, "\ufeff")
	out := make([]byte, 0, len(data)+1)
	for line := range bytes.Lines(data) {
		out = append(append(out, bytes.TrimRight(line, "\r\n")...), '\n')
	}
	return append(bytes.TrimRight(out, "\n"), '\n')
}

// A TooLargeError reports input past its limit.
type TooLargeError struct{ Limit int64 }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("larger than the limit of %d bytes", e.Limit)
}

// ReadAll reads r to its end. It stops with a [*TooLargeError] as soon as r has
// given more than limit bytes.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, min(limit, math.MaxInt64-1)+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, &TooLargeError{limit}
	}
	return data, nil
}

// ReadFile returns the normalized text of a file of at most limit bytes.
// Its errors name the file.
func ReadFile(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := ReadAll(f, limit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return Normalize(data), nil
}
