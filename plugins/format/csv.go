package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"tridentctl/plugins/config"
	"tridentctl/plugins/scan"
	"tridentctl/plugins/tuple"
)

var (
	errOpenQuote    = errors.New("a quoted cell has no closing quote")
	errStray        = errors.New(`text follows a closing quote; a quote inside a quoted cell is written twice, ""`)
	errMaybeComment = errors.New("the line starts with #, as does a comment above the header, but it could be a row; " +
		"set comment: '#' to skip such lines, or comment: none to read them")
)

const plainQuotesAdvice = "; if quotes are plain text in this input, set quote: none"

func (in *Input) readDialect(def config.Value) {
	in.delimiter, in.quote = readDelimiter(def.Get("delimiter")), '"'
	quote, comment := def.Get("quote"), def.Get("comment")
	in.isQuoteSet, in.isCommentSet = isGiven(quote), isGiven(comment)
	switch text := quote.Text(); {
	case !in.isQuoteSet, text == `"`:
	case text == "none":
		in.quote = 0
	default:
		quote.Errorf(`quote must be '"' or none`)
	}
	switch text := comment.Text(); {
	case comment.IsSet() && comment.IsNull():
		comment.Errorf("write the character in quotes, as in comment: '#', since # also starts a comment in YAML")
	case !in.isCommentSet, text == "none":
	case len(text) != 1 || !isDelimiter(text[0]) || isPadding(text[0]):
		comment.Errorf("comment must be one ASCII character, such as '#', or none")
	case text[0] == cmp.Or(in.delimiter, defaultDelimiter(in.format)):
		comment.Errorf("comment and `delimiter` must differ, and both are %q", text)
	default:
		in.comment = text[0]
	}
}

func (in *Input) dialect(delimiter byte) dialect { return dialect{delimiter, in.quote, in.comment} }

func (in *Input) configureTable(def config.Value) {
	in.hasHeader = !in.ofMessages && !isOff(def.Get("header"))
	in.readDialect(def)
	numbers := readNumberStyle(def)
	for _, f := range in.fields.list {
		if f.numbers = numbers; f.inRecord() {
			in.wanted = append(in.wanted, headingKey(f.from))
		}
		if from := f.def.Get("from"); isGiven(from) && !in.hasHeader {
			from.Errorf("`from` names a heading, but there is no header; list a field for every column, in order")
		}
	}
	if len(in.wanted) == 0 {
		def.Get("fields").Errorf("format %s needs a field that is read from a column", in.format)
	}
}

// csvSplitter finds cells from the positions of all separators.
type csvSplitter struct {
	*table
	// separators starts with the place before the text, so cell k lies between
	// separators k and k+1.
	separators []uint32
	cell       int      // the first cell of the next record
	firsts     []uint32 // the first cell of each row
	strays     []uint32
	isOpen     bool // the last record ends inside quotes

	// mayBeEmpty holds the first bytes of rows that may be blank or start with a byte order mark.
	mayBeEmpty [256]bool
	// textColumns are watched for a repeated header. There are none if a heading
	// would show itself as a bad value.
	textColumns []int
	watched     []tuple.Span
}

func (s *csvSplitter) start(d *decoder) {
	if s.table != d.table {
		s.adopt(d)
	}
	d.marks.findCells(d.text, s.dialect)
	d.ends = scan.Positions(d.ends[:0], d.marks.ends)
	s.separators = scan.Positions(append(s.separators[:0], math.MaxUint32), d.marks.separators)
	s.cell, s.strays = 0, d.marks.strays

	last := uint32(len(d.text) - 1)
	if s.isOpen = len(d.ends) == 0 || d.ends[len(d.ends)-1] != last; s.isOpen {
		d.ends, s.separators = append(d.ends, last), append(s.separators, last)
	}
}

func (s *csvSplitter) adopt(d *decoder) {
	s.table, s.mayBeEmpty, s.textColumns = d.table, [256]bool{}, nil
	for _, c := range []byte{s.delimiter, s.comment, ' ', '\t', '"', '\r', '\n', byteOrderMark[0]} {
		s.mayBeEmpty[c] = true
	}
	if s.hasComments {
		s.mayBeEmpty['#'] = true
	}
	// In a single column of text, a value that equals the heading is a value.
	if countFilled(s.keys) > 1 && s.isRow(s.headings) {
		// One of two columns may have a new heading.
		last := slices.Max(s.columns)
		other := slices.IndexFunc(s.columns, func(column int) bool { return column >= 0 && column != last })
		s.textColumns = []int{last, (last + 1) % s.width}
		if other >= 0 {
			s.textColumns[1] = s.columns[other]
		}
	}
}

func (s *csvSplitter) split(d *decoder, ends []uint32) {
	s.findRows(d, ends)
	for i := range d.columns {
		if c := &d.columns[i]; c.isUsed() {
			s.findCells(d, c.cells, s.columns[i])
		}
	}
	for _, column := range s.textColumns {
		s.findHeaders(d, column)
	}
}

func (s *csvSplitter) findRows(d *decoder, ends []uint32) {
	d.records = slices.Grow(d.records, len(ends))
	s.firsts = slices.Grow(s.firsts[:0], len(ends))
	isSound := d.isUTF8 && len(s.strays) == 0 && !s.isOpen
	for len(ends) > 0 {
		if isSound {
			if ends = ends[s.addPlainRows(d, ends):]; len(ends) == 0 {
				return
			}
		}
		record, first := d.nextRecord(ends[0]), s.cell
		var isRow bool
		if s.cell, isRow = s.examine(d, record, first); isRow {
			d.records, s.firsts = append(d.records, record), append(s.firsts, uint32(first))
		}
		ends = ends[1:]
	}
}

