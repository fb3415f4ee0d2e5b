package aggregate

import (
	"bytes"
	"math"
	"math/rand/v2"

	"tridentctl/plugins/hashtable"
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
	members hashtable.Table // whose ids are the entries
	keyEnds []int           // where each entry's key ends in keys
	keys    []byte
}

func memberOf(g uint32, word uint64) hashtable.Pair {
	return hashtable.Pair{Low: word ^ tableSeed, High: uint64(g)}
}

// word returns an entry's word.
func (s *sets) word(entry uint32) uint64 { return s.members.Pair(entry).Low ^ tableSeed }

func (s *sets) Reset() {
	s.reset()
	s.members.Reset()
	s.keyEnds, s.keys = s.keyEnds[:0], s.keys[:0]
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
	// Keys that share a hash are told apart by a number above the group.
	for member := memberOf(g, word); ; member.High += 1 << 32 {
		entry := s.members.InternPair(member)
		if int(entry) == len(s.previous) {
			s.link(g)
			if len(key) > 0 {
				s.keys = append(s.keys, key...)
				s.keyEnds = append(s.keyEnds, len(s.keys))
			}
			return entry
		}
		if bytes.Equal(s.key(entry), key) {
			return entry
		}
	}
}

// insertStride members are inserted together, so that their cache misses overlap.
const insertStride = 256

// insertWords inserts members that have no keys.
func (s *sets) insertWords(members []hashtable.Pair) {
	s.members.InternPairs(members)
	s.previous = bigarray.Grow(s.previous, s.members.Len()-len(s.previous))
	for entry := len(s.previous); entry < s.members.Len(); entry++ {
		s.link(uint32(s.members.Pair(uint32(entry)).High))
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
