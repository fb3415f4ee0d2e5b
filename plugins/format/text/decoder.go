package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"tridentctl/plugins"
	"tridentctl/plugins/scan"
	"tridentctl/plugins/tuple"
)

// mostPooledBytes bounds the text after which a decoder is used again. Scratch space
// that grew for a huge record is not worth keeping.
const mostPooledBytes = 1 << 20

// Splitter is a format's own part of decoding: it finds records, and the text of each
// field in them.
type Splitter interface {
	// Start takes a new Text, and sets the decoder's Ends.
	Start(d *Decoder)
	// Split takes the records that end at the given places, each through NextRecord. For
	// each it appends a row to Records, refuses it, or skips it. It fills the Cells of
	// each column that is used.
	Split(d *Decoder, ends []uint32)
}

// Decoder is the scratch space in which a block, or a run of messages, is parsed.
type Decoder struct {
	Syntax Syntax        // of the stream
	Block  plugins.Block // zero for messages
	Text   []byte        // whole records, each with a line end, and then spare bytes
	IsUTF8 bool          // all of Text is valid, or its values will be mended
	Ends   []uint32      // where the last byte of each record is
	Next   uint32        // where the next record starts

	Records []tuple.Span // one for each row of the chunk, with the line end
	Columns []Column
	// Values is what cells refer to. It is Text until a value has to be rewritten, and
	// from then on a copy of Text, followed by the chunk's rewritten values.
	Values []byte
	copied []byte

	input         *input
	assembly      *Assembly // nil unless Text is that of one
	hasStrayBytes bool      // in Text, which are to be replaced

	splitter Splitter
	changes  ChangeSplitter // the splitter, if it is one
	lineEnds LineEnds
	faults   []fault
	chunk    tuple.Chunk
	kept     []uint32

	line    int64 // the number of the line that starts at counted
	counted int   // in the block
}

// fault is a bad record.
type fault struct {
	record tuple.Span
	cause  error // nil for a row that is dropped without complaint
}

func newDecoder(in *input) *Decoder {
	d := &Decoder{input: in, splitter: in.NewSplitter()}
	d.changes, _ = d.splitter.(ChangeSplitter)
	for _, f := range in.Fields {
		if f.MayLackYear {
			own := *f // Each block sets Written.
			f = &own
		}
		d.Columns = append(d.Columns, Column{Field: f, Vector: tuple.NewVector(f.Type), view: tuple.NewVector(f.Type)})
	}
	d.chunk.Columns = make([]*tuple.Vector, len(d.Columns))
	return d
}

