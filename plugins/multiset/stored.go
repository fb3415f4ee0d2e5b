package multiset

import (
	"bytes"
	"encoding/binary"

	"tridentctl/plugins/tuple"
)

// Encode appends the set's stored form: its entries in rising order, each a uvarint
// length, the member and a varint count, and then an empty member with the count 0.
func (s *Set) Encode(dst []byte) []byte { return appendEntry(s.appendLeaves(dst), nil, 0) }

func (s *Set) appendLeaves(dst []byte) []byte {
	if s.branch == nil {
		return append(dst, s.leaf...)
	}
	for i := range s.branch.children {
		dst = s.branch.children[i].appendLeaves(dst)
	}
	return dst
}

// Decode adds the set that is stored at the start of src, and returns the rest of it.
func (s *Set) Decode(src []byte) ([]byte, error) {
	for {
		member, count, rest, whole := cutEntry(src)
		if !whole {
			return nil, tuple.ErrMalformed
		}
		if count == 0 {
			return rest, nil
		}
		s.Add(member, count)
		src = rest
	}
}

// AreEntries reports whether src is entries in rising order, as Encode writes them but without
// the empty one at the end.
func AreEntries(src []byte) bool {
	for previous := []byte(nil); len(src) > 0; {
		member, count, rest, whole := cutEntry(src)
		if !whole || count == 0 || previous != nil && bytes.Compare(previous, member) >= 0 {
			return false
		}
		previous, src = member, rest
	}
	return true
}

func cutEntry(src []byte) (member []byte, count int64, rest []byte, whole bool) {
	length, size := binary.Uvarint(src)
	if size <= 0 || length > uint64(len(src)-size) {
		return nil, 0, nil, false
	}
	member, rest = src[size:size+int(length)], src[size+int(length):]
	count, size = binary.Varint(rest)
	return member, count, rest[max(size, 0):], size > 0
}
