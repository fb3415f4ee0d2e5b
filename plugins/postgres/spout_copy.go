package postgres

import (
	"fmt"
	"slices"

	"tridentctl/plugins/postgres/internal/replication"
	"tridentctl/plugins/scan"
	"tridentctl/plugins/tuple"
)

// copyReader is the io.Writer for COPY TO STDOUT, which pgconn calls once for each row.
// It gathers the lines in a changeWriter's text, and splits a chunk of them at once.
type copyReader struct {
	copySplitter
	out         *changeWriter
	fields, key []int  // places among the columns
	progress    func() // called now and then while rows arrive
	unreported  int    // bytes since it was
	// err is kept rather than returned, which would close a connection that other pieces need.
	err error
}

func newCopyReader(out *changeWriter, selected []string, progress func()) *copyReader {
	r := &copyReader{copySplitter: copySplitter{cells: make([][]tuple.Span, len(selected))}, out: out, progress: progress}
	for _, name := range out.table.from {
		r.fields = append(r.fields, slices.Index(selected, name))
	}
	for _, name := range out.table.key {
		r.key = append(r.key, slices.Index(selected, name))
	}
	return r
}

func (r *copyReader) Write(line []byte) (int, error) {
	const reportBytes = 16 << 10
	r.unreported += len(line)
	if r.unreported >= reportBytes {
		r.unreported = 0
		r.progress()
	}
	if r.err != nil {
		return len(line), nil
	}
	r.out.text = append(r.out.text, line...)
	r.out.changes.Rows.Len++
	if r.out.isFull() {
		r.err = r.flush()
	}
	return len(line), nil
}

func (r *copyReader) flush() error {
	w := r.out
	if !r.split(w.text, w.changes.Rows.Len) {
		return fmt.Errorf("COPY gave a row that does not have %d columns", len(r.cells))
	}
	for field, place := range r.fields {
		w.cells[field] = append(w.cells[field], r.cells[place]...)
	}
	keys := w.changes.Keys
	keys.Resize(w.changes.Rows.Len)
	joined := keys.Bytes
	for row := range keys.Spans {
		start := len(joined)
		for i, place := range r.key {
			cell := r.cells[place][row]
			joined = replication.AppendKeyPart(joined, i, w.text[cell.Start:cell.End])
		}
		keys.Spans[row] = tuple.Span{Start: uint32(start), End: uint32(len(joined))}
	}
	keys.Bytes = joined
	return w.flush()
}

// copySplitter finds the cells of lines in COPY's text format.
type copySplitter struct {
	cells  [][]tuple.Span // for each column
	bitmap []uint64
	marks  []uint32
}

// split takes a changeWriter's text, and undoes its escapes in place. It reports whether
// the text is so many lines, each with a cell for every column.
func (s *copySplitter) split(text []byte, lines int) bool {
	for i := range s.cells {
		s.cells[i] = slices.Grow(s.cells[i][:0], lines)[:lines]
	}
	s.bitmap = scan.Set{A: '\\', B: '\\', Low: '\t', High: '\n'}.Bitmap(s.bitmap, text)
	s.marks = scan.Positions(s.marks[:0], s.bitmap)
	line, column, start, isEscaped := 0, 0, uint32(1), false
	for _, at := range s.marks {
		mark := text[at]
		if mark == '\\' {
			isEscaped = true
			continue
		}
		isLast := column == len(s.cells)-1
		if line == lines || isLast != (mark == '\n') {
			return false
		}
		cell := tuple.Span{Start: start, End: at}
		if isEscaped {
			cell = unescapeCopy(text, cell)
		}
		s.cells[column][line] = cell
		column, start, isEscaped = column+1, at+1, false
		if isLast {
			line, column = line+1, 0
		}
	}
	return line == lines && int(start) == len(text)
}

// copyUnescapes has the escapes that COPY TO writes. It never writes octal or hexadecimal ones.
var copyUnescapes = [256]byte{'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v', '\\': '\\'}

func unescapeCopy(text []byte, cell tuple.Span) tuple.Span {
	if string(text[cell.Start:cell.End]) == `\N` {
		return noValue
	}
	end := cell.Start
	for at := cell.Start; at < cell.End; at, end = at+1, end+1 {
		c := text[at]
		if c == '\\' {
			at++
			c = copyUnescapes[text[at]]
		}
		text[end] = c
	}
	return tuple.Span{Start: cell.Start, End: end}
}
