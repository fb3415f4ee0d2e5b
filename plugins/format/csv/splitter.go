package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"tridentctl/plugins/format/text"
	"tridentctl/plugins/scan"
	"tridentctl/plugins/tuple"
)

var (
	errOpenQuote    = errors.New("a quoted cell has no closing quote")
	errLastEscape   = errors.New("the input ends with an escape")
	errStray        = errors.New(`text follows a closing quote; a quote inside a quoted cell is written twice, ""`)
	errMaybeComment = errors.New("the line starts with #, as does a comment above the header, but it could be a row; " +
		"set comment: '#' to skip such lines, or comment: none to read them")
)

const plainQuotesAdvice = "; if quotes are plain text in this input, set quote: none"

// splitter finds cells from the positions of all separators.
type splitter struct {
	*table
	marks marks
	// separators starts with the place before the text, so cell k lies between
	// separators k and k+1.
	separators []uint32
	cell       int        // the first cell of the next record
	firsts     []uint32   // the first cell of each row
	short      []shortRow // those of the chunk, in order
	strays     []uint32
	isOpen     bool // the last record ends inside quotes
	// mayBeWrapped is set unless every cell is known to have no quotes or padding.
	mayBeWrapped bool

	// mayBeEmpty holds the first bytes of rows that may be blank or start with a byte order mark.
	mayBeEmpty [256]bool
	// textColumns are watched for a repeated header. There are none if a heading
	// would show itself as a bad value.
	textColumns []int
	watched     []tuple.Span
}

// shortRow is a row that `short_rows` lets through.
type shortRow struct{ row, cells int }

func newSplitter() text.Splitter { return &splitter{} }

func (s *splitter) Start(d *text.Decoder) {
	if t := d.Syntax.(*stream).table; s.table != t {
		s.adopt(t)
	}
	s.marks.findCells(d.Text, s.dialect, d.LineEnds())
	d.Ends = scan.Positions(d.Ends[:0], s.marks.ends)
	s.separators = scan.Positions(append(s.separators[:0], math.MaxUint32), s.marks.separators)
	s.cell, s.strays = 0, s.marks.strays

	last := uint32(len(d.Text) - 1)
	if s.isOpen = len(d.Ends) == 0 || d.Ends[len(d.Ends)-1] != last; s.isOpen {
		d.Ends, s.separators = append(d.Ends, last), append(s.separators, last)
	}
	s.mayBeWrapped = s.isOpen || s.marks.hasWrappedCells(d.Text)
}

func (s *splitter) adopt(t *table) {
	s.table, s.mayBeEmpty, s.textColumns = t, [256]bool{}, nil
	for _, c := range []byte{s.delimiter, s.comment, 0, ' ', '\t', '"', '\r', '\n', text.ByteOrderMark[0]} {
		s.mayBeEmpty[c] = true
	}
	if s.hasComments {
		s.mayBeEmpty['#'] = true
	}
	// In a single column of text, a value that equals the heading is a value.
	if countFilled(s.keys) > 1 && s.options.takesHeadings {
		// Two are watched, since in a changed header one of them may have a new heading.
		last := max(0, slices.Max(s.columns))
		other := slices.IndexFunc(s.columns, func(column int) bool { return column >= 0 && column != last })
		s.textColumns = []int{last, (last + 1) % s.width}
		if other >= 0 {
			s.textColumns[1] = s.columns[other]
		}
	}
}

func (s *splitter) Split(d *text.Decoder, ends []uint32) {
	s.findRows(d, ends)
	for i := range d.Columns {
		switch c := &d.Columns[i]; {
		case !c.IsUsed():
		case s.columns[i] < 0:
			for row := range d.Records {
				c.SetNil(row)
			}
		case s.escape != 0 || len(s.short) > 0:
			s.findOddCells(d, c.Cells, s.columns[i], c)
		default:
			s.findCells(d, c.Cells, s.columns[i])
		}
	}
	for _, column := range s.textColumns {
		s.findHeaders(d, column)
	}
}

func (s *splitter) findRows(d *text.Decoder, ends []uint32) {
	d.Records = slices.Grow(d.Records, len(ends))
	s.firsts, s.short = slices.Grow(s.firsts[:0], len(ends)), s.short[:0]
	isSound := d.IsUTF8 && len(s.strays) == 0 && !s.isOpen
	for len(ends) > 0 {
		if isSound {
			if ends = ends[s.addPlainRows(d, ends):]; len(ends) == 0 {
				return
			}
		}
		record, first := d.NextRecord(ends[0]), s.cell
		var isRow bool
		if s.cell, isRow = s.examine(d, record, first); isRow {
			if s.cell-first < s.width {
				s.short = append(s.short, shortRow{len(d.Records), s.cell - first})
			}
			d.Records, s.firsts = append(d.Records, record), append(s.firsts, uint32(first))
		}
		ends = ends[1:]
	}
}

