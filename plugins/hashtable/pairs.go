package hashtable

import (
	"unsafe"

	"tridentctl/plugins/tuple"
)

// Pair is a key that its user has already made into two words. High must be below 1<<56. A table
// that holds pairs holds no other keys, and they have no stored form.
type Pair struct{ Low, High uint64 }

// InternPair returns the id of a pair, and adds it if it is new.
func (t *Table) InternPair(p Pair) uint32 {
	t.reserve(1)
	k := key{p.Low, p.High}
	return t.probeOne(nil, k, markOf(k.hash(), uint32(len(t.slots)-1)), true)
}

// InternPairs adds those pairs that are new.
func (t *Table) InternPairs(pairs []Pair) {
	keys := Keys{keys: unsafe.Slice((*key)(unsafe.Pointer(unsafe.SliceData(pairs))), len(pairs))}
	var ids [stride]uint32
	for ; len(keys.keys) > 0; keys.keys = keys.keys[min(stride, len(keys.keys)):] {
		rows := tuple.Sequence(min(stride, len(keys.keys)))
		t.reserve(len(rows))
		t.probe(&keys, rows, ids[:len(rows)], true)
	}
}

// Pair returns the pair that has an id.
func (t *Table) Pair(id uint32) Pair { return Pair{t.keys.keys[id].lo, t.keys.keys[id].hi} }
