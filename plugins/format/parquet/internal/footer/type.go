package footer

import (
	"errors"
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"tridentctl/plugins/format/internal/record"
)

// mostScale is that of the widest decimal that other programs write.
const mostScale = 76

// Type is how a leaf's values are stored, and what they mean.
type Type struct {
	Physical format.Type
	Width    int // the bytes of a stored value, or 0 for a boolean or a byte array
	Kind     record.Kind
	Unit     time.Duration // of a time
	Scale    int           // of a decimal
}

// IsBytes reports whether the values are decoded as runs of bytes.
func (t Type) IsBytes() bool {
	return t.Physical == format.ByteArray || t.Physical == format.FixedLenByteArray || t.Physical == format.Int96
}

var plainTypes = map[format.Type]Type{
	format.Boolean: {Kind: record.Bool}, format.Int32: {Kind: record.Int, Width: 4}, format.Int64: {Kind: record.Int, Width: 8},
	format.Int96: {Kind: record.Instant, Width: 12}, format.Float: {Kind: record.Float32, Width: 4}, format.Double: {Kind: record.Float64, Width: 8},
	format.ByteArray: {Kind: record.Bytes}, format.FixedLenByteArray: {Kind: record.Bytes},
}

// typeOf leaves out an annotation that it does not know, or that does not suit the physical type.
func typeOf(e *format.SchemaElement) (Type, error) {
	t, isKnown := plainTypes[e.Type.V]
	if t.Physical = e.Type.V; !isKnown {
		return t, fmt.Errorf("has the unknown type %d", e.Type.V)
	}
	if t.Physical == format.FixedLenByteArray {
		if t.Width = int(e.TypeLength.V); t.Width <= 0 {
			return t, errors.New("has values of no length")
		}
	}
	logical := e.LogicalType.Value
	if logical == nil && e.ConvertedType.Valid {
		logical = fromConverted(e)
	}
	switch decimal, isDecimal := logical.(*format.DecimalType); {
	case t.Kind != record.Int && t.Kind != record.Bytes:
	case isDecimal && (decimal.Scale < 0 || decimal.Scale > mostScale):
		return t, fmt.Errorf("has the scale %d, which is not from 0 to %d", decimal.Scale, mostScale)
	case isDecimal:
		t.Kind, t.Scale = record.Decimal, int(decimal.Scale)
	case t.Kind == record.Int:
		return t, t.annotateInt(logical)
	default:
		t.annotateBytes(logical)
	}
	return t, nil
}

func (t *Type) annotateInt(logical format.LogicalTypeValue) error {
	var unit format.TimeUnitValue
	switch l := logical.(type) {
	case *format.TimeType:
		t.Kind, unit = record.TimeOfDay, l.Unit.Value
	case *format.TimestampType:
		if t.Kind, unit = record.LocalTime, l.Unit.Value; l.IsAdjustedToUTC {
			t.Kind = record.Instant
		}
	case *format.DateType:
		t.Kind, t.Unit = record.Date, 24*time.Hour
		return nil
	case *format.IntType:
		if !l.IsSigned {
			t.Kind = record.Uint
		}
		return nil
	default:
		return nil
	}
	if unit == nil {
		return errors.New("has an unknown unit of time")
	}
	t.Unit = unit.Duration()
	return nil
}

// annotateBytes leaves a UUID and a half-precision float to be told by their width.
func (t *Type) annotateBytes(logical format.LogicalTypeValue) {
	switch logical.(type) {
	case *format.StringType, *format.EnumType:
		if t.Physical == format.ByteArray {
			t.Kind = record.Text
		}
	case *format.JsonType:
		t.Kind = record.JSON
	case *format.UUIDType:
		if t.Width == 16 {
			t.Kind = record.Text
		}
	case *format.Float16Type:
		if t.Width == 2 {
			t.Kind = record.Float32
		}
	}
}

// fromConverted returns the logical type that an older annotation stands for.
func fromConverted(e *format.SchemaElement) format.LogicalTypeValue {
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum:
		return &format.StringType{}
	case deprecated.Json:
		return &format.JsonType{}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{}
	default:
		return nil
	}
}
