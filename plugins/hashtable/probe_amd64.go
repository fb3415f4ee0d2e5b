package hashtable

import (
	"bytes"

	"golang.org/x/sys/cpu"
)

//go:generate go -C internal/gen run . -out ../../probe_amd64.s -pkg hashtable

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

// cachedKeys is the most keys that are taken to be in cache.
const cachedKeys = 16 << 10

// probe does what probePlain does, for at least one key.
func (t *Table) probe(keys *Keys, rows, ids []uint32, adds bool) {
	if !hasAVX2 || t.collides {
		t.probePlain(keys, rows, ids, adds)
		return
	}
	var buffer [stride]uint32
	marks, had := buffer[:len(rows)], t.keys
	if !markAVX2(marks, rows, keys.keys, t.slots) {
		panic("hashtable: a row is not in the list of keys")
	}
	if t.Len() > cachedKeys {
		prefetchKeysAVX2(marks, t.slots, t.keys.keys)
	}
	if count := probeAVX2(marks, rows, ids[:len(rows)], keys.keys, t.keys.keys, t.slots, adds); adds {
		t.keys.keys = t.keys.keys[:count]
	}
	if len(keys.arena) == 0 || t.settleLong(keys, rows, ids, uint32(had.Len())) {
		return
	}
	if adds {
		t.keys, t.collides = had, true
		t.rehash(len(t.slots))
	}
	t.probePlain(keys, rows, ids, adds)
}

// settleLong follows probeAVX2, which knows long keys only by their hashes. It copies the bytes of
// those that got ids from firstNew on, and reports whether the others are the keys that they were taken for.
func (t *Table) settleLong(keys *Keys, rows, ids []uint32, firstNew uint32) bool {
	prefetchLongSSE(rows, keys.keys, keys.arena)
	if firstNew > 0 {
		prefetchLongSSE(ids[:len(rows)], t.keys.keys[:firstNew], t.keys.arena)
	}
	next := firstNew
	for i, row := range rows {
		switch k, id := keys.keys[row], ids[i]; {
		case id == next:
			if next++; k.hi >= longKey {
				t.keys.keys[id] = t.keys.storeLong(k.lo, keys.long(k))
			}
		case k.hi >= longKey && id != Missing && !bytes.Equal(keys.long(k), t.keys.long(t.keys.keys[id])):
			return false
		}
	}
	return true
}

// markAVX2 sets marks[i] to markOf key rows[i], and starts to fetch its bucket.
//
//go:noescape
func markAVX2(marks, rows []uint32, given []key, slots []uint32) (inRange bool)

// prefetchKeysAVX2 starts to fetch, for each mark, the first key of its bucket that has its tag.
//
//go:noescape
func prefetchKeysAVX2(marks, slots []uint32, own []key)

// probeAVX2 puts new keys in the spare capacity of own, and returns its new length.
//
//go:noescape
func probeAVX2(marks, rows, ids []uint32, given, own []key, slots []uint32, adds bool) (count int)

// prefetchLongSSE starts to fetch the bytes of those keys that are long. It passes over rows that are out of range.
//
//go:noescape
func prefetchLongSSE(rows []uint32, keys []key, arena []byte)
