package format

import (
	"fmt"

	"tridentctl/plugins"
)

// keptBytes is how much of a record that is too long its dead letter holds.
const keptBytes = 1024

type pieceKind uint8

const (
	wholeRecords pieceKind = iota
	tooLong                // the start of a record that is past max_record_bytes
	passedOver             // more of that record
)

// Piece is a run of whole records that have not been parsed. It is a plugins.Piece.
type Piece struct {
	input   *Input
	origin  Origin
	table   *table
	from    Cursor
	buffer  *buffer
	kind    pieceKind
	lead    int // bytes before the first record
	records int
}

// Bytes returns every byte of the stream that the piece took, a header included.
// They must not be changed, and are valid until Release.
func (p *Piece) Bytes() []byte { return p.buffer.bytes }

// Size returns the length of Bytes.
func (p *Piece) Size() int { return len(p.buffer.bytes) }

// Rows returns the number of records, good or bad, if the piece was cut with a
// limit on rows. Otherwise it is an upper bound.
func (p *Piece) Rows() int { return p.records }

// Release gives the piece's memory back.
func (p *Piece) Release() {
	p.buffer.release()
	p.buffer = nil
}

// Decode parses the records. Good ones go to out in order, and so do bad ones. Only
// a chunk's first bad record keeps its place among the good; the others follow them.
func (p *Piece) Decode(out plugins.Collector) error {
	switch {
	case p.kind == tooLong:
		return out.Reject(p.refusal())
	case p.kind == passedOver || p.lead == p.Size():
		return nil
	}
	d, _ := p.input.decoders.Get().(*decoder)
	if d == nil {
		d = newDecoder(p.input)
	}
	err := d.decode(p, out)
	// Scratch that grew for a huge record is not worth keeping.
	if p.Size() <= 4*pieceBytes {
		p.input.decoders.Put(d)
	}
	return err
}

// terminate puts a line end in the spare bytes, for a last record that has none.
func (p *Piece) terminate() { p.Bytes()[:p.Size()+1][p.Size()] = '\n' }

// text returns the records, each with a line end.
func (p *Piece) text() []byte {
	if isLineEnd(p.Bytes()[p.Size()-1]) {
		return p.Bytes()[p.lead:]
	}
	return p.Bytes()[p.lead : p.Size()+1]
}

func (p *Piece) firstLine() int64 { return p.from.Line + 1 + int64(countLines(p.Bytes()[:p.lead])) }

func (p *Piece) where(line int64) string { return fmt.Sprintf("%s:%d", p.origin.Name, line) }

func (p *Piece) refusal() *plugins.BadRecord {
	record := p.Bytes()[p.lead:]
	hint := ""
	if countLines(record) > 0 {
		hint = "; it has a quoted cell of many lines, so a closing quote may be missing"
	}
	return &plugins.BadRecord{
		Where:  p.where(p.firstLine()),
		Cause:  fmt.Errorf("%w%s", p.input.tooLong(), hint),
		Record: validText(record[:min(len(record), keptBytes)]),
	}
}
