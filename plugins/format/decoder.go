package format

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"tridentctl/plugins"
	"tridentctl/plugins/scan"
	"tridentctl/plugins/tuple"
)

// splitter is a format's own part of decoding: it finds records, and the text of
// each field in them.
type splitter interface {
	// start marks up a new piece, and sets the decoder's ends.
	start(d *decoder)
	// split takes the records that end at the given places. For each it adds a row,
	// refuses it, or passes over it. It fills the cells of each field that is used.
	split(d *decoder, ends []uint32)
}

// decoder is the scratch space in which one piece is parsed.
type decoder struct {
	splitter splitter
	piece    *Piece // nil for messages
	table    *table
	text     []byte // the piece's records
	isUTF8   bool
	marks    marks
	ends     []uint32 // where the last byte of each record is
	next     uint32   // where the next record starts

	// values is what cells refer to. It is text until a value has to be rewritten,
	// and from then on a copy of text, followed by the chunk's rewritten values.
	values []byte
	copied []byte

	records []tuple.Span // one for each row, with the line end
	columns []column
	faults  []fault
	chunk   tuple.Chunk
	kept    []uint32

	counted uint32 // line is the number of the line that starts here
	line    int64
}

// fault is a bad record.
type fault struct {
	record tuple.Span
	cause  error // nil for a row that is dropped without complaint
}

func newDecoder(in *Input) *decoder {
	d := &decoder{}
	for _, f := range in.fields.list {
		d.columns = append(d.columns, column{field: f, vector: tuple.NewVector(f.Type), view: tuple.NewVector(f.Type)})
	}
	d.chunk.Columns = make([]*tuple.Vector, len(d.columns))
	switch in.format {
	case formatLines:
		d.splitter = lineSplitter{}
	case formatJSONL:
		d.splitter = &jsonSplitter{root: in.members}
	case formatRegex:
		d.splitter = newRegexSplitter(in.pattern)
	default:
		d.splitter = &csvSplitter{}
	}
	return d
}

func (d *decoder) decode(p *Piece, out plugins.Collector) error {
	d.piece, d.table, d.counted, d.line = p, p.table, 0, 0
	d.start(p.text(), p.origin.Needed)
	for ends := range slices.Chunk(d.ends, tuple.ChunkRows) {
		d.startChunk(len(ends))
		d.splitter.split(d, ends)
		for i := range d.columns {
			d.convert(&d.columns[i])
		}
		if err := d.deliver(out); err != nil {
			return err
		}
	}
	return nil
}

// start marks up a text of whole records, which spare bytes follow.
func (d *decoder) start(text []byte, needed []bool) {
	d.text, d.next = text, 0
	d.values, d.copied, d.isUTF8 = text, d.copied[:0], utf8.Valid(text)
	for i := range d.columns {
		d.columns[i].needed = needed == nil || needed[i]
	}
	d.splitter.start(d)
}

// findLines takes each line for a record.
func (d *decoder) findLines() {
	d.marks.findLines(d.text)
	d.ends = scan.Positions(d.ends[:0], d.marks.ends)
}

func (d *decoder) startChunk(rows int) {
	d.records, d.faults = d.records[:0], d.faults[:0]
	if len(d.copied) > 0 {
		d.copied = d.copied[:len(d.text)]
	}
	for i := range d.columns {
		d.columns[i].reset(rows)
	}
}

// nextRecord returns the record that ends at the given place.
func (d *decoder) nextRecord(end uint32) tuple.Span {
	record := tuple.Span{Start: d.next, End: end + 1}
	d.next = record.End
	return record
}

// content returns a record without its line end.
func (d *decoder) content(record tuple.Span) tuple.Span {
	record.End--
	if record.End > record.Start && d.text[record.End-1] == '\r' {
		record.End--
	}
	return record
}

func (d *decoder) raw(record tuple.Span) []byte {
	record = d.content(record)
	return d.text[record.Start:record.End]
}

// checkUTF8 refuses a record that is not UTF-8, and reports whether it is.
func (d *decoder) checkUTF8(record tuple.Span) bool {
	if utf8.Valid(d.raw(record)) {
		return true
	}
	d.refuse(record, cmp.Or(NotText(d.raw(record)), errNotUTF8))
	return false
}

func (d *decoder) refuse(record tuple.Span, cause error) {
	d.faults = append(d.faults, fault{record, cause})
}

