package aggregate

import (
	"bytes"
	"math"
	"math/bits"
	"math/rand/v2"

	"tridentctl/plugins/internal/bigarray"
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
	// A slot is 0, or entry+1 in the bits that index the slots and more of the member's hash
	// in the rest. At most half are in use.
	slots []uint32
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
	s.reserve(1)
	m := member{word, g}
	return s.insertHashed(m, m.hash(), key)
}

// insertHashed needs room to have been reserved.
func (s *sets) insertHashed(m member, hash uint64, key []byte) uint32 {
	slots, mask := s.slots, uint32(len(s.slots)-1)
	at, tag := uint32(hash)&mask, slotTag(hash, mask)
	for ; slots[at] != 0; at = (at + 1) & mask {
		entry := slots[at]&mask - 1
		if slots[at]&^mask == tag && s.members[entry] == m && (len(key) == 0 || bytes.Equal(s.key(entry), key)) {
			return entry
		}
	}
	s.link(m.group)
	s.members = append(s.members, m)
	slots[at] = tag | uint32(len(s.members))
	if len(key) > 0 {
		s.keys = append(s.keys, key...)
		s.keyEnds = append(s.keyEnds, len(s.keys))
	}
	return uint32(len(s.members) - 1)
}

func slotTag(hash uint64, mask uint32) uint32 { return uint32(hash>>32) &^ mask }

// insertStride members have their slots loaded before any is inserted, so that the cache misses overlap.
const insertStride = 128

// insertWords inserts at most insertStride members that have no keys.
func (s *sets) insertWords(members []member) {
	s.reserve(len(members))
	var hashes [insertStride]uint64
	var found [insertStride]uint32
	slots, mask := s.slots, uint32(len(s.slots)-1)
	for i, m := range members {
		hashes[i] = m.hash()
	}
	for i, hash := range hashes[:len(members)] {
		found[i] = slots[uint32(hash)&mask]
	}
	// The members that are not in their first slots are listed without a branch on the data.
	var unsure [insertStride]uint8
	n, held := 0, s.members[:max(len(s.members), 1)]
	for i, m := range members {
		entry := found[i] & mask
		if found[i]&^mask != slotTag(hashes[i], mask) {
			entry = 0
		}
		other := held[max(entry, 1)-1]
		differs := (other.word ^ m.word) | uint64(other.group^m.group) | (uint64(entry)-1)>>63
		unsure[n%insertStride] = uint8(i)
		n += int((differs | -differs) >> 63)
	}
	for _, i := range unsure[:n] {
		s.insertHashed(members[i], hashes[i], nil)
	}
}

// reserve makes room for n more members, and for at least one.
func (s *sets) reserve(n int) {
	if 2*(len(s.members)+n) >= len(s.slots) {
		s.growSlots(len(s.members) + n)
	}
}

func (s *sets) growSlots(members int) {
	s.slots = grow(s.slots[:0], max(8, 1<<bits.Len(uint(2*members))))
	room := len(s.slots)/2 - len(s.members)
	s.members, s.previous = bigarray.Grow(s.members, room), bigarray.Grow(s.previous, room)
	slots, mask := s.slots, uint32(len(s.slots)-1)
	for entry, m := range s.members {
		hash := m.hash()
		at := uint32(hash) & mask
		for slots[at] != 0 {
			at = (at + 1) & mask
		}
		slots[at] = slotTag(hash, mask) | uint32(entry+1)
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
