package protobuf

import (
	"encoding/binary"
	"errors"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// After a registry's frame comes the place of the message's type in its file: a count, and
// the index at each level of nesting, as zigzag varints. A count of 0 means the first type.

var errBadIndexes = errors.New("its frame names no message of that schema")

func appendIndexes(dst []byte, m protoreflect.MessageDescriptor) []byte {
	var indexes []int
	for d := protoreflect.Descriptor(m); d.Parent() != nil; d = d.Parent() {
		indexes = slices.Insert(indexes, 0, d.Index())
	}
	if slices.Equal(indexes, []int{0}) {
		return append(dst, 0)
	}
	dst = binary.AppendVarint(dst, int64(len(indexes)))
	for _, index := range indexes {
		dst = binary.AppendVarint(dst, int64(index))
	}
	return dst
}

// readIndexes returns the type that data starts by naming, and how many bytes that takes.
func readIndexes(data []byte, file protoreflect.FileDescriptor) (m protoreflect.MessageDescriptor, size int, err error) {
	count, size := binary.Varint(data)
	types := file.Messages()
	if size > 0 && count == 0 && types.Len() > 0 {
		return types.Get(0), size, nil
	}
	for ; size > 0 && count > 0; count-- {
		index, n := binary.Varint(data[size:])
		if n <= 0 || index < 0 || index >= int64(types.Len()) {
			return nil, 0, errBadIndexes
		}
		m, size = types.Get(int(index)), size+n
		types = m.Messages()
	}
	if m == nil || m.IsMapEntry() {
		return nil, 0, errBadIndexes
	}
	return m, size, nil
}
