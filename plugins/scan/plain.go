package scan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// These treat a word as eight bytes. A byte times EachByte is that byte in all eight.
const (
	EachByte = 0x0101010101010101
	TopBits  = 0x80 * EachByte
)

// Count returns the number of set bits.
func Count(bitmap []uint64) int {
	n := 0
	for _, word := range bitmap {
		n += bits.OnesCount64(word)
	}
	return n
}

// markPlain fills each word of dst from 64 bytes of data, eight at a time.
func markPlain(dst []uint64, data []byte, s Set) {
	a, b := uint64(s.A)*EachByte, uint64(s.B)*EachByte
	toLow, pastHigh := uint64(0x80-s.Low)*EachByte, uint64(0x7f-s.High)*EachByte
	for i := range dst {
		block := (*[64]byte)(data[i*64:])
		var marks uint64
		for k := 0; k <= 56; k += 8 {
			word := binary.LittleEndian.Uint64(block[k:])
			// With the top bits cleared no sum carries into the next byte, and
			// the top bit of each sum is the result of a comparison.
			low := word &^ TopBits
			neither := ((low ^ a) + 0x7f*EachByte) & ((low ^ b) + 0x7f*EachByte)
			within := (low + toLow) &^ (low + pastHigh)
			found := (^neither | within) &^ word & TopBits
			marks = marks>>8 | found*0x0002040810204081&(0xff<<56)
		}
		dst[i] = marks
	}
}

func newlinesPlain(dst []uint64, data []byte) Survey {
	markPlain(dst, data, Byte('\n'))
	data = data[:64*len(dst)]
	return Survey{HasReturn: bytes.IndexByte(data, '\r') >= 0, HasHighBit: !IsASCII(data)}
}

func countNewlinesPlain(data []byte) (feeds int, hasReturn bool) {
	return bytes.Count(data, []byte{'\n'}), bytes.IndexByte(data, '\r') >= 0
}

// IsASCII reports whether no byte of text has its high bit set.
func IsASCII(text []byte) bool {
	var all uint64
	// Loads that overlap spare the last bytes a loop.
	switch size := len(text); {
	case size >= 8:
		all = binary.LittleEndian.Uint64(text[size-8:])
		for ; len(text) > 8; text = text[8:] {
			all |= binary.LittleEndian.Uint64(text)
		}
	case size >= 4:
		all = uint64(binary.LittleEndian.Uint32(text) | binary.LittleEndian.Uint32(text[size-4:]))
	case size > 0:
		all = uint64(text[0] | text[size/2] | text[size-1])
	}
	return all&TopBits == 0
}

func listPlain(dst []uint32, bitmap []uint64) {
	n := 0
	for i, word := range bitmap {
		base, next := uint32(i*64), n+bits.OnesCount64(word)
		// Writing past the last bit costs less than a mispredicted branch.
		for ; word != 0; n += 4 {
			four := (*[4]uint32)(dst[n:])
			four[0] = base + uint32(bits.TrailingZeros64(word))
			word &= word - 1
			four[1] = base + uint32(bits.TrailingZeros64(word))
			word &= word - 1
			four[2] = base + uint32(bits.TrailingZeros64(word))
			word &= word - 1
			four[3] = base + uint32(bits.TrailingZeros64(word))
			word &= word - 1
		}
		n = next
	}
}
