package format

import (
	"cmp"

	"tridentctl/plugins"
)

// Piece is a run of whole records that have not been parsed. It is a plugins.Piece.
type Piece struct {
	frame   plugins.Frame
	block   plugins.Block
	buffer  *buffer
	folders []folderValue
}

// Bytes returns every byte of the stream that the piece took, a header included.
// They must not be changed, and are valid until Release.
func (p *Piece) Bytes() []byte { return p.buffer.bytes }

// Size returns the bytes that the piece counts for in a batch. For text that is the length of Bytes.
func (p *Piece) Size() int { return cmp.Or(p.frame.Weight, len(p.buffer.bytes)) }

// Rows returns the number of records, good or bad, if the piece was cut with a
// limit on rows. Otherwise it is an upper bound.
func (p *Piece) Rows() int { return p.frame.Rows }

// IsClosed reports whether later text cannot continue the piece, though it may not end with a line end.
func (p *Piece) IsClosed() bool { return p.frame.IsClosed }

// Release gives the piece's memory back.
func (p *Piece) Release() {
	p.buffer.release()
	p.buffer = nil
}

// Decode parses the records. Good ones go to out in order, and so do bad ones. Only
// a chunk's first bad record keeps its place among the good; the others follow them.
func (p *Piece) Decode(out plugins.Collector) error {
	if p.frame.Decode == nil {
		return nil
	}
	if p.folders != nil {
		out = folderFiller{out, p.folders}
	}
	return p.frame.Decode(p.block, out)
}
