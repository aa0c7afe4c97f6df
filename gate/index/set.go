package index

// A set has some of the places in a block.
type set [BlockSize / 8]byte

func (s *set) add(place byte)      { s[place/8] |= 1 << (place % 8) }
func (s *set) has(place byte) bool { return s[place/8]&(1<<(place%8)) != 0 }

func (s *set) unite(other set) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s *set) intersect(other set) {
	for i := range s {
		s[i] &= other[i]
	}
}

// places lists the members in order.
func (s *set) places() (places []byte) {
	for place := range BlockSize {
		if s.has(byte(place)) {
			places = append(places, byte(place))
		}
	}
	return places
}

// encode gives the list of places if that is shorter than the bitmap, so the length tells which it is.
func (s *set) encode() []byte {
	if places := s.places(); len(places) < len(s) {
		return places
	}
	return s[:]
}

func decodeSet(data []byte) (s set) {
	if len(data) == len(s) {
		return set(data)
	}
	for _, place := range data {
		s.add(place)
	}
	return s
}
