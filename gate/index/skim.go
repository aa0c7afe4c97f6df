package index

import "github.com/gatelog/gatelog/receipt"

// A skimmer decodes the receipts that make up nearly all of a log, outcomes and
// decisions that need no approval, several times faster than [receipt.Parse].
// It does not validate them, so it serves only to build the index: whatever a
// search finds is parsed in full. Any field that it does not know makes it give up.
type skimmer struct {
	rest string
	bad  bool

	receipt  receipt.Receipt
	actor    receipt.Actor
	decision receipt.Decision
	outcome  receipt.Outcome
}

// skim returns a receipt that is valid until the next call, or nil if it gives up.
func (s *skimmer) skim(entry []byte) *receipt.Receipt {
	*s = skimmer{rest: string(entry), decision: receipt.Decision{Rules: s.decision.Rules[:0]}}
	// A COSE_Sign1 is a tag, an array, two headers and the payload.
	_, _, _, _ = s.number(), s.number(), s.text(), s.number()
	s.rest = s.text()
	r := &s.receipt
	s.fields(func(key uint64) {
		switch key {
		case 1:
			r.Origin = s.text()
		case 2:
			r.Time = receipt.Time(s.number())
		case 3:
			r.Actor = &s.actor
			s.fields(s.actorField)
		case 6:
			r.Decision = &s.decision
			s.fields(s.decisionField)
		case 8:
			r.Outcome = &s.outcome
			s.fields(s.outcomeField)
		default:
			s.bad = true
		}
	})
	if s.bad || s.rest != "" || r.Actor == nil || (r.Decision == nil) == (r.Outcome == nil) {
		return nil
	}
	return r
}

func (s *skimmer) actorField(key uint64) {
	switch a := &s.actor; key {
	case 1:
		a.Owner = s.text()
	case 2:
		a.Agent = s.text()
	case 3:
		a.Run = s.number()
	case 4:
		a.Planner = s.text()
	case 5:
		a.Model = s.text()
	default:
		s.bad = true
	}
}

func (s *skimmer) decisionField(key uint64) {
	switch d := &s.decision; key {
	case 1:
		d.Tool = s.text()
	case 2:
		copy(d.Action[:], s.text())
	case 3:
		d.Effect = receipt.Effect(s.text())
	case 4:
		d.Reason = receipt.Reason(s.text())
	case 5:
		copy(d.Policy[:], s.text())
	case 6:
		for n := s.number(); n > 0 && !s.bad; n-- {
			d.Rules = append(d.Rules, s.text())
		}
	case 12:
		d.Mode = receipt.Mode(s.text())
	case 13:
		d.Resource = s.text()
	case 14:
		d.Grant = s.number()
	case 15:
		d.Tainted = s.flag()
	case 16:
		d.Taints = s.flag()
	case 17:
		d.Risk = receipt.Risk(s.number())
	case 18:
		d.Claimed = receipt.Risk(s.number())
	default:
		s.bad = true
	}
}

func (s *skimmer) outcomeField(key uint64) {
	switch o := &s.outcome; key {
	case 1:
		o.Allow = s.number()
	case 2:
		o.Status = receipt.Status(s.text())
	case 3:
		o.Reporter = receipt.Reporter(s.text())
	default:
		s.bad = true
	}
}

// fields reads a map, and has value read what follows each key.
func (s *skimmer) fields(value func(key uint64)) {
	for n := s.number(); n > 0 && !s.bad; n-- {
		value(s.number())
	}
}

// number reads the head of a CBOR item, and returns its value or length.
func (s *skimmer) number() (n uint64) {
	head := s.take(1)
	if s.bad {
		return 0
	}
	info := head[0] & 31
	if info < 24 {
		return uint64(info)
	}
	for _, b := range []byte(s.take(1 << (info - 24))) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (s *skimmer) text() string { return s.take(s.number()) }

func (s *skimmer) flag() bool { return s.take(1) == "\xf5" }

func (s *skimmer) take(n uint64) (taken string) {
	if s.bad = s.bad || n > uint64(len(s.rest)); !s.bad {
		taken, s.rest = s.rest[:n], s.rest[n:]
	}
	return taken
}
