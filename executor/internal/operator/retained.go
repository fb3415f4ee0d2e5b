package operator

// Retained tuples are stored in parts like this one:
//
//	byte      says to its node's memory whose tuples these are
//	frontier  as in watermark.go
//	varint    floor: the tuples before this time, in Unix nanoseconds, are gone
//	tuples    to add, as in bytime/encoding.go

import (
	"encoding/binary"

	"tridentctl/executor/internal/bytime"
	"tridentctl/plugins/tuple"
)

// retained is the tuples that a node holds of one input, and how far that input has come.
type retained struct {
	bytime.Buffer
	frontier frontier
}

func newRetained(shape *bytime.Shape) retained {
	return retained{bytime.Buffer{Shape: shape}, newFrontier()}
}

// encodeChange returns the part for a batch that added fresh, and dropped all before floor.
func (r *retained) encodeChange(tag byte, fresh bytime.Stretch, floor int64) []byte {
	_, kept := fresh.Cut(floor)
	return r.encode(tag, floor, kept.Chunk())
}

func (r *retained) encode(tag byte, floor int64, rows *tuple.Chunk) []byte {
	return bytime.Encode(binary.AppendVarint(r.frontier.encode([]byte{tag}), floor), rows)
}

// snapshot appends the parts that make an empty one equal to this.
func (r *retained) snapshot(parts [][]byte, tag byte) [][]byte {
	parts = append(parts, r.encode(tag, dawn, new(tuple.Chunk)))
	for _, stretch := range r.Stretches() {
		parts = append(parts, r.encode(tag, dawn, stretch.Chunk()))
	}
	return parts
}

// load takes a part, less its first byte.
func (r *retained) load(src []byte) error {
	var in storedReader
	in.src, in.err = r.frontier.decode(src)
	floor := in.varint()
	if in.err != nil {
		return in.err
	}
	stretch, err := r.Shape.Decode(in.src)
	r.Add(stretch)
	r.DropBefore(floor)
	return err
}
