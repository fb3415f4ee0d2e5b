package hashtable

import (
	"bytes"

	"golang.org/x/sys/cpu"

	"tridentctl/plugins/tuple"
)

//go:generate go -C internal/gen run . -out ../../kernels_amd64.s -pkg hashtable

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
	var places [stride]uint8
	longs := markAVX2(marks, rows, keys.keys, t.slots, &places)
	if longs < 0 {
		panic("hashtable: a row is not in the list of keys")
	}
	if t.Len() > cachedKeys {
		prefetchKeysAVX2(marks, t.slots, t.keys.keys)
	}
	if count := probeAVX2(marks, rows, ids[:len(rows)], keys.keys, t.keys.keys, t.slots, adds); adds {
		t.keys.keys = t.keys.keys[:count]
	}
	if longs == 0 || t.settleLong(keys, rows, ids, places[:longs], uint32(had.Len())) {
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
func (t *Table) settleLong(keys *Keys, rows, ids []uint32, places []uint8, firstNew uint32) bool {
	prefetchLongSSE(places, rows, keys.keys, keys.arena)
	if firstNew > 0 {
		prefetchLongSSE(places, ids, t.keys.keys[:firstNew], t.keys.arena)
	}
	for _, i := range places {
		switch k, id := keys.keys[rows[i]], ids[i]; {
		case id == Missing:
		case id >= firstNew:
			t.keys.keys[id], firstNew = t.keys.storeLong(k.lo, keys.long(k)), id+1
		case !bytes.Equal(keys.long(k), t.keys.long(t.keys.keys[id])):
			return false
		}
	}
	return true
}

// inlineTexts does what inlineTextsPlain does, for at least one key.
func inlineTexts(keys []key, spans []tuple.Span, text []byte) int {
	if !hasAVX2 {
		return inlineTextsPlain(keys, spans, text)
	}
	return inlineTextsAVX2(keys, spans[:len(keys)], text, &inlineMasks)
}

//go:noescape
func inlineTextsAVX2(keys []key, spans []tuple.Span, text []byte, masks *[maxInline + 1]key) (count int)

// markAVX2 sets marks[i] to markOf key rows[i], and starts to fetch its bucket. It lists the places
// of the long keys and returns how many they are, or -1 if a row is out of range.
//
//go:noescape
func markAVX2(marks, rows []uint32, given []key, slots []uint32, longs *[stride]uint8) (count int)

// prefetchKeysAVX2 starts to fetch, for each mark, the first key of its bucket that has its tag.
//
//go:noescape
func prefetchKeysAVX2(marks, slots []uint32, own []key)

// probeAVX2 puts new keys in the spare capacity of own, and returns its new length.
//
//go:noescape
func probeAVX2(marks, rows, ids []uint32, given, own []key, slots []uint32, adds bool) (count int)

// prefetchLongSSE starts to fetch the bytes of the long keys among rows[places]. It passes over rows that are out of range.
//
//go:noescape
func prefetchLongSSE(places []uint8, rows []uint32, keys []key, arena []byte)
