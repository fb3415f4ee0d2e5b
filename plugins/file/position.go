package file

import (
	"encoding/binary"
	"errors"
	"unique"

	"tridentctl/plugins"
	"tridentctl/plugins/format"
)

// A position of version 1 lacks since, settings and target.
const (
	positionVersion1 = 1
	positionVersion2 = 2
)

var errBadPosition = errors.New("the stored position is malformed, or was written by another type of spout or a newer tridentctl")

// position is how far a track has been read. It is stored as
//
//	1 byte   version
//	1 byte   flags
//	         the format.Cursor
//	8 bytes  each, little-endian: mark.head, mark.tail, sum, stamp.number
//	varint   each: stamp.size, stamp.modified, stamp.touched, missingSince
//	varint   since
//	sized    each: settings, target; as a uvarint length and the bytes
//	the rest the file's name, or nothing if that is the one in the partition's id
type position struct {
	cursor format.Cursor
	mark   mark
	sum    uint64 // of the text since the previous position
	flags  positionFlags

	// settings is the stored form of those that the position was reached under.
	settings string
	// since is the offset from which text gave tuples under them. It is not 0 after
	// `start: latest` or `on_change: continue`.
	since int64

	// Where the content was last seen.
	name   string
	target string // the name without links, if that differs
	stamp  stamp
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

// isOnlyHeader reports whether nothing but a row of headings has been read, which many files share.
func (p position) isOnlyHeader() bool { return p.cursor.Layout != nil && p.cursor.Line <= 1 }

func (p position) encode(id string) plugins.Position {
	if !p.started() {
		return nil
	}
	b := p.cursor.Append(append(make([]byte, 0, 80+len(p.settings)), positionVersion2, byte(p.flags)))
	for _, x := range [...]uint64{p.mark.head, p.mark.tail, p.sum, p.stamp.number} {
		b = binary.LittleEndian.AppendUint64(b, x)
	}
	for _, x := range [...]int64{p.stamp.size, p.stamp.modified, p.stamp.touched, p.missingSince, p.since} {
		b = binary.AppendVarint(b, x)
	}
	for _, text := range [...]string{p.settings, p.target} {
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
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
	if len(b) < 2 || b[0] != positionVersion1 && b[0] != positionVersion2 {
		return p, errBadPosition
	}
	p.flags = positionFlags(b[1])
	numbers := []*int64{&p.stamp.size, &p.stamp.modified, &p.stamp.touched, &p.missingSince, &p.since}
	texts := []*string{&p.settings, &p.target}
	if b[0] == positionVersion1 {
		numbers, texts = numbers[:4], nil
	}
	if p.cursor, b, err = format.ParseCursor(b[2:]); err != nil || len(b) < 4*8 {
		return p, errBadPosition
	}
	p.mark.offset = p.cursor.Offset
	for _, x := range [...]*uint64{&p.mark.head, &p.mark.tail, &p.sum, &p.stamp.number} {
		*x, b = binary.LittleEndian.Uint64(b), b[8:]
	}
	for _, x := range numbers {
		value, n := binary.Varint(b)
		if n <= 0 {
			return p, errBadPosition
		}
		*x, b = value, b[n:]
	}
	for _, text := range texts {
		length, n := binary.Uvarint(b)
		if n <= 0 || length > uint64(len(b)-n) {
			return p, errBadPosition
		}
		// Thousands of positions have the same settings.
		*text, b = unique.Make(string(b[n:n+int(length)])).Value(), b[n+int(length):]
	}
	if len(b) > 0 {
		p.name = string(b)
	}
	return p, nil
}
