package decimal

import (
	"encoding/binary"
	"math/big"
	"math/bits"
)

// Sum is a total of numbers of one scale. It has 192 bits, so it may leave their range and
// come back, and does not depend on their order. To subtract x, add x.Neg().
type Sum struct {
	low Unscaled
	top uint64
}

// Add adds a number.
func (s *Sum) Add(x Unscaled) { s.Merge(Sum{x, uint64(int64(x.hi) >> 63)}) }

// Merge adds another total.
func (s *Sum) Merge(other Sum) {
	var carry uint64
	s.low.lo, carry = bits.Add64(s.low.lo, other.low.lo, 0)
	s.low.hi, carry = bits.Add64(s.low.hi, other.low.hi, carry)
	s.top += other.top + carry
}

// wraps returns how many times 2^128 the total is above its low part, read with a sign.
func (s Sum) wraps() int64 { return int64(s.top) - int64(s.low.hi)>>63 }

// Total returns the total, and whether it is in range.
func (s Sum) Total() (Unscaled, bool) { return s.low, s.wraps() == 0 && s.low.inRange() }

// Mean returns the total × 10^places / count, as Unscaled.Div does.
func (s Sum) Mean(count int64, places int) (Unscaled, bool) {
	if total, inRange := s.Total(); inRange || count == 0 {
		return total.Div(FromInt(count), places)
	}
	total := big.NewInt(s.wraps())
	total.Lsh(total, 128).Add(total, s.low.Big())
	return divideBig(shifted(total, places), big.NewInt(count))
}

// Encode appends the stored form: the low 128 bits, then the multiple of 2^128 to add to
// them, as zigzag varints.
func (s Sum) Encode(dst []byte) []byte { return binary.AppendVarint(s.low.Encode(dst), s.wraps()) }

// DecodeSum reads a stored total, and returns its size in bytes, or 0 if it is malformed.
func DecodeSum(src []byte) (s Sum, size int) {
	low, size := decodeVarint(src)
	wraps, more := binary.Varint(src[size:])
	if size == 0 || more <= 0 {
		return Sum{}, 0
	}
	s.Add(low)
	s.top += uint64(wraps)
	return s, size + more
}
