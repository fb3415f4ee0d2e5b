package hashtable

import "runtime"

// guess sets ids[i] to the likeliest id of key rows[i], without a branch on the data,
// and returns the places at which that is not the key.
func (t *Table) guess(keys *Keys, rows, ids []uint32, unsure *[stride]uint8) []uint8 {
	if t.Len() == 0 {
		for i := range rows {
			unsure[i] = uint8(i)
		}
		return unsure[:len(rows)]
	}
	ids = ids[:len(rows)]
	if t.isSparse() {
		t.firstSlots(keys.keys, rows, ids)
	} else {
		t.likelySlots(keys.keys, rows, ids)
		touchKeys(t.keys.keys, ids)
	}
	places := listUnequal(t.keys.keys, keys.keys, rows, ids, unsure)
	if len(t.keys.arena) == 0 || len(keys.arena) == 0 {
		return places
	}
	return t.settleLong(keys, rows, ids, places)
}

// isSparse reports whether the table is small, and nearly every key is in its first slot.
func (t *Table) isSparse() bool { return len(t.slots) <= sparseSlots && len(t.slots) >= 8*t.Len() }

// firstSlots is for a table that is in cache and sparse.
func (t *Table) firstSlots(given []key, rows, ids []uint32) {
	slots, mask := t.slots, uint32(len(t.slots)-1)
	for i, row := range rows {
		ids[i] = max(slots[uint32(given[row].hash())&mask]&mask, 1) - 1
	}
}

// likelySlots takes the first of two slots that has the key's tag. Loops that miss the
// cache do nothing else, here and below, so that many misses are under way at once.
func (t *Table) likelySlots(given []key, rows, ids []uint32) {
	slots, mask := t.slots, uint32(len(t.slots)-1)
	var marks [stride]uint32 // the key's tag and first slot
	for i, row := range rows {
		hash := given[row].hash()
		marks[uint8(i)] = slotTag(hash, mask) | uint32(hash)&mask
	}
	for i, mark := range marks[:len(ids)] {
		ids[i] = slots[mark&mask]
	}
	for i, mark := range marks[:len(ids)] {
		first, second := ids[i], slots[(mark+1)&mask]
		first &= uint32((int64(first^mark) - int64(mask) - 1) >> 63)
		second &= uint32((int64(second^mark) - int64(mask) - 1) >> 63)
		second &= uint32((int64(first) - 1) >> 63)
		ids[i] = max((first|second)&mask, 1) - 1
	}
}

func touchKeys(own []key, ids []uint32) {
	var touched uint64
	for _, id := range ids {
		touched += own[id].lo
	}
	runtime.KeepAlive(touched)
}

// listUnequal lists the places where the guess differs, and those of long keys.
func listUnequal(own, given []key, rows, ids []uint32, unsure *[stride]uint8) []uint8 {
	n := 0
	for i, row := range rows {
		have, want := own[ids[i]], given[row]
		isLong := (want.hi>>tagShift + 1) >> 8
		differs := (have.lo ^ want.lo) | (have.hi ^ want.hi) | isLong
		unsure[uint8(n)] = uint8(i)
		n += int((differs | -differs) >> 63)
	}
	return unsure[:n]
}

// settleLong takes out of places the long keys that were guessed rightly.
func (t *Table) settleLong(keys *Keys, rows, ids []uint32, places []uint8) []uint8 {
	if len(t.keys.arena) > cachedArena || len(keys.arena) > cachedArena {
		t.keys.touchLong(ids, places)
		keys.touchLong(rows, places)
	}
	n := 0
	for _, i := range places {
		if !t.keys.equal(t.keys.keys[ids[i]], keys, keys.keys[rows[i]]) {
			places[n] = i
			n++
		}
	}
	return places[:n]
}

// cachedArena is the most bytes of long keys that are taken to be in cache.
const cachedArena = 128 << 10

// touchLong brings the first bytes of the long keys among rows[places] into cache.
func (ks *Keys) touchLong(rows []uint32, places []uint8) {
	arena, last := ks.arena, uint64(len(ks.arena)-1)
	var starts [stride]uint64
	for n, i := range places {
		hi := ks.keys[rows[i]].hi
		starts[uint8(n)] = hi &^ longKey & -((hi>>tagShift + 1) >> 8)
	}
	var touched byte
	for _, start := range starts[:len(places)] {
		touched += arena[start] + arena[min(start+63, last)]
	}
	runtime.KeepAlive(touched)
}
