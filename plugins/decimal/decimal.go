// Package decimal is exact arithmetic on numbers of up to 38 digits. A number is an
// unscaled integer, and a scale that the caller keeps: the count of its digits that come
// after the point. 1.10 is 110 with scale 2.
package decimal

import (
	"cmp"
	"errors"
	"math/big"
	"math/bits"
)

// MaxDigits is the most digits that a number has, and so also the greatest scale.
const MaxDigits = 38

// QuotientPlaces is how many more places a quotient or a mean has than its dividend.
const QuotientPlaces = 6

// ErrRange reports a number with too many digits.
var ErrRange = errors.New("it needs more than the 38 digits that a decimal holds")

// Unscaled is a number without its point, in 128 bits of two's complement. A result that
// comes with true has at most MaxDigits digits, and operands must too. Other operands give
// a meaningless result but no panic, so a loop may run over the values under nils.
type Unscaled struct {
	lo, hi uint64
}

// powers[n] is 10 to the power n.
var powers = func() (p [MaxDigits + 1]Unscaled) {
	p[0].lo = 1
	for n := 1; n < len(p); n++ {
		p[n], _ = p[n-1].mulSizes(Unscaled{lo: 10})
	}
	return p
}()

// wordDigits is the greatest n for which powers[n] fits one word.
const wordDigits = 19

// FromInt returns x.
func FromInt(x int64) Unscaled { return Unscaled{uint64(x), uint64(x >> 63)} }

// Int returns x, and whether it fits.
func (x Unscaled) Int() (int64, bool) { return int64(x.lo), x.hi == uint64(int64(x.lo)>>63) }

// Words returns the upper and lower halves of x.
func (x Unscaled) Words() (high int64, low uint64) { return int64(x.hi), x.lo }

// FromWords undoes Words, and reports whether the number is in range.
func FromWords(high int64, low uint64) (Unscaled, bool) {
	x := Unscaled{low, uint64(high)}
	return x, x.inRange()
}

// FromBig returns x, and whether it is in range.
func FromBig(x *big.Int) (Unscaled, bool) {
	if x.BitLen() > 127 {
		return Unscaled{}, false
	}
	low := new(big.Int).And(x, lowWord)
	return FromWords(new(big.Int).Rsh(x, 64).Int64(), low.Uint64())
}

var lowWord = new(big.Int).SetUint64(1<<64 - 1)

// Big returns x.
func (x Unscaled) Big() *big.Int {
	z := big.NewInt(int64(x.hi))
	return z.Lsh(z, 64).Add(z, new(big.Int).SetUint64(x.lo))
}

func (x Unscaled) isNegative() bool { return int64(x.hi) < 0 }

// Sign returns -1, 0 or 1.
func (x Unscaled) Sign() int { return x.Compare(Unscaled{}) }

// Compare orders two numbers of one scale.
func (x Unscaled) Compare(y Unscaled) int {
	if x.hi != y.hi {
		return cmp.Compare(int64(x.hi), int64(y.hi))
	}
	return cmp.Compare(x.lo, y.lo)
}

// Neg returns -x.
func (x Unscaled) Neg() Unscaled {
	lo, borrow := bits.Sub64(0, x.lo, 0)
	return Unscaled{lo, -x.hi - borrow}
}

// Abs returns x without its sign.
func (x Unscaled) Abs() Unscaled { return x.negatedIf(x.isNegative()) }

func (x Unscaled) negatedIf(negate bool) Unscaled {
	if negate {
		return x.Neg()
	}
	return x
}

// below compares as unsigned numbers.
func (x Unscaled) below(y Unscaled) bool { return x.hi < y.hi || x.hi == y.hi && x.lo < y.lo }

func (x Unscaled) inRange() bool { return x.Abs().below(powers[MaxDigits]) }
