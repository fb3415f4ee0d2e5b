package plugins

import "tridentctl/plugins/tuple"

// Piece is a part of a batch that one core can turn into tuples. A spout hands
// over raw input in pieces of a few hundred KiB and leaves the parsing to Decode,
// so that one partition keeps all cores busy. Where the cuts fall must depend on
// the input alone.
type Piece interface {
	// Size returns the bytes of input that the piece stands for.
	Size() int
	// Decode gives out the piece's tuples in order. Different pieces are decoded
	// at the same time, and a retry may decode one piece again.
	Decode(out Collector) error
	// Release is called once, after the last Decode, so buffers can be reused.
	Release()
}

// Collector receives decoded input. An error from it must end the decoding and
// be returned as it is.
type Collector interface {
	// Emit takes tuples. The chunk is lent for the call.
	Emit(*tuple.Chunk) error
	// Reject takes a bad record, and returns nil if decoding should go on.
	Reject(*BadRecord) error
}

// Tuples returns a piece of tuples that are already decoded. It keeps the chunk.
func Tuples(chunk *tuple.Chunk) Piece { return decodedPiece{chunk} }

type decodedPiece struct{ chunk *tuple.Chunk }

func (p decodedPiece) Decode(out Collector) error { return out.Emit(p.chunk) }
func (p decodedPiece) Rows() int                  { return p.chunk.Len }
func (p decodedPiece) Release()                   {}

func (p decodedPiece) Size() int {
	size := 8 * p.chunk.Len * len(p.chunk.Columns)
	for _, column := range p.chunk.Columns {
		if column != nil {
			size += len(column.Bytes)
		}
	}
	return size
}
