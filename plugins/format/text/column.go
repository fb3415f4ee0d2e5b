package text

import (
	"tridentctl/plugins"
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
			c.Vector.Ints[row] = d.Block.Offset + int64(record.Start)
		}
	default:
		for row := range d.Records {
			c.Vector.SetNil(row)
		}
	}
}
