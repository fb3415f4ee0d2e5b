package sorted

// Retained tuples are stored in parts like this one:
//
//	byte      says to its node's memory whose tuples these are
//	frontier  as in watermark.go
//	varint    floor: the tuples before this time, in Unix nanoseconds, are gone
//	tuples    to add, as in bytime/encoding.go

import (
	"encoding/binary"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
)

// Retained is the tuples that a node holds of one input, and how far that input has come.
type Retained struct {
	Buffer
	Frontier eventtime.Frontier
}

// NewRetained returns an empty buffer.
func NewRetained(layout *Layout) Retained {
	return Retained{Buffer: Buffer{Layout: layout}, Frontier: eventtime.NewFrontier()}
}

// EncodeChange returns the part for a batch that added fresh, and dropped all before floor.
func (r *Retained) EncodeChange(tag byte, fresh Run, floor int64) []byte {
	_, kept := fresh.Split(floor)
	return r.encode(tag, floor, kept.Chunk())
}

func (r *Retained) encode(tag byte, floor int64, rows *tuple.Chunk) []byte {
	return Encode(binary.AppendVarint(r.Frontier.Encode([]byte{tag}), floor), rows)
}

// Snapshot appends the parts that make an empty one equal to this.
func (r *Retained) Snapshot(parts [][]byte, tag byte) [][]byte {
	parts = append(parts, r.encode(tag, eventtime.Min, new(tuple.Chunk)))
	for _, run := range r.Runs() {
		parts = append(parts, r.encode(tag, eventtime.Min, run.Chunk()))
	}
	return parts
}

// Load takes a part, less its first byte.
func (r *Retained) Load(src []byte) error {
	in := state.Reader{Rest: src}
	r.Frontier = in.Frontier()
	floor := in.Varint()
	if in.Err != nil {
		return in.Err
	}
	run, err := r.Layout.Decode(in.Rest)
	r.Add(run)
	r.DropBefore(floor)
	return err
}
