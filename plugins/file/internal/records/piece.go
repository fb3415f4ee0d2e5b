package records

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/format"
)

// Piece is a run of records from one file.
type Piece struct {
	*format.Piece
	disk.Location
	dropped  bool  // it is only the late line end of the record before
	fragment int64 // if not 0, it is the late remainder of this line
}

// continues decides what the text after an unterminated record is.
func (p *Piece) continues(last byte, line int64) {
	switch rest := p.Bytes(); {
	case last == '\r':
		p.dropped = string(rest) == "\n"
	case len(bytes.Trim(rest, "\r\n")) == 0:
		p.dropped = true
	default:
		p.fragment = line
	}
}

// ErrContinued is why the late remainder of a line is a bad record.
var ErrContinued = errors.New("this line had no newline when its first part was read as a record, and has been continued since; " +
	"that part stays counted. To keep this from happening again, set `follow: true` and run with --drain, or set `settle`")

// Decode parses the records.
func (p *Piece) Decode(out plugins.Collector) error {
	switch {
	case p.dropped:
		return nil
	case p.fragment > 0:
		return out.Reject(&plugins.BadRecord{
			Where:  fmt.Sprintf("%s:%d", p.Path, p.fragment),
			Cause:  ErrContinued,
			Record: strings.ToValidUTF8(strings.TrimRight(string(p.Bytes()), "\r\n"), "\ufffd"),
		})
	case p.Name != p.Path:
		out = relocator{out, p.Location}
	}
	return p.Piece.Decode(out)
}

// relocator gives bad records the file's path, while `meta: path` keeps its name.
type relocator struct {
	plugins.Collector
	disk.Location
}

func (r relocator) Reject(bad *plugins.BadRecord) error {
	bad.Where = r.Path + strings.TrimPrefix(bad.Where, r.Name)
	return r.Collector.Reject(bad)
}

func (r relocator) EmitChanges(changes *plugins.Changes) error {
	return r.Collector.(plugins.ChangeCollector).EmitChanges(changes)
}

// Release gives the memory of pieces back.
func Release(pieces []*Piece) {
	for _, p := range pieces {
		p.Release()
	}
}

// AsPieces returns pieces as the engine takes them.
func AsPieces(pieces []*Piece) []plugins.Piece {
	result := make([]plugins.Piece, len(pieces))
	for i, p := range pieces {
		result[i] = p
	}
	return result
}
