package canonical

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// DecodeJSON reads a JSON document into the struct that v points to. It
// refuses unknown members, duplicate names and invalid Unicode. Its errors give
// the line and the member, but never a value.
func DecodeJSON(data []byte, v any) error {
	err := json.Unmarshal(data, v, json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}
	var offset int64
	var member jsontext.Pointer
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, member, err = syntax.ByteOffset, syntax.JSONPointer, syntax.Err
	} else if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		offset, member, err = semantic.ByteOffset, semantic.JSONPointer, semantic.Err
	}
	switch {
	case err == nil:
		err = errors.New("a value of the wrong type")
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the JSON ends too soon")
	}
	line := 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n"))
	if member == "" {
		return fmt.Errorf("line %d: %w", line, err)
	}
	return fmt.Errorf("line %d, at %.200q: %w", line, string(member), err)
}
