package write

import (
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"tridentctl/plugins/decimal"
	"tridentctl/plugins/tuple"
)

// MostListDepth keeps a schema within what readers take.
const MostListDepth = 32

const decimalBytes = 16

// ListDepth returns the number of lists around the scalar type of t.
func ListDepth(t tuple.Type) (depth int) {
	for ; t.IsList(); t = t.Elem() {
		depth++
	}
	return depth
}

// elementsOf returns a field's part of the schema, which ends with its leaf.
func elementsOf(name string, t tuple.Type, timeUnit time.Duration) []format.SchemaElement {
	e := format.SchemaElement{Name: name, RepetitionType: thrift.New(format.Optional)}
	annotate := func(logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
		e.LogicalType.Value, e.ConvertedType = logical, thrift.New(converted)
	}
	physical := format.ByteArray
	switch {
	case t.IsList():
		annotate(&format.ListType{}, deprecated.List)
		e.NumChildren.Set(1)
		repeated := format.SchemaElement{Name: "list", RepetitionType: thrift.New(format.Repeated), NumChildren: e.NumChildren}
		return append([]format.SchemaElement{e, repeated}, elementsOf("element", t.Elem(), timeUnit)...)
	case t.IsDecimal():
		annotate(&format.DecimalType{Scale: int32(t.Scale()), Precision: decimal.MaxDigits}, deprecated.Decimal)
		physical = format.FixedLenByteArray
		e.TypeLength, e.Scale, e.Precision = thrift.New[int32](decimalBytes), thrift.New(int32(t.Scale())), thrift.New[int32](decimal.MaxDigits)
	case t == tuple.String:
		annotate(&format.StringType{}, deprecated.UTF8)
	case t == tuple.JSON:
		annotate(&format.JsonType{}, deprecated.Json)
	case t == tuple.Int:
		physical = format.Int64
	case t == tuple.Float:
		physical = format.Double
	case t == tuple.Bool:
		physical = format.Boolean
	case t == tuple.Nil:
		physical, e.LogicalType.Value = format.Int32, &format.NullType{}
	case t == tuple.Time:
		timestamp := &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.NanoSeconds{}}}
		switch physical, e.LogicalType.Value = format.Int64, timestamp; timeUnit {
		case time.Microsecond:
			timestamp.Unit.Value, e.ConvertedType = &format.MicroSeconds{}, thrift.New(deprecated.TimestampMicros)
		case time.Millisecond:
			timestamp.Unit.Value, e.ConvertedType = &format.MilliSeconds{}, thrift.New(deprecated.TimestampMillis)
		}
	}
	e.Type.Set(physical)
	return []format.SchemaElement{e}
}
