package canonical

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
)

const (
	// Every number of this many digits fits a uint64.
	maxUint64Digits = 19

	// No integer within the limits is longer, as a byte holds over two digits.
	// Printing a bignum takes more than linear time, so this is checked first.
	maxBignumBytes = (MaxDigits + MaxExponent) / 2
)

var one, ten = big.NewInt(1), big.NewInt(10)

// appendCBOR appends d as an integer if it is one, and otherwise as a decimal
// fraction: tag 4 on [exponent, mantissa].
func (d decimal) appendCBOR(dst []byte) []byte {
	if d.exponent < 0 {
		dst = AppendHead(dst, Tag, tagFraction)
		dst = AppendHead(dst, Array, 2)
		dst = AppendHead(dst, negative, uint64(-1-d.exponent))
		d.exponent = 0
	}
	if int64(len(d.digits))+d.exponent > maxUint64Digits {
		return d.appendLargeInteger(dst)
	}
	var n uint64
	for _, c := range d.digits {
		n = 10*n + uint64(c-'0')
	}
	for range d.exponent {
		n *= 10
	}
	if d.negative {
		return AppendHead(dst, negative, n-1)
	}
	return AppendHead(dst, Uint, n)
}

func (d decimal) appendLargeInteger(dst []byte) []byte {
	n, _ := new(big.Int).SetString(string(d.digits), 10) // they are all digits
	n.Mul(n, new(big.Int).Exp(ten, big.NewInt(d.exponent), nil))
	major, tag := Uint, uint64(tagBignum)
	if d.negative {
		major, tag = negative, tagNegativeBignum
		n.Sub(n, one)
	}
	if n.IsUint64() {
		return AppendHead(dst, major, n.Uint64())
	}
	return AppendBytes(AppendHead(dst, Tag, tag), n.Bytes())
}

// decimal undoes [decimal.appendCBOR]. The digits go in the empty buffer buf.
func (r *reader) decimal(buf []byte) (decimal, error) {
	exponent, err := r.exponent()
	if err != nil {
		return decimal{}, err
	}
	d, err := r.integer(buf)
	if err != nil {
		return decimal{}, err
	}
	if exponent < 0 && (len(d.digits) == 0 || d.exponent > 0) {
		return decimal{}, r.fail(ErrNotCanonical, "mantissa divisible by 10")
	}
	d.exponent += exponent
	if err := d.check(); err != nil {
		return decimal{}, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return d, nil
}

// exponent reads a decimal fraction as far as its mantissa. Before anything
// else it reads nothing and returns 0.
func (r *reader) exponent() (int64, error) {
	start := r.offset
	if major, n, err := r.head(); err != nil || major != Tag || n != tagFraction {
		r.offset = start
		return 0, err
	}
	major, n, err := r.head()
	if err != nil {
		return 0, err
	}
	if major != Array || n != 2 {
		return 0, r.fail(ErrMalformed, "decimal fraction is not a pair")
	}
	switch major, n, err = r.head(); {
	case err != nil:
		return 0, err
	case major == Uint:
		return 0, r.fail(ErrNotCanonical, "integer written as a decimal fraction")
	case major != negative:
		return 0, r.fail(ErrMalformed, "exponent is not an integer")
	}
	return -1 - int64(min(n, MaxExponent)), nil // saturates just past the limit
}

func (r *reader) integer(buf []byte) (decimal, error) {
	major, n, err := r.head()
	magnitude := new(big.Int)
	switch {
	case err != nil:
		return decimal{}, err
	case major == Uint:
		return decimal{digits: strconv.AppendUint(buf, n, 10)}.trimmed(), nil
	case major == negative && n < math.MaxUint64:
		return decimal{negative: true, digits: strconv.AppendUint(buf, n+1, 10)}.trimmed(), nil
	case major == negative:
		magnitude.SetUint64(n)
	case major == Tag && (n == tagBignum || n == tagNegativeBignum):
		content, err := r.bignum()
		if err != nil {
			return decimal{}, err
		}
		magnitude.SetBytes(content)
	default:
		return decimal{}, r.fail(ErrMalformed, "item that JSON has no type for")
	}
	minus := major == negative || n == tagNegativeBignum
	if minus {
		magnitude.Add(magnitude, one)
	}
	return decimal{negative: minus, digits: magnitude.Append(buf, 10)}.trimmed(), nil
}

// bignum reads the content of tag 2 or 3.
func (r *reader) bignum() ([]byte, error) {
	switch major, n, err := r.head(); {
	case err != nil:
		return nil, err
	case major != Bytes:
		return nil, r.fail(ErrMalformed, "bignum is not a byte string")
	case n > maxBignumBytes:
		return nil, fmt.Errorf("%w: %w", ErrMalformed, errDigits)
	default:
		content, err := r.take(n)
		if err == nil && (n <= 8 || content[0] == 0) {
			return nil, r.fail(ErrNotCanonical, "bignum longer than needed")
		}
		return content, err
	}
}
