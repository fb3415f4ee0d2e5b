package record

import (
	"bytes"
	"errors"
	"math"
	"time"
	"unicode/utf8"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
)

var (
	errNoUnit    = errors.New("the schema does not say that it is a time; set the field's `format` to unix, unix_ms, unix_us or unix_ns")
	errTimeOfDay = errors.New("it is a time of day, with no date; read it as a string")
	errNotBytes  = errors.New("only bytes and strings can be read as bytes")
	errIsBytes   = errors.New("it is raw bytes, so read it as bytes")
)

// column is one field's values in the chunk being filled. Its vector has a chunk's rows,
// and each is nil until it is set.
type column struct {
	*field.Field
	vector *tuple.Vector
	nils   []bool
	cause  error // why the current row has no value

	iso       *timefmt.Format // reads ISO 8601 in the field's zone, whatever its format
	hasZone   bool
	hasFormat bool
	text      []byte
}

func newColumn(f *field.Field) column {
	c := column{Field: f, vector: tuple.NewVector(f.Type), nils: make([]bool, tuple.ChunkRows)}
	if f.Type == tuple.Time {
		zone := f.Def.Get("zone")
		c.iso, _ = timefmt.New("", zone.Text()) // the zone has been checked
		c.hasZone, c.hasFormat = zone.IsSet(), f.Def.Get("format").IsSet()
	}
	c.reset(tuple.ChunkRows)
	return c
}

// reset makes every row nil, given how many may not be.
func (c *column) reset(used int) {
	c.vector.Nils = nil
	c.vector.Reset()
	if !c.InRecord() {
		return
	}
	c.vector.Resize(tuple.ChunkRows)
	clear(c.vector.Spans[:min(used, len(c.vector.Spans))])
	for i := range c.nils[:used] {
		c.nils[i] = true
	}
	c.vector.Nils = c.nils
}

// set gives a row a value that is not null. It spares the usual pairs of types the way through text.
func (c *column) set(row int, v *Value) error {
	out := c.vector
	c.nils[row] = false
	switch {
	case v.Kind == Int && c.Type == tuple.Int, v.Kind == Bool && c.Type == tuple.Bool:
		out.Ints[row] = v.Int
	case v.Kind == Text && c.Type == tuple.String && utf8.Valid(v.Bytes), (v.Kind == Bytes || v.Kind == Text) && c.Type == tuple.Bytes:
		c.setBytes(row, v.Bytes)
	case (v.Kind == Float64 || v.Kind == Float32) && c.Type == tuple.Float && isFinite(v.Float):
		out.Floats[row] = v.Float
	case v.Kind == Int && c.Type == tuple.Float:
		out.Floats[row] = float64(v.Int)
	case v.IsTime() && c.Type == tuple.Time:
		return c.setTime(row, v)
	case (v.IsTime() || v.Kind == Symbol) && c.Type.IsNumber():
		return c.set(row, &Value{Kind: Int, Int: v.Int})
	case v.Kind == Symbol:
		return c.set(row, &Value{Kind: Text, Bytes: v.Bytes})
	case v.Kind == Decimal && c.Type.IsDecimal() && int64(c.Type.Scale()) == v.Int && len(v.Bytes) > 0 && len(v.Bytes) <= 8:
		unscaled := int64(int8(v.Bytes[0]))
		for _, b := range v.Bytes[1:] {
			unscaled = unscaled<<8 | int64(b)
		}
		out.Decimals[row] = decimal.FromInt(unscaled)
	default:
		return c.setThroughText(row, v)
	}
	return nil
}

func (c *column) setBytes(row int, value []byte) {
	out, start := c.vector, len(c.vector.Bytes)
	out.Bytes = append(out.Bytes, value...)
	c.nils[row], out.Spans[row] = false, tuple.Span{Start: uint32(start), End: uint32(len(out.Bytes))}
}

func (c *column) setTime(row int, v *Value) error {
	unit := int64(v.Unit)
	if v.Kind == Date {
		unit = int64(24 * time.Hour)
	}
	isUTC := v.Kind == Instant || v.Kind != TimeOfDay && !c.hasZone
	if most := math.MaxInt64 / unit; isUTC && v.Int <= most && v.Int >= -most && timefmt.InRange(v.Int*unit) {
		c.vector.Ints[row] = v.Int * unit
		return nil
	}
	c.text, _ = v.appendText(c.text[:0]) // a time always has a text
	if v.Kind == TimeOfDay {
		return c.BadValue(c.text, errTimeOfDay)
	}
	return c.setISOTime(row, c.text)
}

func (c *column) setISOTime(row int, iso []byte) (err error) {
	if c.vector.Ints[row], err = c.iso.Parse(iso); err != nil {
		return c.BadValue(iso, err)
	}
	return nil
}

// setThroughText follows the rules by which the field reads a text format.
func (c *column) setThroughText(row int, v *Value) (err error) {
	if v.Kind == Bytes && c.Type == tuple.String {
		v = &Value{Kind: Text, Bytes: v.Bytes}
	}
	if c.Type == tuple.JSON {
		c.text, err = v.AppendJSON(c.text[:0])
	} else {
		c.text, err = v.appendText(c.text[:0])
	}
	text := c.text
	switch {
	case err != nil:
		return c.BadValue(text, err)
	case c.Type == tuple.JSON:
	case v.Kind == JSON && c.Type != tuple.List && c.Type != tuple.String:
		return c.BadValue(text, field.ErrComposite)
	case c.Type == tuple.Bytes:
		return c.BadValue(text, errNotBytes)
	case v.Kind == Bytes:
		return c.BadValue(text, errIsBytes)
	case c.Type == tuple.Time && v.Kind != Text && !c.hasFormat:
		return c.BadValue(text, errNoUnit)
	case c.Type == tuple.Time && len(text) == len("2006-01-02Z") && text[len(text)-1] == 'Z' && !c.hasFormat: // Debezium's IsoDate
		return c.setISOTime(row, text[:len(time.DateOnly)])
	case c.Type == tuple.Int && v.Kind == Decimal && v.Int > 0: // an int refuses 1.000, which in a file may mean a thousand
		text = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
	}
	return c.Set(c.vector, row, text)
}
