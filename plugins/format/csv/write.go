package csv

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/text"
	"tridentctl/plugins/tuple"
)

type encoder struct {
	cells     cellStyle
	hasHeader bool
	fields    text.FixedFields
}

func (v variant) newEncoder(def config.Value, env plugins.FormatEnv) *encoder {
	delimiter, decimal := cmp.Or(readDelimiter(def.Get("delimiter")), v.usualDelimiter), cmp.Or(readDecimal(def.Get("decimal")), '.')
	return &encoder{
		cells:     newCellStyle(delimiter, decimal, def.Get("escape_formulas").Bool()),
		hasHeader: def.Get("header").Bool(),
		fields:    text.FixedFields{Format: env.Name},
	}
}

func (e *encoder) Bind(schema tuple.Schema) (plugins.Encoder, error) {
	return e.cells.encode, e.fields.Check(schema)
}

func (e *encoder) BindMessages(schema tuple.Schema) (plugins.RowEncoder, error) {
	return e.cells.appendRow, e.fields.Check(schema)
}

func (e *encoder) Header() []byte {
	if !e.hasHeader || e.fields.Schema == nil {
		return nil
	}
	var row []byte
	for i, f := range e.fields.Schema {
		if i > 0 {
			row = append(row, e.cells.delimiter)
		}
		row = e.cells.appendString(row, []byte(f.Name))
	}
	return append(row, '\n')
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
	if column.Type == tuple.Bytes {
		return s.appendString(dst, column.FormatPlain(nil, row))
	}
	start := len(dst)
	dst = column.FormatPlain(dst, row)
	if s.decimal != '.' && column.Type.IsNumber() {
		if point := bytes.IndexByte(dst[start:], '.'); point >= 0 {
			dst[start+point] = s.decimal
		}
	}
	if s.mayCollide || column.Type == tuple.JSON || column.Type.IsList() {
		return s.quoteFrom(dst, start)
	}
	return dst
}

func (s *cellStyle) appendString(dst, data []byte) []byte {
	start := len(dst)
	if s.escapeFormulas && isFormula(data) {
		dst = append(dst, '\'')
	}
	return s.quoteFrom(append(dst, data...), start)
}

func isFormula(data []byte) bool {
	for _, c := range data {
		if c != ' ' {
			return c == '=' || c == '+' || c == '-' || c == '@' || c == '\t' || text.IsLineEnd(c)
		}
	}
	return false
}

// quoteFrom puts the cell that ends dst in quotes, if it needs them.
func (s *cellStyle) quoteFrom(dst []byte, start int) []byte {
	cell := dst[start:]
	needed := len(cell) > 0 && (text.IsPadding(cell[0]) || text.IsPadding(cell[len(cell)-1]))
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