// rewrite returns the cell that holds what form appends for text.
func (d *decoder) rewrite(form func(dst, text []byte) []byte, text []byte) tuple.Span {
	if len(d.copied) == 0 {
		d.copied = append(d.copied, d.text...)
	}
	start := len(d.copied)
	d.copied = slices.Grow(form(d.copied, text), spareBytes)
	d.values = d.copied
	return tuple.Span{Start: uint32(start), End: uint32(len(d.copied))}
}

func (d *decoder) deliver(out plugins.Collector) error {
	if err := d.sortFaults(); err != nil {
		return err
	}
	if len(d.faults) == 0 {
		d.fillChunk()
		return d.emit(out, nil)
	}
	// The first fault keeps its place among the rows, so a run stops at the earliest bad record.
	d.keepGoodRows()
	first := max(0, slices.IndexFunc(d.faults, func(f fault) bool { return f.cause != nil }))
	before, _ := slices.BinarySearchFunc(d.kept, d.faults[first].record.Start, func(row, start uint32) int {
		return cmp.Compare(d.records[row].Start, start)
	})
	d.viewRows(d.kept[:before])
	if err := d.emit(out, d.faults[:first+1]); err != nil {
		return err
	}
	d.viewRows(d.kept[before:])
	return d.emit(out, d.faults[first+1:])
}

// emit hands over the chunk, and then some bad records.
func (d *decoder) emit(out plugins.Collector, faults []fault) error {
	if d.chunk.Len > 0 {
		if err := out.Emit(&d.chunk); err != nil {
			return err
		}
	}
	for _, f := range faults {
		if f.cause == nil {
			continue
		}
		bad := &plugins.BadRecord{Where: d.where(f.record), Cause: f.cause, Record: validText(d.raw(f.record))}
		if err := out.Reject(bad); err != nil {
			return err
		}
	}
	return nil
}

// sortFaults keeps the first fault of each record, and excuses repeated headers.
func (d *decoder) sortFaults() error {
	slices.SortStableFunc(d.faults, func(a, b fault) int { return cmp.Compare(a.record.Start, b.record.Start) })
	d.faults = slices.CompactFunc(d.faults, func(a, b fault) bool { return a.record == b.record })
	if d.table == nil {
		return nil
	}
	for i, f := range d.faults {
		repeated, err := d.table.repeats(d.raw(f.record))
		if err != nil {
			return fmt.Errorf("%s: %w", d.where(f.record), err)
		}
		switch {
		case repeated:
			d.faults[i].cause = nil
		case errors.Is(f.cause, errMaybeComment):
			return fmt.Errorf("%s: %w", d.where(f.record), f.cause)
		case f.cause != nil && d.piece != nil && !d.table.input.isCommentSet && d.text[f.record.Start] == '#':
			d.faults[i].cause = fmt.Errorf("%w; if the line is a comment, set comment: '#'", f.cause)
		}
	}
	return nil
}

// fillChunk makes the chunk the needed columns, whole.
func (d *decoder) fillChunk() {
	d.chunk.Len = len(d.records)
	for i := range d.columns {
		if d.chunk.Columns[i] = nil; d.columns[i].needed {
			d.chunk.Columns[i] = d.columns[i].vector
		}
	}
}

// viewRows makes the chunk the needed columns of some rows.
func (d *decoder) viewRows(rows []uint32) {
	d.chunk.Len = len(rows)
	for i := range d.columns {
		c := &d.columns[i]
		if d.chunk.Columns[i] = nil; c.needed {
			c.view.View(c.vector, rows)
			d.chunk.Columns[i] = c.view
		}
	}
}

func (d *decoder) keepGoodRows() {
	d.kept = d.kept[:0]
	faults := d.faults
	for row, record := range d.records {
		for len(faults) > 0 && faults[0].record.Start < record.Start {
			faults = faults[1:]
		}
		if len(faults) == 0 || faults[0].record != record {
			d.kept = append(d.kept, uint32(row))
		}
	}
}

// where names a record's place. It is asked for records in their order.
func (d *decoder) where(record tuple.Span) string {
	if d.line == 0 {
		d.line = d.piece.firstLine()
	}
	d.line += int64(countLines(d.text[d.counted:record.Start]))
	d.counted = record.Start
	return d.piece.where(d.line)
}

func validText(text []byte) string { return strings.ToValidUTF8(string(text), "\ufffd") }

// shorten quotes the start of a value, for a message.
func shorten(text []byte) string {
	const most = 60
	if len(text) > most*utf8.UTFMax || utf8.RuneCount(text) > most {
		return fmt.Sprintf("%.*q...", most, text)
	}
	return fmt.Sprintf("%q", text)
}
