package csv

import (
	"bytes"

	"tridentctl/plugins/format/text"
)

// A record ends at LF, CRLF or a bare CR, except inside a quoted CSV cell. A quote
// opens a cell only at its start, padding aside; anywhere else it is plain text.

// dialect is the characters that give a CSV text its structure. Each is 0 if there is none.
type dialect struct{ delimiter, quote, comment, escape byte }

func (d dialect) isComment(record []byte) bool {
	return d.comment != 0 && bytes.HasPrefix(bytes.TrimLeft(record, "\x00"), []byte{d.comment})
}

// cellState is where in a CSV cell a scanner is. The numbers are stored.
type cellState uint8

const (
	cellStart cellState = iota
	inPlainCell
	inQuotedCell
	afterQuote // which closed the cell, unless another follows
	inComment

	isEscaped cellState = 0x40 // added to one of the others after an escape
)

func (s cellState) after(c, delimiter byte) cellState {
	switch {
	case s == inComment:
		return s
	case s == inQuotedCell && c == '"':
		return afterQuote
	case s == inQuotedCell, c == '"' && s != inPlainCell:
		return inQuotedCell
	case c == delimiter, s == cellStart && text.IsPadding(c):
		return cellStart
	default:
		return inPlainCell
	}
}

// recordScanner finds the end of one record, and resumes when the text has grown.
type recordScanner struct {
	dialect
	at     int
	zeros  int // those that the text starts with, which are no part of the record
	state  cellState
	isRest bool // the text starts in the middle of the record
}

// find looks at no more than most bytes for the end of the record that starts
// text. It returns the length of the record so far, and where the next one
// starts, or 0 if that is not known.
func (s *recordScanner) find(data []byte, most int, ended bool) (end, next int) {
	most = min(most, len(data))
	if s.at == 0 && !s.isRest && s.isComment(data) {
		s.state = inComment
	}
	for ; s.at < most; s.at++ {
		if s.escape != 0 {
			if skipped, needsMore := s.skipEscaped(data, ended); needsMore {
				return s.at, 0
			} else if skipped {
				continue
			}
		}
		c := data[s.at]
		if text.IsLineEnd(c) && s.state != inQuotedCell {
			return s.at, text.AfterLineEnd(data, s.at, ended)
		}
		if c == 0 && s.zeros == s.at && !s.isRest {
			s.zeros++
		} else if s.quote != 0 {
			s.state = s.state.after(c, s.delimiter)
		}
	}
	if ended && s.at == len(data) {
		return s.at, s.at
	}
	return s.at, 0
}

// isBlank reports whether a record is a comment, or has only white space or empty cells.
func (d dialect) isBlank(record []byte) bool {
	quoted := false
	for _, c := range record {
		switch {
		case d.quote != 0 && c == '"':
			quoted = true
		case !text.IsPadding(c) && (c != d.delimiter || c == 0):
			return d.isComment(record)
		}
	}
	return !quoted || countFilled(d.splitCells(record)) == 0
}

// splitCells returns the values of one record's cells. It is for headers and
// other rare rows, and lets malformed cells pass.
func (d dialect) splitCells(record []byte) []string {
	var cells []string
	start, state, plain := 0, cellStart, d.maskEscapes(new([]byte), record)
	for i := 0; i <= len(record); i++ {
		if i < len(record) {
			if d.quote != 0 {
				state = state.after(plain[i], d.delimiter)
			}
			if plain[i] != d.delimiter || state != cellStart {
				continue
			}
		}
		cell := bytes.Trim(record[start:i], " \t")
		if d.quote != 0 && len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
			cell = d.appendUnescaped(nil, cell[1:len(cell)-1], true)
		}
		cells, start = append(cells, string(cell)), i+1
	}
	return cells
}

func countFilled(cells []string) int {
	n := 0
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// appendUndoubled appends the inside of a quoted cell, with one quote for each two.
func appendUndoubled(dst, data []byte) []byte {
	for {
		at := bytes.IndexByte(data, '"')
		if at < 0 || at+1 == len(data) {
			return append(dst, data...)
		}
		dst, data = append(dst, data[:at+1]...), data[at+2:]
	}
}