// decode parses a block, or the assembly that was made from it if that is not nil.
func (d *Decoder) decode(b plugins.Block, assembly *Assembly, out plugins.Collector) error {
	d.Block, d.assembly, d.counted, d.line = b, assembly, 0, b.Line+1
	if assembly != nil {
		return d.decodeAssembly(out)
	}
	text := b.Data
	if !IsLineEnd(text[len(text)-1]) {
		text = text[:len(text)+1] // the first spare byte is a line end
	}
	d.start(text, b.Needed)
	for ends := range slices.Chunk(d.Ends, tuple.ChunkRows) {
		d.startChunk(len(ends))
		d.splitter.Split(d, ends)
		if err := d.finishChunk(out); err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) decodeAssembly(out plugins.Collector) error {
	d.start(d.assembly.Text, d.Block.Needed)
	d.warnOfMissingStart()
	for _, ends := range d.assembly.chunks() {
		d.startChunk(len(ends))
		d.assembly.split(d, ends)
		if err := d.finishChunk(out); err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) finishChunk(out plugins.Collector) error {
	for i := range d.Columns {
		d.convert(&d.Columns[i])
	}
	return d.deliver(out)
}

// start takes a text of whole records, which spare bytes follow.
func (d *Decoder) start(text []byte, needed []bool) {
	d.Text, d.Next = text, 0
	d.lineEnds.Find(text)
	d.Values, d.copied, d.IsUTF8 = text, d.copied[:0], !d.lineEnds.HasHighBit || utf8.Valid(text)
	if d.hasStrayBytes = !d.IsUTF8 && d.input.replacesInvalid; d.hasStrayBytes {
		d.IsUTF8 = true
	}
	for i := range d.Columns {
		c := &d.Columns[i]
		if c.needed = needed == nil || needed[i]; c.MayLackYear {
			c.Written = d.Block.Modified
		}
	}
	d.splitter.Start(d)
}

// LineEnds returns the line ends of Text, as in LineEnds.Bits. The caller must not change them.
func (d *Decoder) LineEnds() []uint64 { return d.lineEnds.Bits }

// FindLines takes each line for a record.
func (d *Decoder) FindLines() {
	d.Ends = scan.Positions(d.Ends[:0], d.lineEnds.Bits)
}

func (d *Decoder) startChunk(rows int) {
	d.Records, d.faults = d.Records[:0], d.faults[:0]
	if len(d.copied) > 0 {
		d.copied = d.copied[:len(d.Text)]
	}
	for i := range d.Columns {
		d.Columns[i].reset(rows)
	}
}

// NextRecord returns the record that ends at the given place.
func (d *Decoder) NextRecord(end uint32) tuple.Span {
	record := tuple.Span{Start: d.SkipZeros(d.Next), End: end + 1}
	d.Next = record.End
	return record
}

// SkipZeros returns where a line's record starts. In a stream, that is after any zero bytes.
func (d *Decoder) SkipZeros(start uint32) uint32 {
	for d.Text[start] == 0 && d.Block.Data != nil && d.assembly == nil {
		start++
	}
	return start
}

// TakeRecords adds a row for each of the records that end at the given places. None may start with a zero byte.
func (d *Decoder) TakeRecords(ends []uint32) {
	records, next := d.Records, d.Next
	for _, end := range ends {
		records, next = append(records, tuple.Span{Start: next, End: end + 1}), end+1
	}
	d.Records, d.Next = records, next
}

// Content returns a record without its line end.
func (d *Decoder) Content(record tuple.Span) tuple.Span {
	record.End--
	if record.End > record.Start && d.Text[record.End-1] == '\r' {
		record.End--
	}
	return record
}

// Raw returns the text of a record without its line end.
func (d *Decoder) Raw(record tuple.Span) []byte {
	record = d.Content(record)
	return d.Text[record.Start:record.End]
}

// CheckUTF8 refuses a record that is not UTF-8, and reports whether it is.
func (d *Decoder) CheckUTF8(record tuple.Span) bool {
	if utf8.Valid(d.Raw(record)) {
		return true
	}
	d.Refuse(record, cmp.Or(CheckNotBinary(d.Raw(record)), ErrNotUTF8))
	return false
}

// Refuse makes a record bad, whether or not it has a row. With a nil cause it is dropped silently.
func (d *Decoder) Refuse(record tuple.Span, cause error) {
	d.faults = append(d.faults, fault{record, cause})
}

// Rewrite returns the cell that holds what form appends for text.
func (d *Decoder) Rewrite(form func(dst, text []byte) []byte, text []byte) tuple.Span {
	if len(d.copied) == 0 {
		d.copied = append(d.copied, d.Text...)
	}
	start := len(d.copied)
	d.copied = slices.Grow(form(d.copied, text), plugins.SpareBytes)
	d.Values = d.copied
	return tuple.Span{Start: uint32(start), End: uint32(len(d.copied))}
}

func (d *Decoder) deliver(out plugins.Collector) error {
	if err := d.sortFaults(); err != nil {
		return err
	}
	if len(d.faults) == 0 {
		d.fillChunk()
		return d.emit(out, tuple.Sequence(d.chunk.Len), nil)
	}
	// The first fault keeps its place among the rows, so a run stops at the earliest bad record.
	d.keepGoodRows()
	first := max(0, slices.IndexFunc(d.faults, func(f fault) bool { return f.cause != nil }))
	before, _ := slices.BinarySearchFunc(d.kept, d.faults[first].record.Start, func(row, start uint32) int {
		return cmp.Compare(d.Records[row].Start, start)
	})
	d.viewRows(d.kept[:before])
	if err := d.emit(out, d.kept[:before], d.faults[:first+1]); err != nil {
		return err
	}
	d.viewRows(d.kept[before:])
	return d.emit(out, d.kept[before:], d.faults[first+1:])
}

// emit hands over the chunk, which holds the given rows, and then some bad records.
func (d *Decoder) emit(out plugins.Collector, rows []uint32, faults []fault) error {
	describe := func(i int) *plugins.BadRecord { return d.badRecord(d.Records[rows[i]], nil) }
	if err := d.emitChunk(rows, describe, out); err != nil {
		return err
	}
	for _, f := range faults {
		if f.cause == nil {
			continue
		}
		if err := out.Reject(d.badRecord(f.record, f.cause)); err != nil {
			return err
		}
	}
	return nil
}

// sortFaults keeps the first fault of each record, and lets the syntax review it.
func (d *Decoder) sortFaults() error {
	slices.SortStableFunc(d.faults, func(a, b fault) int { return cmp.Compare(a.record.Start, b.record.Start) })
	d.faults = slices.CompactFunc(d.faults, func(a, b fault) bool { return a.record == b.record })
	for i, f := range d.faults {
		cause, stop := d.Syntax.Review(d.Raw(f.record), f.cause)
		if stop != nil {
			return fmt.Errorf("%s: %w", d.where(f.record), stop)
		}
		d.faults[i].cause = cause
	}
	return nil
}

// fillChunk makes the chunk the needed columns, whole.
func (d *Decoder) fillChunk() {
	d.chunk.Len = len(d.Records)
	for i := range d.Columns {
		if d.chunk.Columns[i] = nil; d.Columns[i].needed {
			d.chunk.Columns[i] = d.Columns[i].Vector
		}
	}
}

// viewRows makes the chunk the needed columns of some rows.
func (d *Decoder) viewRows(rows []uint32) {
	d.chunk.Len = len(rows)
	for i := range d.Columns {
		c := &d.Columns[i]
		if d.chunk.Columns[i] = nil; c.needed {
			c.view.View(c.Vector, rows)
			d.chunk.Columns[i] = c.view
		}
	}
}

func (d *Decoder) keepGoodRows() {
	d.kept = d.kept[:0]
	faults := d.faults
	for row, record := range d.Records {
		for len(faults) > 0 && faults[0].record.Start < record.Start {
			faults = faults[1:]
		}
		if len(faults) == 0 || faults[0].record != record {
			d.kept = append(d.kept, uint32(row))
		}
	}
}

func (d *Decoder) badRecord(record tuple.Span, cause error) *plugins.BadRecord {
	return &plugins.BadRecord{Where: d.where(record), Cause: cause, Record: validText(d.Raw(record))}
}

// where names a record's place. It counts lines from the last record that it was asked for.
func (d *Decoder) where(record tuple.Span) string {
	at := min(d.offsetOf(record), len(d.Block.Data))
	if at >= d.counted {
		d.line += int64(CountLines(d.Block.Data[d.counted:at]))
	} else {
		d.line -= int64(CountLines(d.Block.Data[at:d.counted]))
	}
	d.counted = at
	return fmt.Sprintf("%s:%d", d.Block.Name, d.line)
}

// offsetOf returns where a record starts in the block.
func (d *Decoder) offsetOf(record tuple.Span) int {
	if d.assembly != nil {
		return d.assembly.originOf(record).offset
	}
	return int(record.Start)
}

func validText(text []byte) string { return strings.ToValidUTF8(string(text), "\ufffd") }
