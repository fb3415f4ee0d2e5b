package format

import (
	"fmt"
	"io"

	"tridentctl/plugins"
)

// digestBytes is the size of a file's digest.
const digestBytes = 16

// Index is an open file of a format that needs random access.
type Index struct {
	plugins.FileIndex
	// Stream stands in for the file's bytes: it is the digest, and then a zero byte for each
	// row. Connectors position, recognise and replay it as they do a text, so a position is
	// a row of one file, whichever bytes had to be read for it.
	Stream *io.SectionReader
	// ReadBytes is about how much is read at a time. A connector whose reads are requests raises it.
	ReadBytes int
}

// NeedsIndex reports whether the format needs random access, and so an Index.
func (in *Input) NeedsIndex() bool { return in.file != nil }

// ReadIndex opens a file, if the format NeedsIndex. The file is read until the last Reader is closed.
// If it is not complete, the error wraps io.ErrUnexpectedEOF.
func (in *Input) ReadIndex(file *io.SectionReader) (*Index, error) {
	index, err := in.file.ReadIndex(file)
	if err != nil {
		return nil, err
	}
	return &Index{index, io.NewSectionReader(digestThenZeros(index.Digest()), 0, digestBytes+index.Rows()), pieceBytes}, nil
}

type digestThenZeros [digestBytes]byte

func (d digestThenZeros) ReadAt(p []byte, offset int64) (int, error) {
	clear(p)
	copy(p, d[min(offset, digestBytes):])
	return len(p), nil
}

// fileFramer cuts the Stream of an Index.
type fileFramer struct {
	format string
	origin Origin
	rows   plugins.RowFramer
}

func (*fileFramer) State() []byte { return nil }

func (f *fileFramer) Next(unread plugins.Unread, limit plugins.Limit) (plugins.Frame, error) {
	frame, err := f.next(unread, limit)
	if err != nil {
		return frame, fmt.Errorf("%s: %w", f.origin.Name, err)
	}
	return frame, nil
}

func (f *fileFramer) next(unread plugins.Unread, limit plugins.Limit) (frame plugins.Frame, err error) {
	digest := int(max(0, digestBytes-unread.Offset))
	switch {
	case len(unread.Data) > 0 && f.origin.Index == nil:
		return frame, fmt.Errorf("format %s needs random access, so it cannot be read from a pipe or a compressed file", f.format)
	case len(unread.Data) <= digest && unread.MoreAtHand:
		return frame, nil
	case len(unread.Data) <= digest:
		return plugins.Frame{Size: len(unread.Data)}, nil
	case f.rows == nil:
		if f.rows, err = f.origin.Index.NewFramer(f.origin.Name, f.origin.Needed, f.origin.Index.ReadBytes); err != nil {
			return frame, err
		}
	}
	if atHand := len(unread.Data) - digest; limit.Rows == 0 || limit.Rows > atHand {
		limit.Rows = atHand
	}
	frame, err = f.rows.Next(max(0, unread.Offset-digestBytes), limit)
	frame.Size = digest + frame.Rows
	return frame, err
}
