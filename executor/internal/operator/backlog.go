package operator

// A backlog is stored in parts like this one:
//
//	byte      says to its node's memory which backlog this is
//	frontier  as in watermark.go
//	varint    floor: the tuples before this time, in Unix nanoseconds, are gone
//	tuples    to add, as in timeline/encoding.go

import (
	"encoding/binary"

	"tridentctl/executor/internal/timeline"
	"tridentctl/plugins/tuple"
)

// backlog is the tuples that a node holds of one input, and how far that input has come.
type backlog struct {
	timeline.Timeline
	frontier frontier
}

func newBacklog(shape *timeline.Shape) backlog {
	return backlog{timeline.Timeline{Shape: shape}, newFrontier()}
}

// encodeChange returns the part for a batch that added fresh, and dropped all before floor.
func (b *backlog) encodeChange(tag byte, fresh timeline.Run, floor int64) []byte {
	_, kept := fresh.Cut(floor)
	return b.encode(tag, floor, kept.Chunk())
}

func (b *backlog) encode(tag byte, floor int64, rows *tuple.Chunk) []byte {
	return timeline.Encode(binary.AppendVarint(b.frontier.encode([]byte{tag}), floor), rows)
}

// snapshot appends the parts that make an empty backlog equal to this one.
func (b *backlog) snapshot(parts [][]byte, tag byte) [][]byte {
	parts = append(parts, b.encode(tag, dawn, new(tuple.Chunk)))
	for _, run := range b.Runs() {
		parts = append(parts, b.encode(tag, dawn, run.Chunk()))
	}
	return parts
}

// load takes a part, less its first byte.
func (b *backlog) load(src []byte) error {
	var in storedReader
	in.src, in.err = b.frontier.decode(src)
	floor := in.varint()
	if in.err != nil {
		return in.err
	}
	run, err := b.Shape.Decode(in.src)
	b.Add(run)
	b.DropBefore(floor)
	return err
}
