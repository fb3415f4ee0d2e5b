package csv

import (
	"bytes"
	"fmt"

	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/text"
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
		`set quote: none if quotes are plain text, or quote: '"' if this is one cell`, text.CountLines(record)+1)
}

// judgeQuotes examines a record, or the start of one that is too long.
func (t *table) judgeQuotes(record []byte, isTooLong bool) quoteVerdict {
	if t.quote == 0 {
		return quotesHold
	}
	record = bytes.TrimRight(t.maskEscapes(new([]byte), record), "\r\n")
	first, rest := text.CutLine(record)
	if bytes.Count(rest, []byte{t.delimiter}) < t.width-1 || len(rest) == 0 {
		return quotesHold
	}
	isSound := !isTooLong && t.isSound(record)
	if isSound && (t.options.isQuoteSet || t.width == 1 || t.looksQuoted(record)) {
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
		line, rest = text.CutLine(rest)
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

// isSound reports whether a record's quotes close at the ends of cells, and it has the table's width.
func (t *table) isSound(record []byte) bool {
	delimiter, cells := []byte{t.delimiter}, 1
	for at := 0; ; {
		quote := bytes.IndexByte(record[at:], '"')
		if quote < 0 {
			return cells+bytes.Count(record[at:], delimiter) == t.width
		}
		cells += bytes.Count(record[at:at+quote], delimiter)
		isOpening := startsCell(record, at+quote, t.delimiter)
		if at += quote + 1; !isOpening {
			continue
		}
		if at = afterClosingQuote(record, at); at == 0 || !endsCell(record, at, t.delimiter) {
			return false
		}
	}
}

// afterClosingQuote returns the place after the quoted cell whose inside starts at a place, or 0.
func afterClosingQuote(record []byte, at int) int {
	for ; ; at++ {
		quote := bytes.IndexByte(record[at:], '"')
		if quote < 0 {
			return 0
		}
		if at += quote + 1; at == len(record) || record[at] != '"' {
			return at
		}
	}
}

// looksQuoted reports whether a sound record shows that its writer meant the quotes.
func (t *table) looksQuoted(record []byte) bool {
	// Tabs are not punctuation, and many writers of TSV never quote.
	if t.delimiter == '\t' {
		return bytes.Contains(record, []byte(`""`))
	}
	before, rest, _ := bytes.Cut(record, []byte{'"'})
	inside, after, _ := bytes.Cut(rest, []byte{'"'})
	if bytes.IndexByte(after, '"') >= 0 {
		return true
	}
	// In prose each delimiter ends a line or has a space after it, as those between cells do not.
	spaced, isSpacedInside := []byte{t.delimiter, ' '}, false
	for at := bytes.IndexByte(inside, t.delimiter); at >= 0; at = bytes.IndexByte(inside, t.delimiter) {
		inside = inside[at+1:]
		if len(inside) == 0 || inside[0] != ' ' && !text.IsLineEnd(inside[0]) {
			return false
		}
		isSpacedInside = isSpacedInside || inside[0] == ' '
	}
	return !isSpacedInside || !bytes.Contains(before, spaced) && !bytes.Contains(after, spaced)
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
	for i, f := range t.options.fields {
		if t.columns[i] >= 0 && !takes(f, cells[t.columns[i]]) {
			return false
		}
	}
	return true
}

// takes reports whether a cell is a value of a field's type.
func takes(f *field.Field, cell string) bool {
	value := tuple.NewVector(f.Type)
	value.Resize(1)
	return f.IsNil([]byte(cell)) || f.Set(value, 0, []byte(cell)) == nil
}

// wholeRecords returns the size of the records that text starts with, up to the first
// whose quotes do not hold. If ended, the end of text ends a record.
func (t *table) wholeRecords(data []byte, ended bool) int {
	if t.escape != 0 && !ended {
		// A CR at the end may turn out to be part of a value.
		data = bytes.TrimSuffix(bytes.TrimSuffix(data, []byte{t.escape}), []byte{'\r'})
	}
	if t.escape == 0 && (t.quote == 0 || bytes.IndexByte(data, '"') < 0) {
		return text.Lines{}.WholeRecords(data, ended)
	}
	m := spareMarks.Get().(*marks)
	defer spareMarks.Put(m)
	m.findCells(data, t.dialect, nil)
	size := len(data)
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
		if t.judgeQuotes(data[start:end], false) != quotesHold {
			return start
		}
	}
	return size
}
