// Package hashtable numbers distinct keys, a vector at a time, without holding
// a pointer for any of them.
package hashtable

import (
	"encoding/binary"
	"math/bits"
)

// key holds up to 15 bytes in place, with their count in the top byte of hi, so
// that most keys compare as two words. A longer key has its hash in lo, and in
// hi a tag and the place of its bytes in an arena.
type key struct{ lo, hi uint64 }

const (
	maxInline = 15
	tagShift  = 56

	tagRemoved = 0xfd
	tagNil     = 0xfe
	tagLong    = 0xff

	longKey = tagLong << tagShift
)

var le = binary.LittleEndian

// inlineMasks[n] keeps the first n of 16 loaded bytes.
var inlineMasks = func() (masks [maxInline + 1]key) {
	for n := range masks {
		masks[n] = key{lo: 1<<(8*n) - 1, hi: 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// inlineKey returns the key of the first n bytes of padded.
func inlineKey(padded *[16]byte, n uint32) key {
	mask := inlineMasks[n&maxInline]
	return key{le.Uint64(padded[:]) & mask.lo, le.Uint64(padded[8:])&mask.hi | uint64(n)<<tagShift}
}

// putFrom writes a short key's bytes from a place on. What follows them in dst means nothing.
func (k key) putFrom(dst *[16]byte, start int) {
	shift := uint(start) % 8 * 8
	if start >= 8 {
		k.lo = k.hi
	}
	le.PutUint64(dst[:], k.lo>>shift|k.hi<<1<<(63-shift))
	le.PutUint64(dst[8:], k.hi>>shift)
}

func (k key) tag() byte { return byte(k.hi >> tagShift) }

// hash has no random seed because it picks a key's shard, and so the order of
// results, which must be the same in every run. Stored shards depend on it too.
func (k key) hash() uint64 {
	high, low := bits.Mul64(k.lo^0x9e3779b97f4a7c15, min(k.hi, longKey)^0xd6e8feb86659fd93)
	high, low = bits.Mul64(high^low, 0xa0761d6478bd642f)
	return high ^ low
}
