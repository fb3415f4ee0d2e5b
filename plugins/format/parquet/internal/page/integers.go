package page

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/bitpack"
)

var (
	errBadWidth = errors.New("it packs numbers into more bits than they have")
	errBadDelta = errors.New("its delta encoding has a malformed header")
)

// unpack fills dst from numbers of a width, lowest bit first.
func unpack[T uint32 | int64](dst []T, src []byte, width uint) error {
	size := bitpack.ByteCount(uint(len(dst)) * width)
	switch {
	case size > len(src):
		return errShort
	case size == 0:
		clear(dst)
	case cap(src) < size+padding:
		bitpack.Unpack(dst, append(resize([]byte(nil), size)[:0], src[:size]...), width)
	default:
		bitpack.Unpack(dst, src, width)
	}
	return nil
}

// decodeHybrid fills dst from the encoding RLE, which mixes runs of one number with bit-packed runs.
func decodeHybrid(dst []uint32, src []byte, width uint) error {
	if width > 32 {
		return errBadWidth
	}
	for len(dst) > 0 {
		header, n := binary.Uvarint(src)
		if n <= 0 {
			return errShort
		}
		src = src[n:]
		count, size := int(min(header>>1, uint64(len(dst)))), bitpack.ByteCount(width)
		if header&1 == 1 {
			count = min(8*count, len(dst))
			size = bitpack.ByteCount(uint(count) * width)
			if err := unpack(dst[:count], src, width); err != nil {
				return err
			}
		} else {
			if size > len(src) {
				return errShort
			}
			var word [4]byte
			copy(word[:], src[:size])
			for i := range dst[:count] {
				dst[i] = binary.LittleEndian.Uint32(word[:])
			}
		}
		dst, src = dst[count:], src[size:]
	}
	return nil
}

// isOneRun reports whether levels in the encoding RLE start with count times one level.
func isOneRun(src []byte, count int, level uint32) bool {
	header, n := binary.Uvarint(src)
	return n > 0 && n < len(src) && header&1 == 0 && header>>1 >= uint64(count) && uint32(src[n]) == level
}

// decodeBitPacked fills dst from the deprecated encoding of levels, which has the highest bit first.
func decodeBitPacked(dst []uint32, src []byte, width uint) error {
	bit := 0
	for i := range dst {
		dst[i] = 0
		for range width {
			dst[i] = dst[i]<<1 | uint32(src[bit/8]>>(7-bit%8)&1)
			bit++
		}
	}
	return nil
}

// decodeDeltas fills dst from the encoding DELTA_BINARY_PACKED, and returns what follows it.
// Numbers of 32 bits come out right in their lower half.
func decodeDeltas(dst []int64, src []byte) (rest []byte, err error) {
	var header [3]uint64
	for i := range header {
		n := 0
		if header[i], n = binary.Uvarint(src); n <= 0 {
			return nil, errShort
		}
		src = src[n:]
	}
	blockValues, miniblocks, total := header[0], header[1], header[2]
	last, n := binary.Varint(src)
	if n <= 0 || total != uint64(len(dst)) || blockValues > mostValues || miniblocks == 0 || miniblocks > blockValues || blockValues%(8*miniblocks) != 0 {
		return nil, errBadDelta
	}
	perMiniblock := int(blockValues / miniblocks)
	for dst[0], dst, src = last, dst[1:], src[n:]; len(dst) > 0; {
		least, n := binary.Varint(src)
		if n <= 0 || uint64(len(src)-n) < miniblocks {
			return nil, errShort
		}
		widths := src[n:][:miniblocks]
		for src = src[n+len(widths):]; len(widths) > 0 && len(dst) > 0; widths = widths[1:] {
			deltas := dst[:min(perMiniblock, len(dst))]
			if widths[0] > 64 {
				return nil, errBadWidth
			}
			if err := unpack(deltas, src, uint(widths[0])); err != nil {
				return nil, err
			}
			for i, delta := range deltas {
				last += least + delta
				deltas[i] = last
			}
			dst, src = dst[len(deltas):], src[min(len(src), perMiniblock*int(widths[0])/8):]
		}
	}
	return src, nil
}
