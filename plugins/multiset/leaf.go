package multiset

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// leaf is entries in rising order, packed so that they hold no pointer. An entry is
// a uvarint length, the member, and its count as a varint that is never zero.
type leaf []byte

// entryAt returns the entry that starts at an offset, and where it ends.
func (l leaf) entryAt(at int) (member []byte, count int64, end int) {
	length, size := uint64(l[at]), 1 // most lengths and counts take one byte
	if length >= 0x80 {
		length, size = binary.Uvarint(l[at:])
	}
	end = at + size + int(length)
	member = l[at+size : end : end]
	if l[end] < 0x80 {
		return member, int64(l[end]>>1) ^ -int64(l[end]&1), end + 1
	}
	count, size = binary.Varint(l[end:])
	return member, count, end + size
}

// EntryBytes returns the size of a member's entry, which is 0 if its count is.
func EntryBytes(member []byte, count int64) int {
	if count == 0 {
		return 0
	}
	return uvarintBytes(uint64(len(member))) + len(member) + uvarintBytes(uint64(count<<1^count>>63))
}

func uvarintBytes(x uint64) int { return (bits.Len64(x|1) + 6) / 7 }

// find returns the bounds and the count of a member's entry. If it has none, both
// bounds are where it belongs.
func (l leaf) find(member []byte) (start, end int, count int64) {
	for start < len(l) {
		other, count, end := l.entryAt(start)
		if order := bytes.Compare(other, member); order == 0 {
			return start, end, count
		} else if order > 0 {
			break
		}
		start = end
	}
	return start, start, 0
}

func (l *leaf) add(member []byte, n int64) int64 {
	start, end, count := l.find(member)
	var buffer [64]byte
	entry := buffer[:0]
	if count += n; count != 0 {
		entry = appendEntry(entry, member, count)
	}
	if *l = slices.Replace(*l, start, end, entry...); len(*l) == 0 {
		*l = nil
	}
	return count
}

func (l leaf) hasSeveral() bool {
	_, _, end := l.entryAt(0)
	return end < len(l)
}

// split cuts a leaf of several entries near its middle, and returns the greater part.
func (l *leaf) split() leaf {
	_, _, cut := l.entryAt(0)
	for {
		_, _, next := l.entryAt(cut)
		if next > len(*l)/2 {
			break
		}
		cut = next
	}
	whole := *l
	*l = bytes.Clone(whole[:cut]) // with members that arrive in order, the spare room would never be used
	return whole[:copy(whole, whole[cut:])]
}

// appendSum appends the entries of the sum of a leaf and some changes. It stops at a count that
// would be negative, and then returns false.
func (l leaf) appendSum(dst, changes leaf) (_ leaf, ok bool) {
	for member, count := range Entries(changes).All {
		start, end, had := l.find(member)
		dst, l, count = append(dst, l[:start]...), l[end:], count+had
		if count < 0 {
			return dst, false
		}
		if count > 0 {
			dst = appendEntry(dst, member, count)
		}
	}
	return append(dst, l...), true
}

func (l leaf) total() (total int64) {
	for _, count := range Entries(l).All {
		total += count
	}
	return total
}
