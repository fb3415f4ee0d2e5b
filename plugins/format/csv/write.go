package csv

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/text"
	"tridentctl/plugins/internal/digits"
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
	needsQuotes        [256]byte // 1 or 0
	// mayNotStart is 1 for the first bytes that can call for quotes or for an escape.
	mayNotStart [256]byte
	// mayCollide is set if a number, bool or time can hold the delimiter.
	mayCollide bool
}

func newCellStyle(delimiter, decimal byte, escapeFormulas bool) cellStyle {
	s := cellStyle{delimiter: delimiter, decimal: decimal, escapeFormulas: escapeFormulas}
	s.mayCollide = delimiter == decimal || strings.IndexByte(",;\t|", delimiter) < 0
	// A spreadsheet may split on another separator than ours, and so find a formula
	// in the middle of a cell.
	for _, c := range []byte{delimiter, '"', '\n', '\r'} {
		s.needsQuotes[c] = 1
	}
	if escapeFormulas {
		s.needsQuotes[','], s.needsQuotes[';'], s.needsQuotes['\t'] = 1, 1, 1
	}
	for c := range s.mayNotStart {
		if text.IsPadding(byte(c)) || escapeFormulas && isFormula([]byte{byte(c)}) {
			s.mayNotStart[c] = 1
		}
	}
	return s
}

// encode writes a strip of rows as if no cell needed quotes, and again cell by cell if one does.
func (s *cellStyle) encode(dst []byte, tuples *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
	misses := 0
	for start := 0; start < tuples.Len; start += stripRows {
		end := min(start+stripRows, tuples.Len)
		if misses < mostMisses && s.decimal == '.' {
			bare, isRight := s.appendBare(dst, tuples, start, end)
			if isRight {
				dst, misses = bare, 0
				continue
			}
			dst, misses = bare[:len(dst)], misses+1
		}
		for row := start; row < end; row++ {
			dst = append(s.appendRow(dst, tuples, row), '\n')
		}
	}
	return dst, nil
}

func (s *cellStyle) appendRow(dst []byte, tuples *tuple.Chunk, row int) []byte {
	start := len(dst)
	for i, column := range tuples.Columns {
		if i > 0 {
			dst = append(dst, s.delimiter)
		}
		switch {
		case column.IsNil(row):
		case column.Type == tuple.String:
			dst = s.appendString(dst, column.Text(row))
		case column.Type == tuple.Int && !s.mayCollide:
			dst = digits.AppendInt(dst, column.Ints[row])
		default:
			dst = s.appendCell(dst, column, row)
		}
	}
	if len(dst) == start {
		dst = append(dst, `""`...) // most readers drop an empty line
	}
	return dst
}

func (s *cellStyle) appendCell(dst []byte, column *tuple.Vector, row int) []byte {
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

// hasSpecial reports whether a cell has a byte that needs quotes. Most have none, so it branches once in eight bytes.
func (s *cellStyle) hasSpecial(cell []byte) bool {
	is := &s.needsQuotes
	for ; len(cell) >= 8; cell = cell[8:] {
		if is[cell[0]]|is[cell[1]]|is[cell[2]]|is[cell[3]]|is[cell[4]]|is[cell[5]]|is[cell[6]]|is[cell[7]] != 0 {
			return true
		}
	}
	var found byte
	for _, c := range cell {
		found |= is[c]
	}
	return found != 0
}

// quoteFrom puts the cell that ends dst in quotes, if it needs them.
func (s *cellStyle) quoteFrom(dst []byte, start int) []byte {
	cell := dst[start:]
	needed := len(cell) > 0 && (text.IsPadding(cell[0]) || text.IsPadding(cell[len(cell)-1]))
	if !needed && !s.hasSpecial(cell) {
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
