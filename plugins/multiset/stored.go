package multiset

import (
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
		length, size := binary.Uvarint(src)
		if size <= 0 || length > uint64(len(src)-size) {
			return nil, tuple.ErrMalformed
		}
		member, rest := src[size:size+int(length)], src[size+int(length):]
		count, size := binary.Varint(rest)
		if size <= 0 {
			return nil, tuple.ErrMalformed
		}
		if src = rest[size:]; count == 0 {
			return src, nil
		}
		s.Add(member, count)
	}
}
