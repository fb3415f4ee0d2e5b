package text

import (
	"unicode/utf8"

	"tridentctl/plugins"
	"tridentctl/plugins/format/container"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/tuple"
)

// Column is one field's values in the chunk being decoded.
type Column struct {
	*field.Field
	needed bool
	// Cells holds the text of each row's value. For a string these are the
	// vector's own spans; for any other type an empty cell is nil.
	Cells  []tuple.Span
	Vector *tuple.Vector
	view   *tuple.Vector // the vector without its bad rows
}

func (c *Column) reset(rows int) {
	c.Vector.Reset()
	c.Vector.Resize(rows)
	switch {
	case c.Type == tuple.String:
		c.Cells = c.Vector.Spans
	case cap(c.Cells) < rows:
		c.Cells = make([]tuple.Span, rows)
	default:
		c.Cells = c.Cells[:rows]
	}
}

// IsUsed reports whether the field's text is wanted, if only to check it.
func (c *Column) IsUsed() bool { return c.InRecord() && (c.needed || c.Type != tuple.String) }

// convert turns a column's cells into values.
func (d *Decoder) convert(c *Column) {
	rows := len(d.Records)
	c.Vector.Resize(rows)
	if (c.HasNilValues() || d.hasStrayBytes) && c.IsUsed() && d.changes == nil {
		d.clean(c)
	}
	switch {
	case !c.InRecord():
		d.fillMeta(c)
	case d.changes != nil: // the splitter has set the values
	case c.Type == tuple.String:
		c.Vector.Borrow(d.Values)
	default:
		c.SetColumn(c.Vector, c.Cells[:rows], d.Values, func(row int, cause error) { d.Refuse(d.Records[row], cause) })
	}
}

// clean applies `nil_values` and `invalid_utf8` to a column's cells.
func (d *Decoder) clean(c *Column) {
	for row, cell := range c.Cells[:len(d.Records)] {
		switch text := d.Values[cell.Start:cell.End]; {
		case !d.input.MatchesNil && c.IsNil(text):
			c.SetNil(row)
		case d.hasStrayBytes && !utf8.Valid(text):
			c.Cells[row] = d.Rewrite(appendMended, text)
		}
	}
}

// SetNil makes a row's cell nil.
func (c *Column) SetNil(row int) {
	c.Cells[row] = tuple.Span{}
	c.Vector.SetNil(row)
}

func (d *Decoder) fillMeta(c *Column) {
	switch {
	case !c.needed:
	case c.Meta == "path":
		c.Vector.Bytes = append(make([]byte, 0, len(d.Block.Name)+plugins.SpareBytes), validText([]byte(d.Block.Name))...)
		for row := range d.Records {
			c.Vector.Spans[row] = tuple.Span{End: uint32(len(c.Vector.Bytes))}
		}
	case c.Meta == "offset":
		for row, record := range d.Records {
			c.Vector.Ints[row] = d.Block.Offset + int64(d.offsetOf(record))
		}
	case c.Meta == "time" && d.input.isContainer:
		for row, record := range d.Records {
			c.Vector.Ints[row] = d.assembly.originOf(record).time
		}
	case c.Meta == "stream" && d.input.isContainer:
		c.Vector.Reset()
		for _, record := range d.Records {
			c.Vector.AppendText([]byte(container.StreamNames[d.assembly.originOf(record).stream]))
		}
	default:
		for row := range d.Records {
			c.Vector.SetNil(row)
		}
	}
}
