package format

import (
	"bytes"
	"fmt"
	"math/bits"
	"slices"

	"tridentctl/plugins/tuple"
)

// A quote at the start of a cell may be plain text, or have lost its closing quote.
// It then swallows the rows up to the next quote. Those are told from the lines of
// a real cell by reading each line as a row.

type quoteVerdict uint8

const (
	quotesHold    quoteVerdict = iota // the record is what its quotes say
	quoteUnclosed                     // its first line is a bad record, and rows follow
	quotesInDoubt                     // it reads both as one row and as several
)

func quotesInDoubtError(record []byte) error {
	return fmt.Errorf(`a quoted cell runs over %d lines that also read as rows; `+
		`set quote: none if quotes are plain text, or quote: '"' if this is one cell`, countLines(record)+1)
}

// judgeQuotes examines a record, or the start of one that is too long. The table may be nil.
func (t *table) judgeQuotes(record []byte, isTooLong bool) quoteVerdict {
	if t == nil || t.quote == 0 {
		return quotesHold
	}
	record = bytes.TrimRight(record, "\r\n")
	first, rest := cutLine(record)
	if bytes.Count(rest, []byte{t.delimiter}) < t.width-1 || len(rest) == 0 {
		return quotesHold
	}
	isSound := !isTooLong && t.isSound(record)
	if isSound && (t.input.isQuoteSet || t.width == 1 || t.looksQuoted(record)) {
		return quotesHold
	}
	cells, _ := t.splitLine(first)
	startsAsRow := t.isRow(cells)
	if isSound && !startsAsRow {
		return quotesHold
	}
	rows, others := 0, 0
	for len(rest) > 0 && rows+others < mostTitleRows {
		var line []byte
		line, rest = cutLine(rest)
		if t.isBlank(line) {
			continue
		}
		// A line with a lone quote may be the end of a real cell.
		if cells, hasLoneQuote := t.splitLine(line); t.isRow(cells) && (startsAsRow || !hasLoneQuote) {
			rows++
		} else {
			others++
		}
	}
	switch {
	case rows == 0 || rows < others:
		return quotesHold
	case isSound:
		return quotesInDoubt
	default:
		return quoteUnclosed
	}
}

func cutLine(text []byte) (line, rest []byte) {
	line, _, _ = bytes.Cut(text, []byte{'\n'})
	line, _, _ = bytes.Cut(line, []byte{'\r'})
	return line, text[min(len(line)+1, len(text)):]
}

// isSound reports whether a record's quotes close at the ends of cells, and it has the table's width.
func (t *table) isSound(record []byte) bool {
	state, cells := cellStart, 1
	for i, c := range record {
		if state == afterQuote && c != '"' && !endsCell(record, i, t.delimiter) {
			return false
		}
		if state = state.after(c, t.delimiter); c == t.delimiter && state == cellStart {
			cells++
		}
	}
	return state != inQuotedCell && cells == t.width
}

// looksQuoted reports whether a sound record shows that its writer meant the quotes.
func (t *table) looksQuoted(record []byte) bool {
	if bytes.Contains(record, []byte(`""`)) {
		return true
	}
	// Tabs are not punctuation, and many writers of TSV never quote.
	return t.delimiter != '\t' && (bytes.Count(record, []byte{'"'}) > 2 || t.holdsProse(record))
}

// holdsProse reports whether the delimiters inside quotes are punctuation: each ends
// a line or has a space after it, as those between cells do not.
func (t *table) holdsProse(record []byte) bool {
	var isSpacedInside, isSpacedOutside bool
	state := cellStart
	for i, c := range record[:len(record)-1] {
		state = state.after(c, t.delimiter)
		switch next := record[i+1]; {
		case c != t.delimiter, isLineEnd(next):
		case state != inQuotedCell:
			isSpacedOutside = isSpacedOutside || next == ' '
		case next != ' ':
			return false
		default:
			isSpacedInside = true
		}
	}
	return !isSpacedInside || !isSpacedOutside
}

// splitLine returns the cells of a line, in which a quote that does not close is plain text.
func (t *table) splitLine(line []byte) (cells []string, hasLoneQuote bool) {
	state, start := cellStart, 0
	for i, c := range line {
		if state = state.after(c, t.delimiter); state == cellStart {
			start = i + 1
		}
	}
	cells = t.splitCells(line)
	if state == inQuotedCell {
		cells = append(cells[:len(cells)-1], dialect{delimiter: t.delimiter}.splitCells(line[start:])...)
	}
	return cells, bytes.Count(line, []byte{'"'})%2 == 1
}

// isRow reports whether cells have the table's width and the fields' types.
func (t *table) isRow(cells []string) bool {
	if len(cells) != t.width {
		return false
	}
	for i, f := range t.input.fields.list {
		if f.inRecord() && f.Type != tuple.String && t.input.fields.Parse(i, []byte(cells[t.columns[i]]), tuple.NewVector(f.Type)) != nil {
			return false
		}
	}
	return true
}

// wholeRecords returns the size of the records that text starts with, up to the first
// whose quotes do not hold. If ended, the end of text ends a record. The table may be nil.
func (t *table) wholeRecords(text []byte, ended bool) int {
	if t == nil || t.quote == 0 || bytes.IndexByte(text, '"') < 0 {
		if ended {
			return len(text)
		}
		return bytes.LastIndexAny(text, "\r\n") + 1
	}
	m := framingMarks.Get().(*marks)
	defer framingMarks.Put(m)
	m.findCells(text, t.dialect)
	size := len(text)
	if !ended {
		size = m.endBefore(size)
	}
	end := 0
	for _, at := range m.quotedEnds {
		if int(at) < end || int(at) >= size {
			continue
		}
		start := m.endBefore(int(at))
		end = min(m.endFrom(int(at)), size)
		if t.judgeQuotes(text[start:end], false) != quotesHold {
			return start
		}
	}
	return size
}

// endBefore returns the place after the last record that ends before at, or 0.
func (m *marks) endBefore(at int) int {
	i := at / 64
	word := m.ends[i] & (1<<(at%64) - 1)
	for word == 0 && i > 0 {
		i--
		word = m.ends[i]
	}
	return i*64 + bits.Len64(word)
}

// endFrom returns the place after the first record that ends from at on, or one past the text.
func (m *marks) endFrom(at int) int {
	i := at / 64
	if word := m.ends[i] >> (at % 64); word != 0 {
		return at + bits.TrailingZeros64(word) + 1
	}
	if k := slices.IndexFunc(m.ends[i+1:], func(word uint64) bool { return word != 0 }); k >= 0 {
		return (i+1+k)*64 + bits.TrailingZeros64(m.ends[i+1+k]) + 1
	}
	return len(m.ends) * 64
}
