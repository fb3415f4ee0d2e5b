package record

import (
	"cmp"

	"tridentctl/plugins/tuple"
)

// When fields are proposed from a schema, a record is spread into them only so deep and so wide.
const (
	SpreadDepth  = 3
	SpreadFields = 32
)

var fieldTypes = map[Kind]tuple.Type{
	Bool: tuple.Bool, Int: tuple.Int, Uint: tuple.Int, Float32: tuple.Float, Float64: tuple.Float,
	Text: tuple.String, Bytes: tuple.Bytes, Decimal: tuple.String, TimeOfDay: tuple.String,
	Instant: tuple.Time, LocalTime: tuple.Time, Date: tuple.Time,
}

// FieldType returns the type to propose for values of this kind, if nothing more is known of them.
func (k Kind) FieldType() tuple.Type { return cmp.Or(fieldTypes[k], tuple.JSON) }
