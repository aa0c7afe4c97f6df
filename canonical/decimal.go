package canonical

import (
	"bytes"
	"strconv"
)

// A decimal is the number ±digits × 10^exponent. In normal form its digits
// neither start nor end with 0, and zero is the zero decimal.
type decimal struct {
	negative bool
	digits   []byte // ASCII
	exponent int64
}

// parseDecimal returns the normal form of a valid JSON number. Its digits are
// appended to the empty buffer buf.
func parseDecimal(buf, literal []byte) decimal {
	d := decimal{negative: literal[0] == '-', digits: buf}
	fraction := false
	for i, c := range literal {
		if c == 'e' || c == 'E' {
			d.exponent += parseExponent(literal[i+1:])
			break
		}
		if c < '0' { // the sign or the point
			fraction = c == '.'
			continue
		}
		if c != '0' || len(d.digits) > 0 {
			d.digits = append(d.digits, c)
		}
		if fraction {
			d.exponent--
		}
	}
	return d.trimmed()
}

// parseExponent saturates at a size that no run of zeros can bring back in range.
func parseExponent(literal []byte) (n int64) {
	for _, c := range literal {
		if c >= '0' { // not the sign
			n = min(10*n+int64(c-'0'), 1<<56)
		}
	}
	if literal[0] == '-' {
		return -n
	}
	return n
}

// trimmed moves trailing zeros into the exponent.
func (d decimal) trimmed() decimal {
	digits := bytes.TrimRight(d.digits, "0")
	if len(digits) == 0 {
		return decimal{digits: digits}
	}
	return decimal{d.negative, digits, d.exponent + int64(len(d.digits)-len(digits))}
}

func (d decimal) check() error {
	switch {
	case len(d.digits) > MaxDigits:
		return errDigits
	case d.exponent < -MaxExponent || d.exponent > MaxExponent:
		return errExponent
	}
	return nil
}

func (d decimal) appendJSON(dst []byte) []byte {
	if d.negative {
		dst = append(dst, '-')
	}
	// The point goes after this many of the digits.
	switch point := int64(len(d.digits)) + d.exponent; {
	case len(d.digits) == 0:
		return append(dst, '0')
	case d.exponent >= 0:
		return appendZeros(append(dst, d.digits...), d.exponent)
	case point > 0:
		return appendPointed(dst, d.digits, point)
	case point > -6:
		return append(appendZeros(append(dst, "0."...), -point), d.digits...)
	default:
		return strconv.AppendInt(append(appendPointed(dst, d.digits, 1), 'e'), point-1, 10)
	}
}

func appendZeros(dst []byte, n int64) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

func appendPointed(dst, digits []byte, point int64) []byte {
	dst = append(dst, digits[:point]...)
	if rest := digits[point:]; len(rest) > 0 {
		return append(append(dst, '.'), rest...)
	}
	return dst
}
