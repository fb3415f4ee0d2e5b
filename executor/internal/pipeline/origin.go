package pipeline

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"tridentctl/plugins/tuple"
)

// A tuple's origin settles its order among tuples of equal event time in a way that
// does not depend on how batches were cut. Those of one origin come in the same order
// however that is done; those of different origins do not.

// UnknownOrigin is the origin of tuples whose order depends on the batches, such as a
// join's. Their own values stand in for it.
const UnknownOrigin = ""

// Origin returns the origin of the tuples that the instance is passing on.
func (inst *Instance) Origin() string { return inst.source.Origin(inst.Part) }

// FillOrigins makes a string column the origins of a chunk that the instance is passing on.
func (inst *Instance) FillOrigins(origins *tuple.Vector, in *tuple.Chunk) {
	origin := inst.Origin()
	origins.Reset()
	origins.Bytes = append(origins.Bytes, origin...)
	origins.Resize(in.Len)
	for row := range origins.Spans {
		start := 0
		if origin == UnknownOrigin {
			start = len(origins.Bytes)
			for _, column := range FieldsOf(in) {
				origins.Bytes = appendOriginValue(origins.Bytes, column, row)
			}
		}
		origins.Spans[row] = tuple.Span{Start: uint32(start), End: uint32(len(origins.Bytes))}
	}
}

// appendOriginValue appends a value's stored form, with a hash in place of the end of a long
// one: every row of a chunk may share one huge value.
func appendOriginValue(dst []byte, column *tuple.Vector, row int) []byte {
	const longest = 1 << 10
	end := len(dst) + longest
	dst = column.EncodeValue(dst, row)
	if len(dst) <= end {
		return dst
	}
	return binary.BigEndian.AppendUint64(dst[:end], xxh3.Hash(dst[end:]))
}