// addPlainRows takes records until one is doubtful, and returns how many.
func (s *csvSplitter) addPlainRows(d *decoder, ends []uint32) int {
	had := len(d.records)
	records, firsts := d.records[had:had+len(ends)], s.firsts[had:had+len(ends)]
	text, separators := d.text, s.separators
	rows, cell, start := 0, s.cell, d.next
	for ; rows < len(ends); rows++ {
		end, next := ends[rows], cell+s.width
		if next >= len(separators) || separators[next] != end || s.mayBeEmpty[text[start]] {
			break
		}
		records[rows], firsts[rows] = tuple.Span{Start: start, End: end + 1}, uint32(cell)
		start, cell = end+1, next
	}
	d.records, s.firsts, s.cell, d.next = d.records[:had+rows], s.firsts[:had+rows], cell, start
	return rows
}

// examine checks a doubtful record, and returns the first cell of the next.
func (s *csvSplitter) examine(d *decoder, record tuple.Span, first int) (next int, isRow bool) {
	if next = first + s.width; next >= len(s.separators) || s.separators[next] != record.End-1 {
		next = first + 1 + slices.Index(s.separators[first+1:], record.End-1)
	}
	hasStray := false
	for len(s.strays) > 0 && s.strays[0] < record.End {
		s.strays, hasStray = s.strays[1:], true
	}
	switch raw := d.raw(record); {
	case s.isComment(bytes.TrimPrefix(raw, byteOrderMark)):
	case !d.isUTF8 && !utf8.Valid(raw):
		d.refuse(record, errNotUTF8)
	case hasStray:
		d.refuse(record, fmt.Errorf("%w%s", withExtent(errStray, raw, "so a closing quote may be missing"), plainQuotesAdvice))
	case s.isOpen && int(record.End) == len(d.text):
		d.refuse(record, fmt.Errorf("%w%s", withExtent(errOpenQuote, raw, "all that is left of the input"), plainQuotesAdvice))
	case s.isBlank(raw):
	case next-first != s.width:
		d.refuse(record, withExtent(s.wrongWidth(next-first, raw), raw, "so a closing quote may be missing"))
	case bytes.HasPrefix(raw, byteOrderMark) && s.isHeader(raw):
		d.refuse(record, nil)
	case s.hasComments && !s.input.isCommentSet && raw[0] == '#':
		d.refuse(record, errMaybeComment)
	default:
		return next, true
	}
	return next, false
}

// withExtent tells how many lines a bad record takes with it, if that is several.
func withExtent(cause error, raw []byte, remark string) error {
	if lines := countLines(raw) + 1; lines > 1 {
		return fmt.Errorf("%w; this one record runs over %d lines, %s", cause, lines, remark)
	}
	return cause
}

func (s *csvSplitter) wrongWidth(cells int, raw []byte) error {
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

func (s *csvSplitter) isHeader(raw []byte) bool {
	repeated, err := s.repeats(raw)
	return repeated || err != nil
}

func (s *csvSplitter) findCells(d *decoder, cells []tuple.Span, column int) {
	text, separators := d.text, s.separators[column:]
	cells = cells[:len(s.firsts)]
	isPlain := true
	for row, first := range s.firsts {
		start, end := separators[first]+1, separators[first+1]
		// Quotes, padding and the CR of a CRLF are all at or below '"'.
		if start != end && (text[start] <= '"' || text[end-1] <= '"') {
			isPlain = false
		}
		cells[row] = tuple.Span{Start: start, End: end}
	}
	// A loop of its own, so that the one above holds no call.
	for row := 0; !isPlain && row < len(cells); row++ {
		cells[row].Start, cells[row].End = unwrap(d, cells[row].Start, cells[row].End)
	}
}

// unwrap returns a cell without its padding and quotes.
func unwrap(d *decoder, start, end uint32) (uint32, uint32) {
	text := d.text
	for start < end && (isPadding(text[end-1]) || text[end-1] == '\r') {
		end--
	}
	for start < end && isPadding(text[start]) {
		start++
	}
	if start == end || text[start] != '"' || d.table.quote == 0 {
		return start, end
	}
	if inside := text[start+1 : end-1]; d.marks.hasEscapes && bytes.IndexByte(inside, '"') >= 0 {
		cell := d.rewrite(appendUndoubled, inside)
		return cell.Start, cell.End
	}
	return start + 1, end - 1
}

// findHeaders drops the rows that are headers.
func (s *csvSplitter) findHeaders(d *decoder, column int) {
	var lengths [256]uint64 // of the headings, by first letter
	for _, heading := range s.headings {
		if heading != "" {
			lengths[heading[0]|0x20] |= 1 << (len(heading) % 64)
		}
	}
	s.watched = slices.Grow(s.watched[:0], len(s.firsts))[:len(s.firsts)]
	s.findCells(d, s.watched, column)
	for row, cell := range s.watched {
		value := d.values[cell.Start:cell.End]
		if len(value) == 0 || lengths[value[0]|0x20]>>(len(value)%64)&1 == 0 {
			continue
		}
		isHeading := slices.ContainsFunc(s.headings, func(heading string) bool { return bytes.EqualFold(value, []byte(heading)) })
		if isHeading && s.isHeader(d.raw(d.records[row])) {
			d.refuse(d.records[row], nil)
		}
	}
}
