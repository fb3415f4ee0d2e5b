package file

import (
	"encoding/binary"
	"errors"

	"tridentctl/plugins"
	"tridentctl/plugins/format"
)

const positionVersion = 1

var errBadPosition = errors.New("the stored position is malformed, or was written by another type of spout or a newer tridentctl")

// position is how far a track has been read. It is stored as
//
//	1 byte   version
//	1 byte   flags
//	         the format.Cursor
//	8 bytes  each, little-endian: mark.head, mark.tail, sum, stamp.number
//	varint   each: stamp.size, stamp.modified, stamp.touched, missingSince
//	the rest the file's name, or nothing if that is the one in the partition's id
type position struct {
	cursor format.Cursor
	mark   mark
	sum    uint64 // of the text since the previous position
	flags  positionFlags

	// Where the content was last seen.
	name  string
	stamp stamp
	// missingSince is the Unix time from which no file has held the content, or 0.
	missingSince int64
}

type positionFlags uint8

const (
	// complete: the cursor is at the end of the file as stamped.
	complete positionFlags = 1 << iota
	// unterminated: the last record was taken without its line feed.
	unterminated
	// skipped: the text since the previous position gave no tuples, by intent.
	skipped
)

func (p position) is(flag positionFlags) bool { return p.flags&flag != 0 }

func (p position) started() bool { return p.cursor.Offset > 0 }

func (p position) encode(id string) plugins.Position {
	if !p.started() {
		return nil
	}
	b := p.cursor.Append(append(make([]byte, 0, 72), positionVersion, byte(p.flags)))
	for _, x := range [...]uint64{p.mark.head, p.mark.tail, p.sum, p.stamp.number} {
		b = binary.LittleEndian.AppendUint64(b, x)
	}
	for _, x := range [...]int64{p.stamp.size, p.stamp.modified, p.stamp.touched, p.missingSince} {
		b = binary.AppendVarint(b, x)
	}
	if p.name != firstName(id) {
		b = append(b, p.name...)
	}
	return b
}

func decodePosition(id string, b plugins.Position) (p position, err error) {
	p.name = firstName(id)
	if len(b) == 0 {
		return p, nil
	}
	if len(b) < 2 || b[0] != positionVersion {
		return p, errBadPosition
	}
	p.flags = positionFlags(b[1])
	if p.cursor, b, err = format.ParseCursor(b[2:]); err != nil || len(b) < 4*8 {
		return p, errBadPosition
	}
	p.mark.offset = p.cursor.Offset
	for _, x := range [...]*uint64{&p.mark.head, &p.mark.tail, &p.sum, &p.stamp.number} {
		*x, b = binary.LittleEndian.Uint64(b), b[8:]
	}
	for _, x := range [...]*int64{&p.stamp.size, &p.stamp.modified, &p.stamp.touched, &p.missingSince} {
		value, n := binary.Varint(b)
		if n <= 0 {
			return p, errBadPosition
		}
		*x, b = value, b[n:]
	}
	if len(b) > 0 {
		p.name = string(b)
	}
	return p, nil
}
