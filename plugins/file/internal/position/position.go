// Package position is the stored form of how far a file has been read.
package position

import (
	"encoding/binary"
	"errors"
	"strings"
	"unique"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/identity"
	"tridentctl/plugins/format"
)

// The versions of the stored form. Version 1 lacks Since, Settings and Target.
const (
	Version1 = 1
	Version2 = 2
)

var errBadPosition = errors.New("the stored position is malformed, or was written by another type of spout or a newer tridentctl")

// Position is how far a partition has been read. It is stored as
//
//	1 byte   version
//	1 byte   flags
//	         the format.Cursor
//	8 bytes  each, little-endian: Fingerprint.Head, Fingerprint.Tail, Sum, Stamp.Number
//	varint   each: Stamp.Size, Stamp.Modified, Stamp.ChangeTime, MissingSince
//	varint   Since
//	sized    each: Settings, Target; as a uvarint length and the bytes
//	the rest the file's name, or nothing if that is the one in the partition's id
type Position struct {
	Cursor      format.Cursor
	Fingerprint identity.Fingerprint
	Sum         uint64 // of the text since the previous position; see records.checksummer
	Flags       Flags

	// Settings is the stored form of those that the position was reached under.
	Settings string
	// Since is the offset from which text gave tuples under them. It is not 0 after
	// `start: latest` or `on_change: continue`.
	Since int64

	// Where the content was last seen.
	Name   string
	Target string // the name without links, if that differs
	Stamp  disk.Stamp
	// MissingSince is the Unix time from which no file has held the content, or 0.
	MissingSince int64
}

// Flags says more of how a position was reached.
type Flags uint8

const (
	// Complete is set if the cursor is at the end of the file as stamped.
	Complete Flags = 1 << iota
	// Unterminated is set if the last record was taken without its line feed.
	Unterminated
	// Skipped is set if the text since the previous position gave no tuples, by intent.
	Skipped
	// StartUnknown is set if Since is not where `start: latest` began to read. All later positions have it too.
	StartUnknown
)

// Is reports whether a flag is set.
func (p Position) Is(flag Flags) bool { return p.Flags&flag != 0 }

// Started reports whether anything has been read.
func (p Position) Started() bool { return p.Cursor.Offset > 0 }

// IsOnlyHeader reports whether nothing but a row of headings has been read, which many files share.
// A layout of two bytes holds no headings: it is that of a JSON array, say, which may be all on one line.
func (p Position) IsOnlyHeader() bool { return len(p.Cursor.Layout) > 2 && p.Cursor.Line <= 1 }

// Encode returns the stored form, for the partition with this id.
func (p Position) Encode(id string) plugins.Position {
	if !p.Started() {
		return nil
	}
	b := p.Cursor.Append(append(make([]byte, 0, 80+len(p.Settings)), Version2, byte(p.Flags)))
	for _, x := range [...]uint64{p.Fingerprint.Head, p.Fingerprint.Tail, p.Sum, p.Stamp.Number} {
		b = binary.LittleEndian.AppendUint64(b, x)
	}
	for _, x := range [...]int64{p.Stamp.Size, p.Stamp.Modified, p.Stamp.ChangeTime, p.MissingSince, p.Since} {
		b = binary.AppendVarint(b, x)
	}
	for _, text := range [...]string{p.Settings, p.Target} {
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
	}
	if p.Name != FirstName(id) {
		b = append(b, p.Name...)
	}
	return b
}

// Decode reads a stored position of any version.
func Decode(id string, b plugins.Position) (p Position, err error) {
	p.Name = FirstName(id)
	if len(b) == 0 {
		return p, nil
	}
	if len(b) < 2 || b[0] != Version1 && b[0] != Version2 {
		return p, errBadPosition
	}
	p.Flags = Flags(b[1])
	numbers := []*int64{&p.Stamp.Size, &p.Stamp.Modified, &p.Stamp.ChangeTime, &p.MissingSince, &p.Since}
	texts := []*string{&p.Settings, &p.Target}
	if b[0] == Version1 {
		numbers, texts = numbers[:4], nil
	}
	if p.Cursor, b, err = format.ParseCursor(b[2:]); err != nil || len(b) < 4*8 {
		return p, errBadPosition
	}
	p.Fingerprint.Offset = p.Cursor.Offset
	for _, x := range [...]*uint64{&p.Fingerprint.Head, &p.Fingerprint.Tail, &p.Sum, &p.Stamp.Number} {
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
		p.Name = string(b)
	}
	return p, nil
}

// FirstName returns the file name in a partition's id.
func FirstName(id string) string {
	if i := strings.LastIndexByte(id, '#'); i >= 0 {
		return id[:i]
	}
	return id
}
