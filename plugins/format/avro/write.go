package avro

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/decimal"
	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/format/schemaregistry"
	"tridentctl/plugins/tuple"
)

// schemaFor returns the schema that tuples are written with. Every field may be null and
// has that default, so a registry takes a later schema with fields added or removed.
func schemaFor(fields tuple.Schema) (string, error) {
	var members []string
	for _, f := range fields {
		if !isName(f.Name) {
			return "", fmt.Errorf("an Avro name has only ASCII letters, digits and _, and starts with no digit, so rename the field %q with map", f.Name)
		}
		name, _ := json.Marshal(f.Name) // a string always encodes
		members = append(members, fmt.Sprintf(`{"name":%s,"type":%s,"default":null}`, name, nullable(f.Type)))
	}
	return `{"type":"record","name":"Row","namespace":"tridentctl","fields":[` + strings.Join(members, ",") + "]}", nil
}

func isName(name string) bool {
	const digits = "0123456789"
	return name != "" && !strings.Contains(digits, name[:1]) && strings.Trim(name, digits+"_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

var writtenTypes = map[tuple.Type]string{
	tuple.Nil: `"string"`, tuple.String: `"string"`, tuple.Int: `"long"`, tuple.Float: `"double"`, tuple.Bool: `"boolean"`, tuple.Bytes: `"bytes"`,
	tuple.Time: `{"type":"long","logicalType":"timestamp-micros"}`,
	tuple.JSON: `{"type":"string","sqlType":"JSON"}`, // as BigQuery marks it
}

func nullable(t tuple.Type) string {
	switch {
	case t.IsList():
		return `["null",{"type":"array","items":` + nullable(t.Elem()) + "}]"
	case t.IsDecimal():
		return fmt.Sprintf(`["null",{"type":"bytes","logicalType":"decimal","precision":%d,"scale":%d}]`, decimal.MaxDigits, t.Scale())
	default:
		return `["null",` + writtenTypes[t] + "]"
	}
}

func appendRow(dst []byte, tuples *tuple.Chunk, row int) []byte {
	for _, column := range tuples.Columns {
		dst = appendNullable(dst, column, row)
	}
	return dst
}

func appendNullable(dst []byte, v *tuple.Vector, row int) []byte {
	if v.Type == tuple.Nil || v.IsNil(row) {
		return append(dst, 0)
	}
	dst = binary.AppendVarint(dst, 1) // Go's varint is Avro's long
	switch layout := v.Type.Layout(); {
	case v.Type == tuple.Bool:
		return append(dst, byte(v.Ints[row]))
	case v.Type == tuple.Time:
		micros := v.Ints[row] / 1000
		if v.Ints[row]%1000 < 0 {
			micros--
		}
		return binary.AppendVarint(dst, micros)
	case layout == tuple.IntLayout:
		return binary.AppendVarint(dst, v.Ints[row])
	case layout == tuple.FloatLayout:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Floats[row]))
	case layout == tuple.TextLayout:
		return appendBytes(dst, v.Text(row))
	case layout == tuple.DecimalLayout:
		return appendBytes(dst, record.AppendDigits(make([]byte, 0, 16), v.Decimals[row]))
	}
	span := v.Spans[row]
	if span.Len() > 0 {
		dst = binary.AppendVarint(dst, int64(span.Len()))
	}
	for i := span.Start; i < span.End; i++ {
		dst = appendNullable(dst, v.Elems, int(i))
	}
	return append(dst, 0)
}

func appendBytes(dst, value []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(value))), value...)
}

func configureMessageEncoder(def config.Value, env plugins.FormatEnv) plugins.MessageEncoder {
	return &schemaregistry.Encoder{Format: env.Name, Client: requireRegistry(def), Bind: bindMessages}
}

func bindMessages(fields tuple.Schema) (schemaregistry.Binding, error) {
	schema, err := schemaFor(fields)
	return schemaregistry.Binding{
		Schema: &schemaregistry.Schema{Type: schemaregistry.Avro, Text: schema},
		Encode: func(dst []byte, tuples *tuple.Chunk, row int) ([]byte, error) {
			return appendRow(append(dst, make([]byte, schemaregistry.FrameBytes)...), tuples, row), nil
		},
	}, err
}
