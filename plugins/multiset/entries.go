package multiset

import "encoding/binary"

// shortBytes is the length up to which a member is moved in one piece of fixed size.
const shortBytes = 32

// Entries is members with their counts, packed as in the stored form of a set. It must be well formed.
type Entries []byte

// Cut takes the first entry.
func (e Entries) Cut() (member []byte, count int64, rest Entries) {
	member, count, end := leaf(e).entryAt(0)
	return member, count, e[end:]
}

// All yields each member and its count.
func (e Entries) All(yield func(member []byte, count int64) bool) {
	for at := 0; at < len(e); {
		member, count, end := leaf(e).entryAt(at)
		if !yield(member, count) {
			return
		}
		at = end
	}
}

// HasSeveral reports whether there is more than one entry.
func (e Entries) HasSeveral() bool { return len(e) > 0 && leaf(e).hasSeveral() }

// Total returns the sum of the counts.
func (e Entries) Total() int64 { return leaf(e).total() }

// HasNegative reports whether any count is below zero.
func (e Entries) HasNegative() bool {
	for _, count := range e.All {
		if count < 0 {
			return true
		}
	}
	return false
}

// AppendEntry appends the entry of a member. It may overwrite dst's spare capacity.
func AppendEntry(dst, member []byte, count int64) []byte {
	at, n, zigzag := len(dst), len(member), uint64(count<<1^count>>63)
	if n > shortBytes || zigzag >= 0x80 || cap(member) < shortBytes || cap(dst)-at < shortBytes+2 {
		return appendEntry(dst, member, count)
	}
	room, short := dst[at:at+shortBytes+2], member[:shortBytes]
	room[0] = byte(n)
	*(*[16]byte)(room[1:]) = [16]byte(short)
	*(*[16]byte)(room[17:]) = [16]byte(short[16:])
	room[1+n] = byte(zigzag)
	return dst[:at+n+2]
}

func appendEntry(dst, member []byte, count int64) []byte {
	return binary.AppendVarint(append(binary.AppendUvarint(dst, uint64(len(member))), member...), count)
}
