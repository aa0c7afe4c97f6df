package canonical

import (
	"bytes"
	"fmt"
)

// A reader steps through CBOR and refuses whatever is not in its shortest form.
type reader struct {
	data   []byte
	offset int
}

func (r *reader) fail(class error, cause string) error {
	return fmt.Errorf("%w: %s near byte %d", class, cause, r.offset)
}

// take returns the next n bytes.
func (r *reader) take(n uint64) ([]byte, error) {
	if n > uint64(len(r.data)-r.offset) {
		return nil, r.fail(ErrMalformed, "input ends early")
	}
	start := r.offset
	r.offset += int(n)
	return r.data[start:r.offset], nil
}

// head undoes [AppendHead]. It refuses floats: no format here has any.
func (r *reader) head() (major byte, n uint64, err error) {
	first, err := r.take(1)
	if err != nil {
		return 0, 0, err
	}
	major, info := first[0]>>5, first[0]&31
	switch {
	case info < 24:
		return major, uint64(info), nil
	case info == 31 && Bytes <= major && major <= Map:
		return 0, 0, r.fail(ErrNotCanonical, "indefinite length")
	case info > 27 || major == simple:
		return 0, 0, r.fail(ErrMalformed, "float or reserved value")
	}
	argument, err := r.take(1 << (info - 24))
	if err != nil {
		return 0, 0, err
	}
	for _, b := range argument {
		n = n<<8 | uint64(b)
	}
	var shortest [maxHead]byte
	if AppendHead(shortest[:0], major, n)[0] != first[0] {
		return 0, 0, r.fail(ErrNotCanonical, "head longer than needed")
	}
	return major, n, nil
}

// keyAfter returns the map key that was just read from start, if it sorts
// after the previous one.
func (r *reader) keyAfter(previous []byte, start int) ([]byte, error) {
	key := r.data[start:r.offset]
	if bytes.Compare(previous, key) >= 0 {
		return nil, r.fail(ErrNotCanonical, "unsorted or duplicate map key")
	}
	return key, nil
}
