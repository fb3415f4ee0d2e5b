package sstable

import (
	"math/bits"
	"slices"
)

// filter is a Bloom filter that puts all of a key's bits in one word, so that a test
// costs one load. About 1% of absent keys pass. An empty one passes everything.
type filter []byte

const (
	filterWordSize   = 8
	filterBitsPerKey = 12
)

// build reuses f for a filter of the given keys.
func (f filter) build(keys []uint64) filter {
	size := (len(keys)*filterBitsPerKey + 63) / 64 * filterWordSize
	f = slices.Grow(f[:0], size)[:size]
	clear(f)
	for _, key := range keys {
		at, mask := f.locate(key)
		le.PutUint64(f[at:], le.Uint64(f[at:])|mask)
	}
	return f
}

// locate mixes the key first, since those of one page share their high bits.
func (f filter) locate(key uint64) (at, mask uint64) {
	high, low := bits.Mul64(key, 0x9e3779b97f4a7c15)
	h := (high ^ low) * 0xbf58476d1ce4e5b9
	at = (h >> 32) * uint64(len(f)/filterWordSize) >> 32 * filterWordSize
	return at, 1<<(h>>2&63) | 1<<(h>>8&63) | 1<<(h>>14&63) | 1<<(h>>20&63) | 1<<(h>>26&63)
}

func (f filter) mayHave(key uint64) bool {
	if len(f) == 0 {
		return true
	}
	at, mask := f.locate(key)
	return le.Uint64(f[at:])&mask == mask
}
