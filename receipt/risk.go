package receipt

import (
	"errors"
	"slices"
)

// A Risk is how much harm a call could do. Zero means that nobody said.
type Risk uint8

var risks = []string{1: "low", 2: "medium", 3: "high", 4: "critical"}

var errRisk = errors.New("a risk is low, medium, high or critical")

// ParseRisk reads "low", "medium", "high" or "critical".
func ParseRisk(s string) (Risk, error) {
	if i := slices.Index(risks, s); i > 0 {
		return Risk(i), nil
	}
	return 0, errRisk
}

func (r Risk) String() string {
	if r == 0 || r.validate() != nil {
		return "unrated"
	}
	return risks[r]
}

// MarshalText is [Risk.String].
func (r Risk) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText is [ParseRisk].
func (r *Risk) UnmarshalText(data []byte) (err error) {
	*r, err = ParseRisk(string(data))
	return err
}

func (r Risk) validate() error {
	if int(r) >= len(risks) {
		return errRisk
	}
	return nil
}
