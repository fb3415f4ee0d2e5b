package number

import (
	"encoding/binary"
	"math"
	"math/bits"

	"tridentctl/plugins/scan"
	"tridentctl/plugins/tuple"
)

// The loops here read eight digits at a time, and may look into the spare bytes
// after the text. Each stops at the first cell that is not plainly a number, and
// returns how many it has read.

const zeroDigits = '0' * scan.EachByte

var (
	intPowers   = [16]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}
	floatPowers = [16]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}
)

// WordAt returns the eight bytes at a place, the first of them lowest.
func WordAt(text []byte, at uint32) uint64 {
	return binary.LittleEndian.Uint64(text[int(at) : int(at)+8 : int(at)+8])
}

// digitsOf returns the first n bytes of a word, 1 to 8, as digits after leading zeros.
func digitsOf(word uint64, n uint32) uint64 { return (word ^ zeroDigits) << ((64 - 8*n) & 63) }

// nonDigits sets the top bit of the first byte that is no digit, and maybe of later ones.
func nonDigits(digits uint64) uint64 { return (digits + 0x76*scan.EachByte | digits) & scan.TopBits }

// valueOf joins eight digits by pairs, then fours, then all.
func valueOf(digits uint64) uint64 {
	digits = digits * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	digits = digits * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return digits * (10000<<32 + 1) >> 32
}

// IsMinus returns 1 or 0, without a branch: signs are hard to predict.
func IsMinus(c byte) uint32 { return (uint32(c^'-') - 1) >> 31 }

// ReadInts reads cells that hold only digits, after a minus sign or none.
func ReadInts(out []int64, cells []tuple.Span, text []byte) int {
	short := readShortInts(out[:len(cells)], cells, text)
	return short + readIntsPlain(out[short:], cells[short:], text)
}

func readIntsPlain(out []int64, cells []tuple.Span, text []byte) int {
	out, text = out[:len(cells)], text[:cap(text)]
	for i, cell := range cells {
		minus := IsMinus(text[cell.Start])
		at := cell.Start + minus
		var value uint64
		if n := cell.End - at; n-1 < 8 {
			digits := digitsOf(WordAt(text, at), n)
			if nonDigits(digits) != 0 {
				return i
			}
			value = valueOf(digits)
		} else if value = longDigits(text, at, n); value > math.MaxInt64 {
			return i
		}
		out[i] = int64(value^-uint64(minus)) + int64(minus)
	}
	return len(cells)
}

// longDigits returns the value of 1 to 19 digits, or the greatest uint64.
func longDigits(text []byte, at, n uint32) uint64 {
	if n-1 >= 19 {
		return math.MaxUint64
	}
	first := (n-1)%8 + 1
	digits := digitsOf(WordAt(text, at), first)
	value, odd := valueOf(digits), nonDigits(digits)
	for k := first; k < n; k += 8 {
		digits = WordAt(text, at+k) ^ zeroDigits
		value, odd = value*1e8+valueOf(digits), odd|nonDigits(digits)
	}
	if odd != 0 {
		return math.MaxUint64
	}
	return value
}

// ReadFloats reads cells that may also hold a decimal mark. It is exact: the digits and the power of ten are both floats with no
// error, so their quotient is correctly rounded.
func ReadFloats(out []float64, cells []tuple.Span, text []byte, point byte) int {
	short := readShortFloats(out[:len(cells)], cells, text, point)
	return short + readFloatsPlain(out[short:], cells[short:], text, point)
}

func readFloatsPlain(out []float64, cells []tuple.Span, text []byte, point byte) int {
	out, text = out[:len(cells)], text[:cap(text)]
	for i, cell := range cells {
		minus := IsMinus(text[cell.Start])
		at := cell.Start + minus
		var value uint64
		var places uint32
		if n := cell.End - at; n-1 < 8 {
			digits := digitsOf(WordAt(text, at), n)
			if odd := nonDigits(digits); odd != 0 {
				shift := uint32(bits.TrailingZeros64(odd)) & 56
				if byte(digits>>shift) != point^'0' || n == 1 {
					return i
				}
				// The digits before the point move up into its place.
				before := uint64(1)<<shift - 1
				digits, places = digits&before<<8|digits&(^before<<8), 7-shift/8
				if nonDigits(digits) != 0 {
					return i
				}
			}
			value = valueOf(digits)
		} else if value, places = longDecimal(text, at, n, point); value >= 1<<53 {
			return i
		}
		size := float64(int64(value)) / floatPowers[places%16]
		out[i] = math.Float64frombits(math.Float64bits(size) | uint64(minus)<<63)
	}
	return len(cells)
}

// longDecimal returns the digits of a number of up to 16 bytes and how many are
// after the point, or the greatest uint64.
func longDecimal(text []byte, at, n uint32, point byte) (value uint64, places uint32) {
	if n-1 >= 16 {
		return math.MaxUint64, 0
	}
	whole := uint32(bits.TrailingZeros64(nonDigits(WordAt(text, at)^zeroDigits))) / 8
	if whole == 8 {
		whole += uint32(bits.TrailingZeros64(nonDigits(WordAt(text, at+8)^zeroDigits))) / 8
	}
	if whole >= n {
		return longDigits(text, at, n), 0
	}
	places = n - whole - 1
	high, low := longDigits(text, at, whole), longDigits(text, at+whole+1, places)
	if text[at+whole] != point || high|low == math.MaxUint64 {
		return math.MaxUint64, 0
	}
	return high*intPowers[places] + low, places
}

// SkipDigits returns the place of the first byte from at on that is no digit.
func SkipDigits(text []byte, at uint32) uint32 {
	for ; ; at += 8 {
		if odd := nonDigits(WordAt(text, at) ^ zeroDigits); odd != 0 {
			return at + uint32(bits.TrailingZeros64(odd))/8
		}
	}
}
