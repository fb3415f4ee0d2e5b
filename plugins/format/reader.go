package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"tridentctl/plugins"
)

// pieceBytes is large enough to spread the cost of a piece, and small enough for
// its text and positions to stay in a core's cache.
const pieceBytes = 256 << 10

// Origin describes a stream.
type Origin struct {
	Name string // for errors and `meta: path`
	// Needed tells, for each field, whether something reads it. Nil means all.
	Needed []bool
	// Stored is set if reads never wait for input, as with a file, compressed or
	// not. Short reads are then joined, so cuts depend on the text and the limits
	// alone. Otherwise a piece holds what has arrived.
	Stored bool
	Log    *slog.Logger // for warnings; may be nil
}

// Reader cuts a UTF-8 stream into pieces of whole records. One goroutine uses it.
type Reader struct {
	input  *Input
	source io.Reader
	origin Origin
	at     Cursor
	table  *table // nil until a CSV header has been read

	searches []headerSearch
	broken   error

	buffer *buffer
	taken  int   // bytes of the buffer that earlier pieces took
	halt   error // why the source gives no more for now

	lead     int           // pending bytes before the first record: a mark, titles, a header
	scanner  recordScanner // the search for the end of the first record
	refusing bool          // the first record is the rest of one that is too long
}

// cut is the extent of a piece.
type cut struct {
	size    int // after the lead
	records int // -1 if they were not counted
	kind    pieceKind
}

// NewReader returns a reader of r, which gives the stream from the cursor on.
func (in *Input) NewReader(r io.Reader, at Cursor, origin Origin) *Reader {
	reader := &Reader{input: in, source: r, origin: origin, at: at}
	reader.broken = reader.restore(at.Layout)
	return reader
}

// Cursor returns the place after the last piece.
func (r *Reader) Cursor() Cursor { return r.at }

// Close frees the reader's buffer. Its pieces stay valid, and its source open.
func (r *Reader) Close() { r.keep(nil, 0) }

// Next returns the next piece: at most limit.Rows records, and at most limit.Bytes
// unless the first is larger. A piece may hold no record, only a header, say.
//
// It returns io.EOF if no whole record is at hand, and may be called again when
// the source has grown. If final is set, the end of the source ends a record.
// An error of the source is returned as it is, after the records before it. Any
// other error, such as a missing heading, concerns the whole stream.
func (r *Reader) Next(limit plugins.Limit, final bool) (*Piece, error) {
	if limit.Bytes <= 0 || limit.Bytes > pieceBytes {
		limit.Bytes = pieceBytes
	}
	if errors.Is(r.halt, io.EOF) {
		r.halt = nil
	}
	for r.broken == nil {
		for r.origin.Stored && r.halt == nil && len(r.pending()) <= limit.Bytes {
			r.read()
		}
		c := r.cut(limit, final && errors.Is(r.halt, io.EOF))
		switch {
		case r.broken != nil:
		case c.size > 0 || r.halt != nil && r.lead > 0:
			return r.take(c), nil
		case r.halt != nil:
			return nil, r.rest()
		default:
			r.read()
		}
	}
	var located lineError
	if errors.As(r.broken, &located) {
		return nil, fmt.Errorf("%s:%d: %w", r.origin.Name, located.line, located.error)
	}
	return nil, fmt.Errorf("%s: %w", r.origin.Name, r.broken)
}

// lineError concerns the whole stream, and was found at a line.
type lineError struct {
	line int64
	error
}

func (r *Reader) pending() []byte {
	if r.buffer == nil {
		return nil
	}
	return r.buffer.bytes[r.taken:]
}

// keep replaces the buffer by one of the given size that holds text.
func (r *Reader) keep(text []byte, size int) {
	old := r.buffer
	r.buffer, r.taken = nil, 0
	if size > 0 {
		r.buffer = newBuffer(text, size)
	}
	old.release()
}

func (r *Reader) read() {
	if r.buffer == nil || len(r.buffer.room()) == 0 {
		pending := r.pending()
		r.keep(pending, max(pieceBytes, len(pending)+min(len(pending)-2, r.input.recordBytes/2+pieceBytes)))
	}
	b := r.buffer
	n, err := r.source.Read(b.room())
	b.bytes, r.halt = b.bytes[:len(b.bytes)+n], err
}

// rest reports why the source halted, and gives up memory while the reader is idle.
func (r *Reader) rest() error {
	if pending := r.pending(); len(pending) < pieceBytes/2 {
		r.keep(pending, len(pending))
	}
	err := r.halt
	r.halt = nil
	return err
}

