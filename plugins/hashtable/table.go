package hashtable

import (
	"math"

	"tridentctl/plugins/internal/bigarray"
	"tridentctl/plugins/tuple"
)

// Missing is the id that Find gives a key that the table lacks.
const Missing = math.MaxUint32

const (
	// stride keys are hashed, and their buckets fetched, before any is compared, so
	// that their cache misses overlap.
	stride      = 256
	bucketSlots = 8
	taken       = 1 << 31
)

// Table gives each distinct key an id: 0, 1, 2 in order of first appearance.
// The zero value is an empty table. Find may overlap with itself only.
type Table struct {
	keys Keys // by id
	// A slot is 0, or an id in the bits that index the slots and a tag in the rest: the bit taken, and
	// more of the key's hash. Probing is linear from the start of a bucket, which is compared at once.
	slots   []uint32
	removed int
	// collides is set once two long keys have had the same hash, which only probePlain can tell apart.
	collides bool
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
	if len(t.slots) > 16*t.Len() { // growing again costs less than clearing them all each time
		t.slots = t.slots[:0]
	}
	clear(t.slots)
	t.keys.Reset()
	t.removed, t.collides = 0, false
}

// markOf returns a key's tag, with the first slot of its bucket in place of an id.
func markOf(hash uint64, mask uint32) uint32 {
	return taken | uint32(hash>>(32-shardBits))&^mask | uint32(hash)&mask&^(bucketSlots-1)
}

// Intern sets ids[i] to the id of key rows[i] of keys, adding those that are new.
func (t *Table) Intern(keys *Keys, rows, ids []uint32) {
	if len(rows) > tuple.ChunkRows { // a caller with a chunk at a time keeps the table warm itself
		bigarray.Warm(t.slots, len(rows))
		bigarray.Warm(t.keys.keys, len(rows))
		bigarray.Warm(t.keys.arena, len(rows))
	}
	for start := 0; start < len(rows); start += stride {
		end := min(start+stride, len(rows))
		t.reserve(end - start)
		t.probe(keys, rows[start:end], ids[start:end], true)
	}
}

// Find sets ids[i] to the id of key rows[i] of keys, or to Missing.
func (t *Table) Find(keys *Keys, rows, ids []uint32) {
	if t.Len() == 0 {
		for i := range rows {
			ids[i] = Missing
		}
		return
	}
	for start := 0; start < len(rows); start += stride {
		end := min(start+stride, len(rows))
		t.probe(keys, rows[start:end], ids[start:end], false)
	}
}

// probePlain looks up at most stride keys. If it adds those that are new, there must be room for them.
func (t *Table) probePlain(keys *Keys, rows, ids []uint32, adds bool) {
	slots, mask := t.slots, uint32(len(t.slots)-1)
	var marks [stride]uint32
	for i, row := range rows {
		marks[i] = markOf(keys.keys[row].hash(), mask)
	}
	for i := range rows { // a loop that does nothing else has many cache misses under way at once
		ids[i] = slots[marks[i]&mask]
	}
	for i, row := range rows {
		ids[i] = t.probeOne(keys, keys.keys[row], marks[i], adds)
	}
}

func (t *Table) probeOne(keys *Keys, k key, mark uint32, adds bool) uint32 {
	slots, mask := t.slots, uint32(len(t.slots)-1)
	at, tag := mark&mask, mark&^mask
	for ; slots[at] != 0; at = (at + 1) & mask {
		if id := slots[at] ^ tag; id <= mask && t.keys.equal(t.keys.keys[id], keys, k) {
			return id
		}
	}
	if !adds {
		return Missing
	}
	if k.hi >= longKey {
		k = t.keys.storeLong(k.lo, keys.long(k))
	}
	slots[at] = tag | uint32(t.Len())
	t.keys.keys = append(t.keys.keys, k)
	return slots[at] & mask
}

// capacityOf returns how many keys so many slots take. Few buckets then overflow.
func capacityOf(slots int) int { return slots / 4 * 3 }

// reserve makes room for n more keys.
func (t *Table) reserve(n int) {
	if t.Room() < n {
		t.grow(n)
	}
}

func (t *Table) grow(n int) {
	t.keys.reserve(n)
	size := max(len(t.slots), bucketSlots)
	for capacityOf(size) < t.Len()+n {
		size *= 2
	}
	if size > len(t.slots) {
		t.rehash(size)
	}
}

func (t *Table) rehash(size int) {
	slots, mask := t.slots, uint32(size-1)
	if size <= cap(slots) {
		slots = slots[:size]
		clear(slots)
	} else {
		slots = bigarray.Make[uint32](size, size)
	}
	filled := make([]uint8, size/bucketSlots) // by bucket, which spares a search for its first free slot
	for id, k := range t.keys.keys {
		if k.tag() == tagRemoved {
			continue
		}
		mark := markOf(k.hash(), mask)
		at := mark & mask
		for filled[at/bucketSlots] == bucketSlots {
			at = (at + bucketSlots) & mask
		}
		used := &filled[at/bucketSlots]
		slots[at+uint32(*used)] = mark&^mask | uint32(id)
		*used++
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
func (t *Table) Room() int { return min(cap(t.keys.keys), capacityOf(len(t.slots))) - t.Len() }
