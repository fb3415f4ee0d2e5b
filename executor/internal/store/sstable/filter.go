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
		h := mix(key)
		word := f[f.offsetOf(h):]
		le.PutUint64(word, le.Uint64(word)|maskOf(h))
	}
	return f
}

// mix comes before any use of a key, since those of one page share their high bits.
func mix(key uint64) uint64 {
	high, low := bits.Mul64(key, 0x9e3779b97f4a7c15)
	return (high ^ low) * 0xbf58476d1ce4e5b9
}

func (f filter) offsetOf(h uint64) uint64 {
	return (h >> 32) * uint64(len(f)/filterWordSize) >> 32 * filterWordSize
}

func maskOf(h uint64) uint64 {
	return 1<<(h>>2&63) | 1<<(h>>8&63) | 1<<(h>>14&63) | 1<<(h>>20&63) | 1<<(h>>26&63)
}

// sieve tests many keys against a filter at once. The zero value is ready for use.
type sieve struct {
	mixed, words []uint64
	places       []uint32
}

// pass returns the places of the keys that a filter may have, counted from first. They are lent until the next call.
func (s *sieve) pass(f filter, keys []uint64, first int) []uint32 {
	n := len(keys)
	s.mixed, s.words, s.places = slices.Grow(s.mixed[:0], n), slices.Grow(s.words[:0], n), slices.Grow(s.places[:0], n)
	mixed, words, places := s.mixed[:n], s.words[:n], s.places[:n]
	if len(f) == 0 {
		for i := range places {
			places[i] = uint32(first + i)
		}
		return places
	}
	for i, key := range keys {
		mixed[i] = mix(key)
		words[i] = f.offsetOf(mixed[i])
	}
	for i, at := range words { // a loop that does nothing else has many cache misses under way at once
		words[i] = le.Uint64(f[at : at+filterWordSize])
	}
	n = 0
	for i, h := range mixed {
		places[n] = uint32(first + i)
		if maskOf(h)&^words[i] == 0 {
			n++
		}
	}
	return places[:n]
}
