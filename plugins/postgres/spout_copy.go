package postgres

import (
	"bytes"
	"fmt"
	"slices"

	"tridentctl/plugins/postgres/internal/replication"
)

// copyReader is the io.Writer for COPY TO STDOUT, which pgconn calls once for each row.
type copyReader struct {
	out         *changeWriter
	fields, key []int // places among the row's cells
	cells       [][]byte
	change      replication.Change
	progress    func() // called now and then while rows arrive
	unreported  int    // bytes since it was
	// err is kept rather than returned, which would close a connection that other pieces need.
	err error
}

func newCopyReader(out *changeWriter, selected []string, progress func()) *copyReader {
	r := &copyReader{out: out, cells: make([][]byte, len(selected)), progress: progress}
	out.changes.Distinct = true
	for _, name := range out.table.from {
		r.fields = append(r.fields, slices.Index(selected, name))
	}
	for _, name := range out.table.key {
		r.key = append(r.key, slices.Index(selected, name))
	}
	r.change.Values = make([][]byte, len(r.fields))
	return r
}

func (r *copyReader) Write(line []byte) (int, error) {
	const reportBytes = 16 << 10
	r.unreported += len(line)
	if r.unreported >= reportBytes {
		r.unreported = 0
		r.progress()
	}
	if r.err == nil {
		r.err = r.add(line)
	}
	return len(line), nil
}

func (r *copyReader) add(line []byte) error {
	if !splitCopyRow(line, r.cells) {
		return fmt.Errorf("COPY gave a row that does not have %d columns", len(r.cells))
	}
	c := &r.change
	for i, place := range r.fields {
		c.Values[i] = r.cells[place]
	}
	c.Key = c.Key[:0]
	for i, place := range r.key {
		c.Key = replication.AppendKeyPart(c.Key, i, r.cells[place])
	}
	return r.out.add(c)
}

// splitCopyRow fills cells from a line in COPY's text format, with nil for null. It
// reports whether the line has that many.
func splitCopyRow(line []byte, cells [][]byte) bool {
	count, start, escaped := 0, 0, false
	for i, c := range line {
		switch c {
		case '\\':
			escaped = true
		case '\t', '\n':
			if count == len(cells) {
				return false
			}
			cells[count] = line[start:i]
			if escaped {
				cells[count] = unescapeCopy(line[start:i])
			}
			count, start, escaped = count+1, i+1, false
		}
	}
	return count == len(cells) && start == len(line)
}

// copyUnescapes has the escapes that COPY TO writes. It never writes octal or hexadecimal ones.
var copyUnescapes = [256]byte{'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v', '\\': '\\'}

func unescapeCopy(cell []byte) []byte {
	if string(cell) == `\N` {
		return nil
	}
	text := make([]byte, 0, len(cell))
	for {
		before, after, _ := bytes.Cut(cell, []byte{'\\'})
		text = append(text, before...)
		if len(after) == 0 {
			return text
		}
		text, cell = append(text, copyUnescapes[after[0]]), after[1:]
	}
}
