package hashtable

import (
	"math"

	"tridentctl/plugins/internal/bigarray"
	"tridentctl/plugins/tuple"
)

// Missing is the id that Find gives a key that the table lacks.
const Missing = math.MaxUint32

const (
	// stride keys are hashed, and their slots loaded, before any is compared, so
	// that their cache misses overlap.
	stride   = 256
	minSlots = 8
	// A table that fits in cache is kept sparse, as a collision costs more than the space.
	sparseSlots = 1 << 13
)

// Table gives each distinct key an id: 0, 1, 2 in order of first appearance.
// The zero value is an empty table. Find may overlap with itself only.
type Table struct {
	keys Keys // by id
	// A slot is 0, or id+1 in the bits that index the slots and more of the key's
	// hash in the rest. Probing is linear.
	slots   []uint32
	removed int
}

// Keys returns the table's keys, by id. The caller must not change them.
func (t *Table) Keys() *Keys { return &t.keys }

// Len returns the number of ids given out, those of removed keys included.
func (t *Table) Len() int { return t.keys.Len() }

// Removed returns the number of ids whose keys were removed.
func (t *Table) Removed() int { return t.removed }

// IsRemoved reports whether the key with this id was removed.
func (t *Table) IsRemoved(id uint32) bool { return t.keys.keys[id].tag() == tagRemoved }

// Reset empties the table and keeps its memory.
func (t *Table) Reset() {
	if t.Len() > 0 {
		t.keys.Reset()
		clear(t.slots)
		t.removed = 0
	}
}

func slotTag(hash uint64, mask uint32) uint32 { return uint32(hash>>(32-shardBits)) &^ mask }

// Intern sets ids[i] to the id of key rows[i] of keys, adding those that are new.
func (t *Table) Intern(keys *Keys, rows, ids []uint32) {
	if len(rows) > tuple.ChunkRows { // a caller with a chunk at a time keeps the table warm itself
		bigarray.Warm(t.slots, len(rows))
		bigarray.Warm(t.keys.keys, len(rows))
		bigarray.Warm(t.keys.arena, len(rows))
	}
	var unsure [stride]uint8
	for start := 0; start < len(rows); start += stride {
		end := min(start+stride, len(rows))
		t.reserve(end - start)
		for _, i := range t.guess(keys, rows[start:end], ids[start:end], &unsure) {
			ids[start+int(i)] = t.intern(keys, keys.keys[rows[start+int(i)]])
		}
	}
}

// Find sets ids[i] to the id of key rows[i] of keys, or to Missing.
func (t *Table) Find(keys *Keys, rows, ids []uint32) {
	var unsure [stride]uint8
	for start := 0; start < len(rows); start += stride {
		end := min(start+stride, len(rows))
		for _, i := range t.guess(keys, rows[start:end], ids[start:end], &unsure) {
			ids[start+int(i)] = t.find(keys, keys.keys[rows[start+int(i)]])
		}
	}
}

// probe returns the slot that holds k, or else the empty one where it belongs.
func (t *Table) probe(keys *Keys, k key, hash uint64) *uint32 {
	mask := uint32(len(t.slots) - 1)
	tag := slotTag(hash, mask)
	for at := uint32(hash) & mask; ; at = (at + 1) & mask {
		slot := &t.slots[at]
		if *slot == 0 || *slot&^mask == tag && t.keys.equal(t.keys.keys[*slot&mask-1], keys, k) {
			return slot
		}
	}
}

func (t *Table) find(keys *Keys, k key) uint32 {
	if len(t.slots) == 0 {
		return Missing
	}
	return *t.probe(keys, k, k.hash())&uint32(len(t.slots)-1) - 1 // an empty slot gives Missing
}

func (t *Table) intern(keys *Keys, k key) uint32 {
	hash, mask := k.hash(), uint32(len(t.slots)-1)
	slot := t.probe(keys, k, hash)
	if *slot == 0 {
		if k.hi >= longKey {
			k = t.keys.storeLong(k.lo, keys.long(k))
		}
		t.keys.keys = append(t.keys.keys, k)
		*slot = slotTag(hash, mask) | uint32(t.Len())
	}
	return *slot&mask - 1
}

// reserve makes room for n more keys.
func (t *Table) reserve(n int) {
	t.keys.reserve(n)
	size := max(len(t.slots), minSlots)
	for size < max(2*(t.Len()+n), min(16*t.Len(), sparseSlots)) {
		size *= 2
	}
	if size == len(t.slots) {
		return
	}
	slots, mask := bigarray.Make[uint32](size, size), uint32(size-1)
	for id, k := range t.keys.keys {
		if k.tag() == tagRemoved {
			continue
		}
		hash := k.hash()
		at := uint32(hash) & mask
		for slots[at] != 0 {
			at = (at + 1) & mask
		}
		slots[at] = slotTag(hash, mask) | uint32(id+1)
	}
	t.slots = slots
}

// Remove forgets the key with this id. The id is not given out again, and its
// space stays in use, so a caller that removes much moves the rest to a new table.
func (t *Table) Remove(id uint32) {
	if !t.IsRemoved(id) {
		// The slot stays taken, so that probes for other keys still pass over it.
		t.keys.keys[id] = key{hi: tagRemoved << tagShift}
		t.removed++
	}
}

// MemoryBytes returns the memory that the table holds.
func (t *Table) MemoryBytes() int { return t.keys.MemoryBytes() + bigarray.Bytes(t.slots) }

// Room returns about how many more keys the table can take before its memory doubles.
func (t *Table) Room() int { return min(cap(t.keys.keys), len(t.slots)/2) - t.Len() }
