package updating

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"

	"tridentctl/plugins/tuple"
)

const (
	digitBits = 32
	digitMask = 1<<digitBits - 1
	// maxPlace is past the digits of any sum of floats.
	maxPlace = 72
	// leastExponent is that of the least float above zero, which is the unit of a float's total.
	leastExponent = -1074
)

// exactTotal is a number of values and their sum, as an integer of any size: a long
// accumulator, of which only the digits in use are kept.
type exactTotal struct {
	count int64
	first int // the place of digits[0]
	// digits are in base 2^32, the least first. Each has room to put off 2^31 carries.
	digits []int64
}

// cover makes sure of the digits from place start up to end, and returns those from start on.
func (t *exactTotal) cover(start, end int) []int64 {
	if len(t.digits) == 0 {
		t.first = start
	}
	if start < t.first {
		t.digits, t.first = slices.Insert(t.digits, 0, make([]int64, t.first-start)...), start
	}
	if missing := end - t.first - len(t.digits); missing > 0 {
		t.digits = append(t.digits, make([]int64, missing)...)
	}
	return t.digits[start-t.first:]
}

// addShifted adds sign × magnitude × 2^shift.
func (t *exactTotal) addShifted(magnitude uint64, shift int, sign int64) {
	if magnitude == 0 {
		return
	}
	digits, within := t.cover(shift/digitBits, shift/digitBits+3), shift%digitBits
	digits[0] += sign * int64(magnitude<<within&digitMask)
	digits[1] += sign * int64(magnitude>>(digitBits-within)&digitMask)
	digits[2] += sign * int64(magnitude>>(2*digitBits-within))
	if t.count&(1<<28-1) == 0 { // so that no batch is too long for the spare bits
		t.carry()
	}
}

func (t *exactTotal) addFloat(x float64, weight int64) {
	word := math.Float64bits(x)
	magnitude, exponent := word&(1<<52-1), int(word>>52&0x7ff)
	if exponent > 0 { // else it is subnormal
		magnitude, exponent = magnitude|1<<52, exponent-1
	}
	t.count += weight
	t.addShifted(magnitude, exponent, weight*(int64(word)>>63|1))
}

func (t *exactTotal) add(other *exactTotal) {
	t.count += other.count
	if len(other.digits) == 0 {
		return
	}
	digits := t.cover(other.first, other.first+len(other.digits))
	for i, digit := range other.digits {
		digits[i] += digit
	}
	t.carry()
}

// carry brings each digit between -2^31 and 2^31, and drops the zeros at both ends.
func (t *exactTotal) carry() {
	var carry int64
	for i := 0; i < len(t.digits) || carry != 0; i++ {
		if i == len(t.digits) {
			t.digits = append(t.digits, 0)
		}
		sum := t.digits[i] + carry
		t.digits[i] = int64(int32(sum))
		carry = (sum - t.digits[i]) >> digitBits
	}
	for len(t.digits) > 0 && t.digits[len(t.digits)-1] == 0 {
		t.digits = t.digits[:len(t.digits)-1]
	}
	if zeros := slices.IndexFunc(t.digits, func(digit int64) bool { return digit != 0 }); zeros > 0 {
		t.digits, t.first = slices.Delete(t.digits, 0, zeros), t.first+zeros
	}
}

// significand returns the sum, less the zero digits below the first.
func (t *exactTotal) significand() *big.Int {
	sum, digit := new(big.Int), new(big.Int)
	for _, d := range slices.Backward(t.digits) {
		sum.Add(sum.Lsh(sum, digitBits), digit.SetInt64(d))
	}
	return sum
}

// sumOfFloats returns the total exactly.
func (t *exactTotal) sumOfFloats() *big.Float {
	sum := new(big.Float).SetInt(t.significand())
	return sum.SetMantExp(sum, t.first*digitBits+leastExponent)
}

// float returns the float that is nearest to a sum of floats.
func (t *exactTotal) float() float64 {
	x, _ := t.sumOfFloats().Float64()
	return x
}

// mean returns the float that is nearest to their mean. The count must not be 0.
func (t *exactTotal) mean() float64 {
	// With so many more bits, rounding the quotient cannot bring it halfway between two floats.
	const spareBits = 128
	sum := t.sumOfFloats()
	x, _ := new(big.Float).SetPrec(sum.Prec()+spareBits).Quo(sum, new(big.Float).SetInt64(t.count)).Float64()
	return x
}

type exactTotals struct{ groups[exactTotal] }

func (a *exactTotals) merge(groups []uint32, later *exactTotals, sources []uint32) {
	for i, g := range groups {
		a.groups[g].add(&later.groups[sources[i]])
	}
}

func (a *exactTotals) Encode(dst []byte) []byte {
	for _, t := range a.groups {
		dst = binary.AppendVarint(dst, t.count)
		dst = binary.AppendVarint(binary.AppendVarint(dst, int64(t.first)), int64(len(t.digits)))
		for _, digit := range t.digits {
			dst = binary.AppendVarint(dst, digit)
		}
	}
	return dst
}

func (a *exactTotals) Decode(src []byte, n int) ([]byte, error) {
	return a.decode(src, n, func(t *exactTotal, src []byte) (_ []byte, err error) {
		var first, length int64
		for _, x := range [...]*int64{&t.count, &first, &length} {
			if src, err = readVarint(x, src); err != nil {
				return nil, err
			}
		}
		if uint64(first) > maxPlace || uint64(length) > maxPlace {
			return nil, tuple.ErrMalformed
		}
		t.first, t.digits = int(first), make([]int64, length)
		for i := 0; i < len(t.digits) && err == nil; i++ {
			src, err = readVarint(&t.digits[i], src)
		}
		return src, err
	})
}
