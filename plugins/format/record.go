package format

import (
	"bytes"
	"sync"

	"tridentctl/plugins/scan"
)

// A record ends at LF, CRLF or a bare CR, except inside a quoted CSV cell. A quote
// opens a cell only at its start, padding aside; anywhere else it is plain text.

// dialect is the characters that give a CSV text its structure. Each is 0 if there is none.
type dialect struct{ delimiter, quote, comment byte }

func (d dialect) isComment(record []byte) bool {
	return d.comment != 0 && len(record) > 0 && record[0] == d.comment
}

// cellState is where in a CSV cell a scanner is. The numbers are stored.
type cellState uint8

const (
	cellStart cellState = iota
	inPlainCell
	inQuotedCell
	afterQuote // which closed the cell, unless another follows
	inComment
)

func (s cellState) after(c, delimiter byte) cellState {
	switch {
	case s == inComment:
		return s
	case s == inQuotedCell && c == '"':
		return afterQuote
	case s == inQuotedCell, c == '"' && s != inPlainCell:
		return inQuotedCell
	case c == delimiter, s == cellStart && isPadding(c):
		return cellStart
	default:
		return inPlainCell
	}
}

func isPadding(c byte) bool { return c == ' ' || c == '\t' }
func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// recordScanner finds the end of one record, and resumes when the text has grown.
type recordScanner struct {
	dialect
	at    int
	state cellState
}

// find looks at no more than most bytes for the end of the record that starts
// text. It returns the length of the record so far, and where the next one
// starts, or 0 if that is not known.
func (s *recordScanner) find(text []byte, most int, ended bool) (end, next int) {
	most = min(most, len(text))
	if s.at == 0 && s.isComment(text) {
		s.state = inComment
	}
	for ; s.at < most; s.at++ {
		c := text[s.at]
		if isLineEnd(c) && s.state != inQuotedCell {
			return s.at, afterLineEnd(text, s.at, ended)
		}
		if s.quote != 0 {
			s.state = s.state.after(c, s.delimiter)
		}
	}
	if ended && s.at == len(text) {
		return s.at, s.at
	}
	return s.at, 0
}

// afterLineEnd returns 0 for a CR that an LF may yet follow.
func afterLineEnd(text []byte, at int, ended bool) int {
	switch last := at+1 == len(text); {
	case text[at] == '\n', last && ended:
		return at + 1
	case last:
		return 0
	case text[at+1] == '\n':
		return at + 2
	default:
		return at + 1
	}
}

// settled returns up to size bytes of text, not ending within what may be a CRLF.
func settled(text []byte, size int, ended bool) []byte {
	size = min(size, len(text))
	if size > 0 && text[size-1] == '\r' && afterLineEnd(text, size-1, ended) != size {
		size--
	}
	return text[:size]
}

// marks holds the bitmaps of one text.
type marks struct {
	ends       []uint64 // the last byte of each record
	separators []uint64 // those, and the delimiters between cells
	returns    []uint64
	quotes     []uint64
	hasReturns bool
	hasEscapes bool     // a quoted cell holds a doubled quote
	strays     []uint32 // where text follows a closing quote
	quotedEnds []uint32 // the line ends inside quoted cells
}

var framingMarks = sync.Pool{New: func() any { return new(marks) }}

// findLines marks every line end.
func (m *marks) findLines(text []byte) {
	m.ends = scan.Byte('\n').Bitmap(m.ends, text)
	if m.hasReturns = bytes.IndexByte(text, '\r') >= 0; m.hasReturns {
		m.returns = scan.Byte('\r').Bitmap(m.returns, text)
		for i := range len(m.ends) - 1 {
			m.ends[i] |= m.returns[i] &^ (m.ends[i]>>1 | m.ends[i+1]<<63)
		}
	}
}

func countLines(text []byte) int {
	if bytes.IndexByte(text, '\r') < 0 {
		return bytes.Count(text, []byte{'\n'})
	}
	m := framingMarks.Get().(*marks)
	defer framingMarks.Put(m)
	m.findLines(text)
	return scan.Count(m.ends)
}

// isBlank reports whether a record is a comment, or has only white space or empty cells.
func (d dialect) isBlank(record []byte) bool {
	quoted := false
	for _, c := range record {
		switch {
		case d.quote != 0 && c == '"':
			quoted = true
		case !isPadding(c) && (c != d.delimiter || c == 0):
			return d.isComment(record)
		}
	}
	return !quoted || countFilled(d.splitCells(record)) == 0
}
