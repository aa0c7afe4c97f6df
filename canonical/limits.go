package canonical

import "fmt"

// The limits on one [Value].
const (
	// MaxDepth is how deeply arrays and objects may nest.
	MaxDepth = 64

	// MaxItems is how many array elements and object members there may be in all.
	MaxItems = 1_000_000

	// MaxDigits and MaxExponent limit m and ±e in a number m × 10^e, where m is
	// an integer that 10 does not divide. They apply to the value and not to its
	// spelling, so whatever is accepted once is accepted however it is printed.
	MaxDigits   = 1000
	MaxExponent = 1000

	// After each number, the CBOR so far may be MaxGrowth times as long as the
	// JSON so far, plus GrowthAllowance bytes. Only integers written with large
	// exponents come near that: 1e1000 takes 420 bytes. The allowance is
	// granted anew to each Value, so whoever reads many holds their sum to [CheckGrowth].
	MaxGrowth       = 2
	GrowthAllowance = 4096
)

var (
	errDepth    = fmt.Errorf("nesting is deeper than the limit of %d", MaxDepth)
	errItems    = fmt.Errorf("more elements and members than the limit of %d", MaxItems)
	errDigits   = fmt.Errorf("number has more significant digits than the limit of %d", MaxDigits)
	errExponent = fmt.Errorf("number has an exponent beyond the limit of ±%d", MaxExponent)
	errGrowth   = fmt.Errorf("numbers with large exponents expand past the limit of %d times their JSON plus %d bytes",
		MaxGrowth, GrowthAllowance)
)

// CheckGrowth refuses CBOR that is too long for the JSON that it came from.
func CheckGrowth(cborBytes, jsonBytes int64) error {
	if cborBytes > MaxGrowth*jsonBytes+GrowthAllowance {
		return errGrowth
	}
	return nil
}
