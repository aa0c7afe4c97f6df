package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
)

// FuzzLines holds that lines come whole, however they fall across the reader's buffer.
func FuzzLines(f *testing.F) {
	f.Add([]byte("{}\r\n\n0123456789abcde\n0123456789abcdef0123456789abcdef"), uint8(0))
	f.Fuzz(func(t *testing.T, input []byte, buffer uint8) {
		r := bufio.NewReaderSize(bytes.NewReader(input), int(buffer))
		var lines [][]byte // compared at the end, since later reads must not change them
		line, err := readLine(r)
		for ; err == nil; line, err = readLine(r) {
			lines = append(lines, line)
		}
		if !errors.Is(err, io.EOF) || !slices.EqualFunc(lines, slices.Collect(bytes.Lines(input)), bytes.Equal) {
			t.Errorf("got %q, %v", lines, err)
		}
	})
}
