package receipt

import (
	"errors"
	"time"
)

// Time is a moment, in milliseconds since the Unix epoch.
type Time uint64

const (
	maxTime    Time = 253402300799999 // the end of the year 9999, and of RFC 3339
	timeLayout      = "2006-01-02T15:04:05.000Z07:00"
)

// TimeOf converts t, rounding down.
func TimeOf(t time.Time) Time { return Time(max(t.UnixMilli(), 0)) }

// Std converts t to the standard library's time, in UTC.
func (t Time) Std() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Add returns t+d.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub returns t-u.
func (t Time) Sub(u Time) time.Duration { return t.Std().Sub(u.Std()) }

// String gives t to the second, for people.
func (t Time) String() string { return t.Std().Format(time.RFC3339) }

// MarshalText gives t exactly, in RFC 3339.
func (t Time) MarshalText() ([]byte, error) { return t.Std().AppendFormat(nil, timeLayout), nil }

// UnmarshalText reads a time in RFC 3339.
func (t *Time) UnmarshalText(data []byte) error {
	parsed, err := time.Parse(time.RFC3339, string(data))
	if err != nil {
		return errors.New("a time is written like 2027-01-02T15:04:05.000Z")
	}
	*t = TimeOf(parsed)
	return nil
}

func (t Time) validate() error {
	if t == 0 || t > maxTime {
		return errors.New("a time is missing or past the year 9999")
	}
	return nil
}