// addPlainRows takes records until one needs a closer look, and returns how many.
func (s *splitter) addPlainRows(d *text.Decoder, ends []uint32) int {
	had := len(d.Records)
	records, firsts := d.Records[had:had+len(ends)], s.firsts[had:had+len(ends)]
	data, separators := d.Text, s.separators
	rows, cell, start := 0, s.cell, d.Next
	for ; rows < len(ends); rows++ {
		end, next := ends[rows], cell+s.width
		if next >= len(separators) || separators[next] != end || s.mayBeEmpty[data[start]] {
			break
		}
		records[rows], firsts[rows] = tuple.Span{Start: start, End: end + 1}, uint32(cell)
		start, cell = end+1, next
	}
	d.Records, s.firsts, s.cell, d.Next = d.Records[:had+rows], s.firsts[:had+rows], cell, start
	return rows
}

// examine checks a record that addPlainRows would not take, and returns the first cell of the next.
func (s *splitter) examine(d *text.Decoder, record tuple.Span, first int) (next int, isRow bool) {
	if next = first + s.width; next >= len(s.separators) || s.separators[next] != record.End-1 {
		next = first + 1 + slices.Index(s.separators[first+1:], record.End-1)
	}
	hasStray := false
	for len(s.strays) > 0 && s.strays[0] < record.End {
		s.strays, hasStray = s.strays[1:], true
	}
	switch raw := d.Raw(record); {
	case s.isComment(bytes.TrimPrefix(raw, text.ByteOrderMark)):
	case !d.IsUTF8 && !utf8.Valid(raw):
		d.Refuse(record, text.ErrNotUTF8)
	case hasStray:
		d.Refuse(record, fmt.Errorf("%w%s", withExtent(errStray, raw, "so a closing quote may be missing"), cmp.Or(s.escapeAdvice(raw), plainQuotesAdvice)))
	case s.isOpen && int(record.End) == len(d.Text) && s.isEscapedAt(raw, len(raw)):
		d.Refuse(record, errLastEscape)
	case s.isOpen && int(record.End) == len(d.Text):
		d.Refuse(record, fmt.Errorf("%w%s", withExtent(errOpenQuote, raw, "all that is left of the input"), cmp.Or(s.escapeAdvice(raw), plainQuotesAdvice)))
	case s.isBlank(raw):
	case next-first > s.width, next-first < s.width && !s.pads(raw):
		cause := withExtent(s.wrongWidth(next-first, raw), raw, "so a closing quote may be missing")
		d.Refuse(record, fmt.Errorf("%w%s", cause, s.widthAdvice(next-first, raw)))
	case next-first < s.width && s.isHeader(raw):
		d.Refuse(record, nil)
	case bytes.HasPrefix(raw, text.ByteOrderMark) && s.isHeader(raw):
		d.Refuse(record, nil)
	case s.hasComments && !s.options.isCommentSet && raw[0] == '#':
		d.Refuse(record, errMaybeComment)
	default:
		return next, true
	}
	return next, false
}

// withExtent tells how many lines a bad record takes with it, if that is several.
func withExtent(cause error, raw []byte, remark string) error {
	if lines := text.CountLines(raw) + 1; lines > 1 {
		return fmt.Errorf("%w; this one record runs over %d lines, %s", cause, lines, remark)
	}
	return cause
}

func (s *splitter) wrongWidth(cells int, raw []byte) error {
	switch {
	case s.headings == nil:
		return fmt.Errorf("the row has %s, but `fields` lists %d; the `delimiter` is %q", plural(cells, "cell"), s.width, s.delimiter)
	case cells == s.width+1 && raw[len(raw)-1] == s.delimiter:
		// Passing over the empty cell would misread a row that an unquoted delimiter has shifted.
		return fmt.Errorf("the row has %s, but the header has %d; if every row ends with %q, end the header with one too; "+
			"a value that holds it needs quotes", plural(cells, "cell"), s.width, s.delimiter)
	case cells > s.width && s.quote != 0:
		return fmt.Errorf("the row has %s, but the header has %d; a value that holds %q needs quotes", plural(cells, "cell"), s.width, s.delimiter)
	default:
		return fmt.Errorf("the row has %s, but the header has %d", plural(cells, "cell"), s.width)
	}
}

// pads reports whether a row may lack its last cells. One that may be a comment is not guessed at.
func (s *splitter) pads(raw []byte) bool {
	return s.options.padsRows && (raw[0] != '#' || s.options.isCommentSet)
}

func (s *splitter) widthAdvice(cells int, raw []byte) string {
	if advice := s.escapeAdvice(raw); advice != "" || cells > s.width || s.options.padsRows {
		return advice
	}
	return "; if rows may leave out their last cells, set short_rows: pad"
}

func (s *splitter) isHeader(raw []byte) bool {
	repeated, err := s.repeats(raw)
	return repeated || err != nil
}

