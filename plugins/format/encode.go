package format

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// memberKeys holds what goes before each field's value in a JSON object.
type memberKeys [][]byte

func newMemberKeys(schema tuple.Schema) memberKeys {
	keys := make(memberKeys, len(schema))
	for i, f := range schema {
		if i > 0 {
			keys[i] = []byte{','}
		}
		keys[i] = append(tuple.QuoteJSON(keys[i], []byte(f.Name)), ':')
	}
	return keys
}

func (keys memberKeys) appendRow(dst []byte, tuples *tuple.Chunk, row int) []byte {
	dst = append(dst, '{')
	for i, column := range tuples.Columns {
		dst = column.FormatJSON(append(dst, keys[i]...), row)
	}
	return append(dst, '}')
}

func (keys memberKeys) encode(dst []byte, tuples *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
	for row := range tuples.Len {
		dst = append(keys.appendRow(dst, tuples, row), '\n')
	}
	return dst, nil
}

func linesEncoder(name string) plugins.Encoder {
	return func(dst []byte, tuples *tuple.Chunk, reject func(int, error) error) ([]byte, error) {
		for row := range tuples.Len {
			start := len(dst)
			dst = tuples.Columns[0].FormatPlain(dst, row)
			line := dst[start:]
			if bytes.IndexByte(line, '\n') < 0 && bytes.IndexByte(line, '\r') < 0 {
				dst = append(dst, '\n')
				continue
			}
			dst = dst[:start]
			cause := fmt.Errorf("field %q: %s holds a line end, which format lines cannot write", name, shorten(line))
			if err := reject(row, cause); err != nil {
				return dst, err
			}
		}
		return dst, nil
	}
}

// cellStyle is how CSV cells are written.
type cellStyle struct {
	delimiter, decimal byte
	escapeFormulas     bool
	needsQuotes        [256]bool
	// mayCollide is set if a number, bool or time can hold the delimiter.
	mayCollide bool
}

func newCellStyle(delimiter, decimal byte, escapeFormulas bool) cellStyle {
	s := cellStyle{delimiter: delimiter, decimal: decimal, escapeFormulas: escapeFormulas}
	s.mayCollide = delimiter == decimal || strings.IndexByte(",;\t|", delimiter) < 0
	// A spreadsheet may split on another separator than ours, and so find a formula
	// in the middle of a cell.
	for _, c := range []byte{delimiter, '"', '\n', '\r'} {
		s.needsQuotes[c] = true
	}
	if escapeFormulas {
		s.needsQuotes[','], s.needsQuotes[';'], s.needsQuotes['\t'] = true, true, true
	}
	return s
}

func (s *cellStyle) encode(dst []byte, tuples *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
	for row := range tuples.Len {
		dst = append(s.appendRow(dst, tuples, row), '\n')
	}
	return dst, nil
}

func (s *cellStyle) appendRow(dst []byte, tuples *tuple.Chunk, row int) []byte {
	start := len(dst)
	for i, column := range tuples.Columns {
		if i > 0 {
			dst = append(dst, s.delimiter)
		}
		dst = s.appendCell(dst, column, row)
	}
	if len(dst) == start {
		dst = append(dst, `""`...) // most readers drop an empty line
	}
	return dst
}

func (s *cellStyle) appendCell(dst []byte, column *tuple.Vector, row int) []byte {
	if column.IsNil(row) {
		return dst
	}
	if column.Type == tuple.String {
		return s.appendString(dst, column.Text(row))
	}
	start := len(dst)
	dst = column.FormatPlain(dst, row)
	if column.Type == tuple.Float && s.decimal != '.' {
		if point := bytes.IndexByte(dst[start:], '.'); point >= 0 {
			dst[start+point] = s.decimal
		}
	}
	if s.mayCollide || column.Type == tuple.JSON || column.Type.IsList() {
		return s.quoteFrom(dst, start)
	}
	return dst
}

func (s *cellStyle) appendString(dst, text []byte) []byte {
	start := len(dst)
	if s.escapeFormulas && isFormula(text) {
		dst = append(dst, '\'')
	}
	return s.quoteFrom(append(dst, text...), start)
}

func isFormula(text []byte) bool {
	for _, c := range text {
		if c != ' ' {
			return c == '=' || c == '+' || c == '-' || c == '@' || c == '\t' || isLineEnd(c)
		}
	}
	return false
}

// quoteFrom puts the cell that ends dst in quotes, if it needs them.
func (s *cellStyle) quoteFrom(dst []byte, start int) []byte {
	cell := dst[start:]
	needed := len(cell) > 0 && (isPadding(cell[0]) || isPadding(cell[len(cell)-1]))
	for _, c := range cell {
		if s.needsQuotes[c] {
			needed = true
			break
		}
	}
	if !needed {
		return dst
	}
	from, added := len(dst), 2+bytes.Count(cell, []byte{'"'})
	dst = slices.Grow(dst, added)[:from+added]
	to := len(dst) - 1
	dst[to] = '"'
	for from > start {
		from, to = from-1, to-1
		if dst[to] = dst[from]; dst[to] == '"' {
			to--
			dst[to] = '"'
		}
	}
	dst[start] = '"'
	return dst
}
