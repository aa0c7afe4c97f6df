// Package canonical gives every value exactly one encoding, so that equal
// hashes mean equal values and the reverse.
//
// [Marshal] and [Unmarshal] are RFC 8949's core deterministic encoding for Go
// structs. [FromJSON] maps a JSON value into the same encoding without loss.
//
// No error from this package repeats its input, which may hold secrets.
package canonical

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

var (
	// ErrNotCanonical is well-formed CBOR in an encoding other than the
	// deterministic one: unsorted or duplicate keys, long heads, indefinite lengths.
	ErrNotCanonical = errors.New("not canonical CBOR")

	// ErrMalformed is any other input that is not what was expected.
	ErrMalformed = errors.New("malformed CBOR")
)

var (
	encMode = must(cbor.EncOptions{
		Sort:            cbor.SortCoreDeterministic,
		ShortestFloat:   cbor.ShortestFloat16,
		IndefLength:     cbor.IndefLengthForbidden,
		NilContainers:   cbor.NilContainerAsEmpty,
		BinaryMarshaler: cbor.BinaryMarshalerNone,
		TextMarshaler:   cbor.TextMarshalerNone,
	}.UserBufferEncMode())

	// Indefinite lengths and duplicate keys get past the decoder on purpose:
	// checkEncoding refuses them with the right class of error.
	decMode = must(cbor.DecOptions{
		MaxNestedLevels:   2 * MaxDepth, // a Value and the structs around it
		MaxArrayElements:  MaxItems,
		MaxMapPairs:       MaxItems,
		ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
		FieldNameMatching: cbor.FieldNameMatchingCaseSensitive,
		BinaryUnmarshaler: cbor.BinaryUnmarshalerNone,
		TextUnmarshaler:   cbor.TextUnmarshalerNone,
	}.DecMode())

	buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

// maxPooled keeps one large input from pinning its memory in a pool.
const maxPooled = 64 << 10

func must[T any](mode T, err error) T {
	if err != nil {
		panic(err)
	}
	return mode
}

// Marshal returns the one encoding of v. A nil slice or map encodes as an empty
// one, and MarshalText and MarshalBinary methods are ignored. [Unmarshal] will
// refuse the result if v holds a float or a string that is not UTF-8.
func Marshal(v any) ([]byte, error) { return encMode.Marshal(v) }

// Unmarshal decodes data into the value that v points to, and succeeds only if
// [Marshal] of that value gives data again. Otherwise the value is left zero
// and the error matches [ErrNotCanonical] or [ErrMalformed].
func Unmarshal(data []byte, v any) error {
	ptr := reflect.ValueOf(v)
	if ptr.Kind() != reflect.Pointer || ptr.IsNil() {
		return fmt.Errorf("%w: cannot decode into %T, which points to nothing", ErrMalformed, v)
	}
	ptr.Elem().SetZero()
	err := decode(data, v)
	if err != nil {
		ptr.Elem().SetZero()
	}
	return err
}

func decode(data []byte, v any) error {
	decodeErr := decMode.Unmarshal(data, v)
	if decodeErr != nil {
		if err := decMode.Wellformed(data); err != nil {
			return malformed(err)
		}
	}
	// Re-encoding alone would miss what lies inside a raw field.
	if err := checkEncoding(&reader{data: data}); err != nil {
		return err
	}
	if decodeErr != nil {
		return malformed(decodeErr)
	}

	buf := buffers.Get().(*bytes.Buffer)
	if len(data) <= maxPooled {
		defer buffers.Put(buf)
	}
	buf.Reset()
	if err := encMode.MarshalToBuffer(v, buf); err != nil {
		return malformed(err)
	}
	if !bytes.Equal(buf.Bytes(), data) {
		return fmt.Errorf("%w: a field is missing, has the wrong size or type, or should have been left out", ErrMalformed)
	}
	return nil
}

func malformed(err error) error {
	if errors.Is(err, ErrMalformed) || errors.Is(err, ErrNotCanonical) {
		return err
	}
	// The library's own message for a mismatch can quote the value.
	if e, ok := errors.AsType[*cbor.UnmarshalTypeError](err); ok {
		if e.StructFieldName != "" {
			return fmt.Errorf("%w: %s does not fit field %s", ErrMalformed, e.CBORType, e.StructFieldName)
		}
		return fmt.Errorf("%w: %s does not fit %s", ErrMalformed, e.CBORType, e.GoType)
	}
	return fmt.Errorf("%w: %w", ErrMalformed, err)
}

// checkEncoding reads one item and checks that its encoding is deterministic.
// The item must be known to be well-formed, which bounds the recursion.
func checkEncoding(r *reader) error {
	major, n, err := r.head()
	if err != nil {
		return err
	}
	switch major {
	case Bytes, Text:
		_, err = r.take(n)
	case Tag:
		err = checkEncoding(r)
	case Array:
		for ; n > 0 && err == nil; n-- {
			err = checkEncoding(r)
		}
	case Map:
		var previous []byte
		for range n {
			start := r.offset
			if err := checkEncoding(r); err != nil {
				return err
			}
			if previous, err = r.keyAfter(previous, start); err != nil {
				return err
			}
			if err := checkEncoding(r); err != nil {
				return err
			}
		}
	}
	return err
}
