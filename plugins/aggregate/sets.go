package aggregate

import (
	"bytes"
	"math"
	"math/bits"
	"math/rand/v2"

	"tridentctl/plugins/tuple"
)

// tableSeed differs in each process, so input cannot be made to collide in a table.
// Nothing stored depends on it.
var tableSeed = rand.Uint64()

// sets holds a set for each group, all in one hash table. A member is a word,
// or else a key with its hash as the word; one sets never mixes the two.
type sets struct {
	chains
	members []member // one for each entry
	keyEnds []int    // where each entry's key ends in keys
	keys    []byte
	slots   []uint32 // entry+1, or 0; at most half are in use
}

type member struct {
	word  uint64
	group uint32
}

func (m member) hash() uint64 {
	high, low := bits.Mul64(m.word^tableSeed, 0x9e3779b97f4a7c15)
	high, low = bits.Mul64(high^low^uint64(m.group), 0xd6e8feb86659fd93)
	return high ^ low
}

func (s *sets) Reset() {
	s.reset()
	// Leaving slots empty defers clearing them to growth, which pays for it.
	s.members, s.keyEnds, s.keys, s.slots = s.members[:0], s.keyEnds[:0], s.keys[:0], s.slots[:0]
}

// key returns an entry's key, or nil if members are plain words.
func (s *sets) key(entry uint32) []byte {
	switch {
	case len(s.keyEnds) == 0:
		return nil
	case entry == 0:
		return s.keys[:s.keyEnds[0]]
	default:
		return s.keys[s.keyEnds[entry-1]:s.keyEnds[entry]]
	}
}

// insert adds a member to group g unless it is there, and returns its entry. A key is never empty.
func (s *sets) insert(g uint32, word uint64, key []byte) uint32 {
	if 2*len(s.members) >= len(s.slots) {
		s.doubleSlots()
	}
	m, mask := member{word, g}, uint64(len(s.slots)-1)
	slot := m.hash() & mask
	for ; s.slots[slot] != 0; slot = (slot + 1) & mask {
		if entry := s.slots[slot] - 1; s.members[entry] == m && bytes.Equal(s.key(entry), key) {
			return entry
		}
	}
	s.link(g)
	s.members = append(s.members, m)
	s.slots[slot] = uint32(len(s.members))
	if len(key) > 0 {
		s.keys = append(s.keys, key...)
		s.keyEnds = append(s.keyEnds, len(s.keys))
	}
	return uint32(len(s.members) - 1)
}

func (s *sets) doubleSlots() {
	s.slots = grow(s.slots[:0], max(8, 2*len(s.slots)))
	mask := uint64(len(s.slots) - 1)
	for entry, m := range s.members {
		slot := m.hash() & mask
		for s.slots[slot] != 0 {
			slot = (slot + 1) & mask
		}
		s.slots[slot] = uint32(entry + 1)
	}
}

// wordOf returns row i of a vector of ints or floats as a word that equal values share.
func wordOf(v *tuple.Vector, i int) uint64 {
	if v.Type.Layout() == tuple.FloatLayout {
		return math.Float64bits(withoutNegativeZero(v.Floats[i]))
	}
	return uint64(v.Ints[i])
}

func withoutNegativeZero(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x
}
