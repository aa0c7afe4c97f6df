package secrets

import "strings"

// An index finds many words in one pass over a text, ignoring ASCII case.
type index[T any] struct {
	// A byte's low five bits are the same in both cases. Those of a word's first
	// three bytes select its bucket, counting from 1.
	slots   [1 << 15]uint16
	buckets [][]entry[T]
}

type entry[T any] struct {
	word  string
	value T
}

// slot takes a missing byte for 0.
func slot(s string) (n uint) {
	for i := range 3 {
		if n <<= 5; i < len(s) {
			n |= uint(s[i] & 31)
		}
	}
	return n
}

func (x *index[T]) add(word string, value T) {
	word = strings.ToLower(word)
	// A short word goes in the slot of all that may follow it.
	first := slot(word)
	for n := first; n < first+1<<(5*max(0, 3-len(word))); n++ {
		if x.slots[n] == 0 {
			x.buckets = append(x.buckets, nil)
			x.slots[n] = uint16(len(x.buckets))
		}
		bucket := &x.buckets[x.slots[n]-1]
		*bucket = append(*bucket, entry[T]{word, value})
	}
}

// each calls visit for every word in text, from left to right, until it returns
// false. It reports whether it reached the end.
func (x *index[T]) each(text string, visit func(at int, value T) bool) bool {
	n := slot(text) >> 5
	for i := range len(text) {
		if n = n << 5 % uint(len(x.slots)); i+2 < len(text) {
			n |= uint(text[i+2] & 31)
		}
		if x.slots[n] == 0 {
			continue
		}
		for _, e := range x.buckets[x.slots[n]-1] {
			if hasPrefixFold(text[i:], e.word) && !visit(i, e.value) {
				return false
			}
		}
	}
	return true
}

func hasPrefixFold(text, lower string) bool {
	if len(text) < len(lower) {
		return false
	}
	for i := len(lower) - 1; i >= 0; i-- { // the slot has all but settled the start
		c := text[i]
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		if c != lower[i] {
			return false
		}
	}
	return true
}
