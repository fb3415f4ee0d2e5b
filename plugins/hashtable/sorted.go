package hashtable

import (
	"bytes"
	"encoding/binary"

	"tridentctl/plugins/tuple"
)

// The methods in this file are for keeping keys in files that are sorted by hash.

// Hash returns the hash of key i, whose top bits are its shard. It is the same in every run.
func (ks *Keys) Hash(i int) uint64 { return ks.keys[i].hash() }

// Equal reports whether two of the list's keys are the same.
func (ks *Keys) Equal(i, j uint32) bool { return ks.equal(ks.keys[i], ks, ks.keys[j]) }

// Take adds the given keys of another list.
func (ks *Keys) Take(from *Keys, rows []uint32) {
	added := ks.extend(len(rows))
	for i, row := range rows {
		k := from.keys[row]
		if k.hi >= longKey {
			k = ks.storeLong(k.lo, from.long(k))
		}
		added[i] = k
	}
}

// IndexIn returns the place of key i among the keys whose stored form is all of src, or -1.
// That costs much less than decoding them.
func (ks *Keys) IndexIn(i uint32, src []byte) (int, error) {
	var buffer [16]byte
	if ks.keys[i].tag() == tagNil {
		return indexOf(0, nil, src)
	}
	content := ks.content(ks.keys[i], &buffer)
	return indexOf(uint64(len(content))+1, content, src)
}

// indexOf is IndexIn for a key that would be stored as the given tag and content.
func indexOf(wantTag uint64, content, src []byte) (int, error) {
	// The last bytes of keys differ most often.
	tail := uint64(0)
	if len(content) >= 8 {
		tail = le.Uint64(content[len(content)-8:])
	}
	place, at := 0, 0
	// While keys have the wanted length, where the next one starts waits for no load.
	for step := int(wantTag); 8 < step && step < 0x80 && at+step <= len(src) && src[at] == byte(step); place, at = place+1, at+step {
		if le.Uint64(src[at+step-8:]) == tail && bytes.Equal(src[at+1:at+step], content) {
			return place, nil
		}
	}
	for ; at < len(src); place++ {
		tag, size := uint64(src[at]), 1
		if tag >= 0x80 {
			tag, size = binary.Uvarint(src[at:])
		}
		if size <= 0 || tag > uint64(len(src)-at-size)+1 {
			return -1, tuple.ErrMalformed
		}
		start := at + size
		at = start + int(max(tag, 1)) - 1
		if tag == wantTag && (tag <= 8 || le.Uint64(src[at-8:]) == tail) && bytes.Equal(src[start:at], content) {
			return place, nil
		}
	}
	return -1, nil
}
