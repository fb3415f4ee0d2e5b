// Package digits writes numbers and times as strconv and time do, eight digits at a time.
package digits

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

const zeros = 0x3030303030303030

// spread returns the eight digits of a number below 1e8, one in each byte, with the first lowest.
// It divides both halves, and then all four quarters, with one multiplication.
func spread(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	high := fours * 10486 >> 20 & 0x0000007f0000007f // by 100
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0x000f000f000f000f // by 10
	return high | (twos-10*high)<<8
}

// appendWord appends the first size bytes of a word.
func appendWord(dst []byte, word uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+size]
}

// AppendInt appends n in base 10. Like the others, it may write over spare capacity beyond its result.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		return AppendUint(append(dst, '-'), -uint64(n))
	}
	return AppendUint(dst, uint64(n))
}

// AppendUint appends n in base 10.
func AppendUint(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return appendWord(AppendUint(dst, n/1e8), spread(n%1e8)|zeros, 8)
	}
	word := spread(n)
	leading := bits.TrailingZeros64(word|1<<56) / 8
	return appendWord(dst, (word|zeros)>>(8*leading), 8-leading)
}

// AppendPadded appends a number that has at most width digits, 1 to 8, with leading zeros.
func AppendPadded(dst []byte, n uint64, width int) []byte {
	return appendWord(dst, (spread(n)|zeros)>>(64-8*width), width)
}

// shortPlaces is the most decimal places that AppendFloat finds by itself.
const shortPlaces = 6

// AppendFloat appends the shortest text without an exponent that reads back as x.
func AppendFloat(dst []byte, x float64) []byte {
	// No two numbers of up to 15 digits read as the same float. So if one gives x, it is the shortest.
	size := math.Abs(x)
	if size > 0 && size < 1e9 {
		if scaled := int64(size*1e6 + 0.5); float64(scaled)/1e6 == size {
			if x < 0 {
				dst = append(dst, '-')
			}
			dst = AppendUint(dst, uint64(scaled)/1e6)
			if places := spread(uint64(scaled)%1e6) >> (64 - 8*shortPlaces); places != 0 {
				dst = appendWord(append(dst, '.'), places|zeros, 8-bits.LeadingZeros64(places)/8)
			}
			return dst
		}
	}
	return strconv.AppendFloat(dst, x, 'f', -1, 64)
}
