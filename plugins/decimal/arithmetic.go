package decimal

import (
	"math/big"
	"math/bits"
)

// Add returns x + y, which have one scale, and whether that is in range.
func (x Unscaled) Add(y Unscaled) (Unscaled, bool) {
	// Two numbers in range can wrap round, but only to one that is out of range.
	sum := x.wrappingAdd(y)
	return sum, sum.inRange()
}

func (x Unscaled) wrappingAdd(y Unscaled) Unscaled {
	lo, carry := bits.Add64(x.lo, y.lo, 0)
	return Unscaled{lo, x.hi + y.hi + carry}
}

// Mul returns x × y, whose scale is the sum of theirs, and whether that is in range.
func (x Unscaled) Mul(y Unscaled) (Unscaled, bool) {
	size, fits := x.Abs().mulSizes(y.Abs())
	return size.negatedIf(x.isNegative() != y.isNegative()), fits && size.below(powers[MaxDigits])
}

// mulSizes multiplies as unsigned numbers, and reports whether the product fits 128 bits.
func (x Unscaled) mulSizes(y Unscaled) (Unscaled, bool) {
	hi, lo := bits.Mul64(x.lo, y.lo)
	if x.hi|y.hi == 0 {
		return Unscaled{lo, hi}, true
	}
	if x.hi == 0 {
		x, y = y, x
	}
	over, middle := bits.Mul64(x.hi, y.lo)
	hi, carry := bits.Add64(hi, middle, 0)
	return Unscaled{lo, hi}, y.hi|over|carry == 0
}

// divideSize divides as unsigned numbers.
func (x Unscaled) divideSize(y uint64) (quotient Unscaled, remainder uint64) {
	if x.hi == 0 {
		return Unscaled{lo: x.lo / y}, x.lo % y
	}
	lo, remainder := bits.Div64(x.hi%y, x.lo, y)
	return Unscaled{lo, x.hi / y}, remainder
}

// Rounding says which way a number goes when it loses places.
type Rounding uint8

// The ways to round.
const (
	HalfAwayFromZero Rounding = iota
	TowardsZero
	Floor
	Ceiling
)

// Rescale returns x with more places, or fewer if that is negative, and whether it is in range.
func (x Unscaled) Rescale(places int, rounding Rounding) (Unscaled, bool) {
	switch {
	case places == 0:
		return x, true
	case places > MaxDigits:
		return x, x == Unscaled{}
	case places > 0:
		return x.Mul(powers[places])
	}
	size, exact, halfOrMore := x.Abs(), true, false
	for left := min(-places, MaxDigits+1); left > 0; left -= wordDigits {
		divisor := powers[min(left, wordDigits)].lo
		var remainder uint64
		size, remainder = size.divideSize(divisor)
		exact, halfOrMore = exact && remainder == 0, remainder >= divisor/2
	}
	outwards := rounding == Floor && x.isNegative() || rounding == Ceiling && !x.isNegative()
	if rounding == HalfAwayFromZero && halfOrMore || outwards && !exact {
		size = size.wrappingAdd(powers[0])
	}
	return size.negatedIf(x.isNegative()), true
}

// AddScaled returns x + y with the greater of their scales, and whether that is in range.
func AddScaled(x Unscaled, xScale int, y Unscaled, yScale int) (Unscaled, bool) {
	if xScale > yScale {
		x, xScale, y, yScale = y, yScale, x, xScale
	}
	if scaled, fits := x.Rescale(yScale-xScale, HalfAwayFromZero); fits {
		return scaled.Add(y)
	}
	sum := shifted(x.Big(), yScale-xScale) // y may bring it back into range
	return FromBig(sum.Add(sum, y.Big()))
}

// CompareScaled orders two numbers of any scales.
func CompareScaled(x Unscaled, xScale int, y Unscaled, yScale int) int {
	if xScale > yScale {
		return -CompareScaled(y, yScale, x, xScale)
	}
	if scaled, fits := x.Rescale(yScale-xScale, HalfAwayFromZero); fits {
		return scaled.Compare(y)
	}
	return x.Sign()
}

// Div returns x × 10^places / y, rounded half away from zero, and whether that is in range.
// Division by zero is not.
func (x Unscaled) Div(y Unscaled, places int) (Unscaled, bool) {
	divisor := y.Abs()
	if divisor == (Unscaled{}) {
		return Unscaled{}, false
	}
	dividend, fits := x.Abs().Rescale(places, HalfAwayFromZero)
	if !fits || divisor.hi != 0 {
		return divideBig(shifted(x.Big(), places), y.Big())
	}
	size, remainder := dividend.divideSize(divisor.lo)
	if remainder >= divisor.lo-remainder {
		size = size.wrappingAdd(powers[0])
	}
	return size.negatedIf(x.isNegative() != y.isNegative()), true
}

// shifted multiplies x by 10^places, in place.
func shifted(x *big.Int, places int) *big.Int {
	return x.Mul(x, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(places)), nil))
}

func divideBig(x, y *big.Int) (Unscaled, bool) {
	quotient, remainder := new(big.Int).QuoRem(x, y, new(big.Int))
	if remainder.Lsh(remainder, 1).CmpAbs(y) >= 0 {
		quotient.Add(quotient, big.NewInt(int64(x.Sign()*y.Sign())))
	}
	return FromBig(quotient)
}