func (s *splitter) findCells(d *text.Decoder, cells []tuple.Span, column int) {
	data, separators := d.Text, s.separators[column:]
	cells = cells[:len(s.firsts)]
	if !s.mayBeWrapped {
		for row, first := range s.firsts {
			cells[row] = tuple.Span{Start: separators[first] + 1, End: separators[first+1]}
		}
		return
	}
	isPlain := true
	for row, first := range s.firsts {
		start, end := separators[first]+1, separators[first+1]
		// Quotes, padding and the CR of a CRLF are all at or below '"'.
		if start != end && (data[start] <= '"' || data[end-1] <= '"') {
			isPlain = false
		}
		cells[row] = tuple.Span{Start: start, End: end}
	}
	// A loop of its own, so that the one above holds no call.
	for row := 0; !isPlain && row < len(cells); row++ {
		cells[row].Start, cells[row].End = s.unwrap(d, cells[row].Start, cells[row].End)
	}
}

// findOddCells is findCells where rows may be short, or cells hold escapes. It makes rows
// of c nil, unless c itself is nil.
func (s *splitter) findOddCells(d *text.Decoder, cells []tuple.Span, column int, c *text.Column) {
	short := s.short
	for row, first := range s.firsts {
		isNil := false
		if len(short) > 0 && short[0].row == row {
			isNil, short = column >= short[0].cells, short[1:]
		}
		if cells[row] = (tuple.Span{}); !isNil {
			cell := tuple.Span{Start: s.separators[int(first)+column] + 1, End: s.separators[int(first)+column+1]}
			cells[row], isNil = s.unescape(d, cell, c)
		}
		if isNil && c != nil {
			c.SetNil(row)
		}
	}
}

// unescape is unwrap for a cell that may hold escapes. `nil_values` are matched before those are read.
func (s *splitter) unescape(d *text.Decoder, cell tuple.Span, c *text.Column) (_ tuple.Span, isNil bool) {
	data := d.Text
	if s.escape == 0 {
		cell.Start, cell.End = s.unwrap(d, cell.Start, cell.End)
		return cell, false
	}
	for cell.Len() > 0 && (text.IsPadding(data[cell.End-1]) || data[cell.End-1] == '\r') && !s.isEscapedAt(data[cell.Start:], cell.Len()-1) {
		cell.End--
	}
	cell.Start = skipIndent(d, cell.Start, cell.End)
	isQuoted := cell.Len() >= 2 && s.quote != 0 && data[cell.Start] == '"'
	if isQuoted {
		cell.Start, cell.End = cell.Start+1, cell.End-1
	}
	switch raw := data[cell.Start:cell.End]; {
	case c != nil && c.IsNil(raw):
		return tuple.Span{}, true
	case c != nil && c.Type != tuple.String && string(raw) == `\N`:
		return cell, false // Its refusal then names the text that `nil_values` must list.
	case bytes.IndexByte(raw, s.escape) >= 0 || isQuoted && bytes.IndexByte(raw, '"') >= 0:
		return d.Rewrite(func(dst, raw []byte) []byte { return s.appendUnescaped(dst, raw, isQuoted) }, raw), false
	}
	return cell, false
}

// skipIndent passes over the padding that starts a cell and, if the cell starts a line, the zero bytes before that.
func skipIndent(d *text.Decoder, start, end uint32) uint32 {
	data := d.Text
	if start < end && data[start] == 0 && (start == 0 || text.IsLineEnd(data[start-1])) {
		start = d.SkipZeros(start)
	}
	for start < end && text.IsPadding(data[start]) {
		start++
	}
	return start
}

// unwrap returns a cell without its padding and quotes.
func (s *splitter) unwrap(d *text.Decoder, start, end uint32) (uint32, uint32) {
	data := d.Text
	for start < end && (text.IsPadding(data[end-1]) || data[end-1] == '\r') {
		end--
	}
	if start = skipIndent(d, start, end); start == end || data[start] != '"' || s.quote == 0 {
		return start, end
	}
	if inside := data[start+1 : end-1]; s.marks.hasEscapes && bytes.IndexByte(inside, '"') >= 0 {
		cell := d.Rewrite(appendUndoubled, inside)
		return cell.Start, cell.End
	}
	return start + 1, end - 1
}

// findHeaders drops the rows that are headers.
func (s *splitter) findHeaders(d *text.Decoder, column int) {
	var lengths [256]uint64 // of the headings, by first letter
	for _, heading := range s.headings {
		if heading != "" {
			lengths[heading[0]|0x20] |= 1 << (len(heading) % 64)
		}
	}
	s.watched = slices.Grow(s.watched[:0], len(s.firsts))[:len(s.firsts)]
	if s.escape != 0 || len(s.short) > 0 {
		s.findOddCells(d, s.watched, column, nil)
	} else {
		s.findCells(d, s.watched, column)
	}
	for row, cell := range s.watched {
		value := d.Values[cell.Start:cell.End]
		if len(value) == 0 || lengths[value[0]|0x20]>>(len(value)%64)&1 == 0 {
			continue
		}
		isHeading := slices.ContainsFunc(s.headings, func(heading string) bool { return bytes.EqualFold(value, []byte(heading)) })
		if isHeading && s.isHeader(d.Raw(d.Records[row])) {
			d.Refuse(d.Records[row], nil)
		}
	}
}