// cut finds the next piece in the pending text, which is all there is if ended.
func (r *Reader) cut(limit plugins.Limit, ended bool) cut {
	if !r.findLead(ended) {
		return cut{}
	}
	text := r.pending()[r.lead:]
	if r.refusing {
		return r.cutRefused(text, limit.Bytes, ended)
	}
	most := r.input.recordBytes
	end, next := r.scanner.find(text, most+1, ended)
	verdict := quotesHold
	if end > most || next > 0 {
		verdict = r.table.judgeQuotes(text[:end], end > most)
	}
	switch window := limit.Bytes - r.lead; {
	case verdict == quotesInDoubt:
		r.broken = lineError{r.at.Line + 1 + int64(countLines(r.pending()[:r.lead])), quotesInDoubtError(text[:end])}
		return cut{}
	case verdict == quoteUnclosed:
		// The line is a piece of its own, so its quote cannot reach the rows below.
		_, next = new(recordScanner).find(text, end, true)
		return cut{size: next, records: 1}
	case end > most:
		r.refusing = true
		return cut{size: most + 1, records: 1, kind: tooLong}
	case next == 0:
		return cut{}
	case next >= window:
		return cut{size: next, records: 1}
	case limit.Rows > 0 || most < min(window, len(text)):
		return r.cutByRecord(text, window, limit.Rows, ended)
	case ended && len(text) <= window:
		return cut{size: r.table.wholeRecords(text, true), records: -1}
	default:
		return cut{size: r.table.wholeRecords(settled(text, window, ended), false), records: -1}
	}
}

// findLead reports whether it is known where the first record starts.
func (r *Reader) findLead(ended bool) bool {
	text := r.pending()
	if r.at.Offset == 0 && r.lead == 0 {
		if bytes.HasPrefix(text, byteOrderMark) {
			r.lead, r.scanner.at = len(byteOrderMark), 0
		} else if !ended && bytes.HasPrefix(byteOrderMark, text) {
			return false
		}
	}
	if r.at.Offset == 0 && r.table == nil {
		if r.broken = NotText(text); r.broken != nil {
			return false
		}
	}
	if r.at.Offset == 0 && r.input.format == formatJSONL {
		var known bool
		known, r.broken = checkJSONStart(text[r.lead:], ended || len(text) > r.input.recordBytes)
		return known && r.broken == nil
	}
	if r.input.isTable() && r.table == nil {
		r.broken = r.findHeader(ended)
		return r.table != nil
	}
	return true
}

func (r *Reader) cutByRecord(text []byte, window, rows int, ended bool) cut {
	var c cut
	for c.size < len(text) && (rows == 0 || c.records < rows) {
		scanner := recordScanner{dialect: r.scanner.dialect}
		end, next := scanner.find(text[c.size:], window-c.size, ended)
		if next == 0 || c.size+next > window || end > r.input.recordBytes || r.table.judgeQuotes(text[c.size:c.size+end], false) != quotesHold {
			break
		}
		if r.input.format == formatLines || !scanner.isBlank(text[c.size:c.size+end]) {
			c.records++
		}
		c.size += next
	}
	return c
}

// cutRefused passes over the rest of a record that is too long.
func (r *Reader) cutRefused(text []byte, window int, ended bool) cut {
	text = settled(text, max(window, 2), ended)
	// The text starts in the middle of a record, where no comment can start.
	scanner := recordScanner{dialect: dialect{delimiter: r.scanner.delimiter, quote: r.scanner.quote}, state: r.scanner.state}
	_, next := scanner.find(text, len(text), true)
	r.scanner.state = scanner.state
	if scanner.at < len(text) {
		r.refusing = false
		return cut{size: next, kind: passedOver}
	}
	return cut{size: len(text), kind: passedOver}
}

func (r *Reader) take(c cut) *Piece {
	pending := r.pending()
	size := r.lead + c.size
	piece := &Piece{
		input: r.input, origin: r.origin, table: r.table, from: r.at,
		kind: c.kind, lead: r.lead, records: c.records,
	}
	// Copy whichever is smaller, the piece or what follows it.
	if r.taken == 0 && size > cap(r.buffer.bytes)/2 {
		piece.buffer, r.buffer = r.buffer, nil
		if tail := pending[size:]; len(tail) > 0 {
			r.buffer = newBuffer(tail, max(pieceBytes, len(tail)))
		}
		piece.buffer.bytes = pending[:size]
	} else {
		piece.buffer = newBuffer(pending[:size], size)
		if r.taken += size; size == len(pending) {
			r.Close()
		}
	}
	piece.terminate()

	lines := countLines(piece.Bytes())
	if c.records < 0 {
		piece.records = lines + 1
	}
	r.at.Offset += int64(size)
	r.at.Line += int64(lines)
	if r.lead > 0 || c.kind != wholeRecords || r.at.Layout == nil {
		r.at.Layout = encodeLayout(r.refusing, r.scanner.state, r.table)
	}
	r.lead, r.scanner.at = 0, 0
	if !r.refusing {
		r.scanner.state = cellStart
	}
	return piece
}
