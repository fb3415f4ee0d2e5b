package format

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
)

// column is one field's values in the chunk being decoded.
type column struct {
	*field
	needed bool
	// cells holds the text of each row's value. For a string these are the
	// vector's own spans; for any other type an empty cell is nil.
	cells  []tuple.Span
	vector *tuple.Vector
	view   *tuple.Vector // the vector without its bad rows
}

func (c *column) reset(rows int) {
	c.vector.Reset()
	c.vector.Resize(rows)
	switch {
	case c.Type == tuple.String:
		c.cells = c.vector.Spans
	case cap(c.cells) < rows:
		c.cells = make([]tuple.Span, rows)
	default:
		c.cells = c.cells[:rows]
	}
}

// isUsed reports whether the field's text is wanted, if only to check it.
func (c *column) isUsed() bool { return c.inRecord() && (c.needed || c.Type != tuple.String) }

// convert turns a column's cells into values. The loop for each type takes the
// usual spellings, and leaves the rest to field.set.
func (d *decoder) convert(c *column) {
	rows := len(d.records)
	c.vector.Resize(rows)
	switch {
	case !c.inRecord():
		d.fillMeta(c)
	case c.Type == tuple.String:
		c.vector.Borrow(d.values)
	case c.Type == tuple.Int:
		for row := 0; row < rows; row++ {
			row += readInts(c.vector.Ints[row:], c.cells[row:rows], d.values)
			d.convertCell(c, row)
		}
	case c.Type == tuple.Float:
		for row := 0; row < rows; row++ {
			row += readFloats(c.vector.Floats[row:], c.cells[row:rows], d.values, c.numbers.point())
			d.convertCell(c, row)
		}
	case c.unit != 0:
		for row := 0; row < rows; row++ {
			times := c.vector.Ints[row:]
			row += scaleTimes(times[:readInts(times, c.cells[row:rows], d.values)], c.unit)
			d.convertCell(c, row)
		}
	default:
		for row := range rows {
			d.convertCell(c, row)
		}
	}
}

// scaleTimes turns leading unix times into nanoseconds, and returns how many.
func scaleTimes(times []int64, unit int64) int {
	most := (1<<63 - 1) / unit
	for i, t := range times {
		if t > most || t < -most || !timefmt.InRange(t*unit) {
			return i
		}
		times[i] = t * unit
	}
	return len(times)
}

func (d *decoder) convertCell(c *column, row int) {
	if row == len(d.records) {
		return
	}
	cell := c.cells[row]
	if err := c.set(c.vector, row, d.values[cell.Start:cell.End]); err != nil {
		c.vector.SetNil(row)
		d.refuse(d.records[row], err)
	}
}

func (d *decoder) fillMeta(c *column) {
	switch {
	case !c.needed:
	case c.meta == "path":
		c.vector.Bytes = append(make([]byte, 0, len(d.piece.origin.Name)+spareBytes), validText([]byte(d.piece.origin.Name))...)
		for row := range d.records {
			c.vector.Spans[row] = tuple.Span{End: uint32(len(c.vector.Bytes))}
		}
	case c.meta == "offset":
		for row, record := range d.records {
			c.vector.Ints[row] = d.piece.from.Offset + int64(d.piece.lead) + int64(record.Start)
		}
	default:
		for row := range d.records {
			c.vector.SetNil(row)
		}
	}
}

// set gives a row of out the value that text spells.
func (f *field) set(out *tuple.Vector, row int, text []byte) (err error) {
	if f.Type == tuple.String {
		out.SetText(row, text)
		return nil
	}
	if text = bytes.TrimSpace(text); len(text) == 0 {
		out.SetNil(row)
		return nil
	}
	switch f.Type {
	case tuple.Int:
		out.Ints[row], err = f.numbers.parseInt(text)
	case tuple.Float:
		out.Floats[row], err = f.numbers.parseFloat(text)
	case tuple.Bool:
		out.Ints[row], err = parseBool(text)
	case tuple.Time:
		out.Ints[row], err = f.time.Parse(text)
	default:
		err = setJSON(out, row, text)
	}
	if err != nil {
		return f.badValue(text, err)
	}
	return nil
}

func (f *field) badValue(text []byte, cause error) error {
	return fmt.Errorf("field %q: cannot read %s as %s: %w", f.Name, shorten(text), f.Type, cause)
}

var errNotBool = errors.New("it is not true or false, yes or no, on or off, or 1 or 0")

func parseBool(text []byte) (int64, error) {
	if len(text) > len("false") {
		return 0, errNotBool
	}
	switch strings.ToLower(string(text)) {
	case "true", "t", "yes", "y", "on", "1":
		return 1, nil
	case "false", "f", "no", "n", "off", "0":
		return 0, nil
	}
	return 0, errNotBool
}
