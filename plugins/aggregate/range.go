package aggregate

import (
	"math"

	"tridentctl/plugins/decimal"
)

// The methods in this file implement plugins.Bounded.

func (a *intSum) RangeUsed() float64 {
	if len(a.wraps) > 0 {
		return math.Inf(1)
	}
	var bits int64 // less than twice the greatest size, and cheaper to find
	for _, sum := range a.sums {
		bits |= sum ^ sum>>63
	}
	return (float64(bits) + 1) / math.MaxInt64
}

func (a *floatSum) RangeUsed() (used float64) {
	for _, sum := range a.sums {
		used = max(used, floatRangeUsed(sum))
	}
	return used
}

func (a *floatAvg) RangeUsed() (used float64) {
	for _, mean := range a.means {
		used = max(used, floatRangeUsed(mean.sum))
	}
	return used
}

// floatRangeUsed rounds a small share up, since arithmetic on subnormal numbers is slow.
func floatRangeUsed(x float64) float64 {
	if !isFinite(x) {
		return math.Inf(1)
	}
	return max(math.Abs(x), 0x1p900) * 0x1p-1023
}

func (a *decimalSum) RangeUsed() float64 {
	var greatest int64 // of the high words
	for _, sum := range a.sums {
		total, inRange := sum.Total()
		if !inRange {
			return math.Inf(1)
		}
		high, _ := total.Abs().Words()
		greatest = max(greatest, high)
	}
	return (float64(greatest) + 1) * 0x1p64 / math.Pow10(decimal.MaxDigits)
}
