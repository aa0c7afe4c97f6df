package report

import (
	"slices"

	"github.com/gatelog/gatelog/receipt"
)

const maxBars = 72

// The widths of a bar, in milliseconds. Each divides the next, so that bars
// merge exactly. Past a day they double.
const (
	second = 1000
	minute = 60 * second
	hour   = 60 * minute
	day    = 24 * hour
)

var (
	widths  = []receipt.Time{second, 5 * second, 15 * second, minute, 5 * minute, 15 * minute, hour, 3 * hour, 6 * hour, day}
	effects = [...]receipt.Effect{receipt.Allow, receipt.Hold, receipt.Deny}
)

// A timeline counts decisions in at most maxBars periods, which widen as the
// log goes on. Times need not come in order.
type timeline struct {
	width, first, last receipt.Time
	counts             map[period]uint64
}

type period struct {
	start  receipt.Time
	effect receipt.Effect
}

func (t *timeline) add(at receipt.Time, effect receipt.Effect) {
	if t.counts == nil {
		*t = timeline{widths[0], at, at, map[period]uint64{}}
	}
	t.first, t.last = min(t.first, at), max(t.last, at)
	for t.bars() > maxBars {
		t.widen()
	}
	t.counts[period{t.floor(at), effect}]++
}

func (t *timeline) bars() int                          { return int(t.last/t.width-t.first/t.width) + 1 }
func (t *timeline) floor(at receipt.Time) receipt.Time { return at - at%t.width }

func (t *timeline) widen() {
	if t.width >= day {
		t.width *= 2
	} else {
		t.width = widths[slices.Index(widths, t.width)+1]
	}
	merged := map[period]uint64{}
	for p, n := range t.counts {
		merged[period{t.floor(p.start), p.effect}] += n
	}
	t.counts = merged
}

// A chart has a strip for each effect, each to its own scale: stacked, the few
// holds and denials would vanish under the allows.
type chart struct {
	From, To receipt.Time
	Width    string
	Bars     int
	Strips   []strip
}

type strip struct {
	Effect      receipt.Effect
	Total, Peak uint64
	Bars        []bar
}

type bar struct {
	X, Y, Height int // in bars, and in hundredths of the strip
	Start        receipt.Time
	Count        uint64
}

// chart returns nil if there was no decision.
func (t *timeline) chart() *chart {
	if t.counts == nil {
		return nil
	}
	c := &chart{From: t.floor(t.first), To: t.floor(t.last) + t.width, Width: inWords(t.width), Bars: t.bars()}
	for _, effect := range effects {
		s := strip{Effect: effect}
		for x := range c.Bars {
			start := c.From + receipt.Time(x)*t.width
			if n := t.counts[period{start, effect}]; n > 0 {
				s.Bars = append(s.Bars, bar{X: x, Start: start, Count: n})
				s.Total, s.Peak = s.Total+n, max(s.Peak, n)
			}
		}
		for i := range s.Bars {
			const visible = 3
			b := &s.Bars[i]
			b.Height = max(visible, int(100*b.Count/s.Peak))
			b.Y = 100 - b.Height
		}
		c.Strips = append(c.Strips, s)
	}
	return c
}

func inWords(width receipt.Time) string {
	switch {
	case width >= day:
		return plural(uint64(width/day), "day", "days")
	case width >= hour:
		return plural(uint64(width/hour), "hour", "hours")
	case width >= minute:
		return plural(uint64(width/minute), "minute", "minutes")
	}
	return plural(uint64(width/second), "second", "seconds")
}

func plural(n uint64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return number(n) + " " + many
}
