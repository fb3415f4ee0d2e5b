// Package varint writes and reads the varints of encoding/binary with no branch for each byte, since
// the lengths of a column's numbers are hard to predict.
package varint

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Slack is the capacity that a slice needs beyond a varint, if it is not to grow.
const Slack = 8

const continues = 0x8080808080808080

func zigzag(x int64) uint64 { return uint64(x<<1 ^ x>>63) }

// spread puts each seven of the low 56 bits in a byte.
func spread(u uint64) uint64 {
	u = u&0x0fffffff | u&0xfffffff0000000<<4
	u = u&0x00003fff00003fff | u&0x0fffc0000fffc000<<2
	return u&0x007f007f007f007f | u&0x3f803f803f803f80<<1
}

// lastByte returns the place of the last byte of u's varint.
func lastByte(u uint64) uint { return uint(bits.Len64(u|1)-1) * 37 >> 8 }

// Append is binary.AppendVarint.
func Append(dst []byte, x int64) []byte {
	u := zigzag(x)
	if u >= 1<<56 {
		return binary.AppendUvarint(binary.LittleEndian.AppendUint64(dst, spread(u)|continues), u>>56)
	}
	last := lastByte(u)
	return binary.LittleEndian.AppendUint64(dst, spread(u)|continues&(1<<(8*last&63)-1))[:len(dst)+int(last)+1]
}

// AppendAll is Append for each number.
func AppendAll(dst []byte, numbers []int64) []byte {
	var all uint64
	for _, x := range numbers {
		all |= zigzag(x)
	}
	dst = slices.Grow(dst, len(numbers)*int(lastByte(all)+1)+Slack)
	if all >= 1<<56 {
		for _, x := range numbers {
			dst = Append(dst, x)
		}
		return dst
	}
	at, dst := len(dst), dst[:cap(dst)]
	for _, x := range numbers {
		u := zigzag(x)
		last := lastByte(u)
		binary.LittleEndian.PutUint64(dst[at:at+8], spread(u)|continues&(1<<(8*last&63)-1))
		at += int(last) + 1
	}
	return dst[:at]
}

// AppendTagged is Append for each number, with a byte before each.
func AppendTagged(dst []byte, tag byte, numbers []int64) []byte {
	const mostBytes = 1 + binary.MaxVarintLen64
	for _, x := range numbers {
		at, u := len(dst), zigzag(x)
		if cap(dst)-at < mostBytes || u >= 1<<63 {
			dst = Append(append(dst, tag), x)
			continue
		}
		room := dst[at : at+mostBytes : at+mostBytes]
		room[0] = tag
		if u >= 1<<56 { // as is any recent time
			binary.LittleEndian.PutUint64(room[1:], spread(u)|continues)
			room[9], dst = byte(u>>56), dst[:at+10]
			continue
		}
		last := lastByte(u)
		binary.LittleEndian.PutUint64(room[1:], spread(u)|continues&(1<<(8*last&63)-1))
		dst = dst[:at+2+int(last)]
	}
	return dst
}

// ReadShort fills numbers from the front of src, and returns how many it has read and the rest of src.
// It stops at a varint of over eight bytes, or one that is within eight bytes of the end.
func ReadShort(numbers []int64, src []byte) (n int, rest []byte) {
	at := 0
	for ; n < len(numbers) && at+8 <= len(src); n++ {
		cut, size := Cut(binary.LittleEndian.Uint64(src[at : at+8]))
		if size > 8 {
			break
		}
		numbers[n], at = Decode(cut), at+size
	}
	return n, src[at:]
}

// Cut returns the bytes of the varint that starts a little-endian word, and their number, which is 9 if it does not end there.
func Cut(word uint64) (cut uint64, size int) {
	ends := ^word & continues
	return word & (ends ^ (ends - 1)), bits.TrailingZeros64(ends)>>3 + 1
}

// Decode returns the number whose bytes Cut has given.
func Decode(cut uint64) int64 {
	u := cut&0x007f007f007f007f | cut>>1&0x3f803f803f803f80
	u = u&0x00003fff00003fff | u>>2&0x0fffc0000fffc000
	u = u&0x0fffffff | u>>4&0xfffffff0000000
	return int64(u>>1) ^ -int64(u&1)
}
