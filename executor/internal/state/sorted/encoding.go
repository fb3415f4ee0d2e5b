package sorted

// A buffer is stored in parts like this one:
//
//	byte      the buffer's tag
//	frontier  as eventtime.Frontier.Encode writes it
//	varint    floor: the rows before this time, in Unix nanoseconds, are gone
//	rows      to add
//
// Rows are laid out by column:
//
//	uvarint  n
//	values   n values of each field in turn (plugins/tuple/binary.go)

import (
	"encoding/binary"
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
)

// partRows is the most rows in a part of a batch, so that several cores can encode a large one.
const partRows = 4096

func encodeRows(dst []byte, rows *tuple.Chunk) []byte {
	dst = binary.AppendUvarint(dst, uint64(rows.Len))
	for _, column := range rows.Columns {
		dst = column.Encode(dst)
	}
	return dst
}

// decodeRows returns the rows that are stored in all the rest of the input.
func (l *Layout) decodeRows(in *state.Reader) (Run, error) {
	rows := tuple.NewChunk(l.Fields)
	if err := l.decodeInto(rows, in); err != nil {
		return Run{}, err
	}
	return l.own(rows), nil
}

func (l *Layout) decodeInto(rows *tuple.Chunk, in *state.Reader) error {
	rows.Reset()
	rows.Len = in.Length()
	for _, column := range rows.Columns {
		in.Decode(column, rows.Len)
	}
	in.Require(!slices.Contains(rows.Columns[l.Time].Nils, true))
	return in.End()
}

func (b *Buffer) encode(floor int64, rows *tuple.Chunk) []byte { return b.appendPart(nil, floor, rows) }

func (b *Buffer) appendPart(dst []byte, floor int64, rows *tuple.Chunk) []byte {
	return encodeRows(binary.AppendVarint(b.Frontier.Encode(append(dst, b.tag)), floor), rows)
}

// Owns implements state.Tagged.
func (b *Buffer) Owns(tag byte) bool { return tag == b.tag }

// Flush implements state.Table.
func (b *Buffer) Flush(log *state.Changelog) {
	if log != nil {
		for _, run := range b.added {
			_, kept := run.Split(b.floor)
			log.AppendEach(1+max(kept.Len()-1, 0)/partRows, func(dst []byte, i int) []byte {
				rows := kept.Slice(i*partRows, min((i+1)*partRows, kept.Len()))
				size := int(rows.estimateBytes())
				return b.appendPart(slices.Grow(dst, size+size/8), b.floor, rows.Chunk())
			})
		}
		for _, part := range b.appended {
			log.Add(part)
		}
		if len(b.appended) > 0 || len(b.added) == 0 && b.bounds != b.flushed {
			part := b.encode(b.floor, new(tuple.Chunk))
			log.Add(part)
			if !b.Resident() {
				b.Append(part, 0)
			}
		}
	}
	b.added, b.appended, b.flushed = nil, nil, b.bounds
}

// Snapshot implements state.Table.
func (b *Buffer) Snapshot() [][]byte {
	parts := [][]byte{b.encode(eventtime.Min, new(tuple.Chunk))}
	for _, run := range b.runs {
		parts = append(parts, b.encode(eventtime.Min, run.Chunk()))
	}
	return parts
}

// Load implements state.Table.
func (b *Buffer) Load(part []byte) error {
	in := &state.Reader{Rest: part}
	in.Byte()
	frontier, floor := eventtime.ReadFrontier(in), in.Varint()
	run, err := b.layout.decodeRows(in)
	if err != nil {
		return err
	}
	b.Frontier = frontier
	b.Add(run)
	err = b.DropBefore(floor)
	b.Flush(nil)
	return err
}
