package jsonl

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"tridentctl/plugins/format/debezium"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/internal/jsontext"
	"tridentctl/plugins/format/internal/number"
	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
)

var (
	errNoUnit = errors.New("without a schema its unit is not known; set the field's `format` to unix_ms, unix_us or unix_ns, " +
		"or have Debezium write schemas or use time.precision.mode=isostring, as a date needs")
	errTimeOfDay = errors.New("it is a time of day, with no date; read it as a string")
	errEncoded   = errors.New("it looks like one of Debezium's encoded decimals, whose scale is only in the schema; " +
		"have Debezium write schemas, or use decimal.handling.mode=string")
)

// valueReader reads the values of events, as their schema says if they have one.
type valueReader struct {
	fields field.List
	// isoTimes reads ISO 8601 in the zone of each time field, whatever its format.
	isoTimes []*timefmt.Format

	schema    []byte              // of the last event; nil if it had none
	encodings []debezium.Encoding // for each field, under that schema
	text      []byte
}

func newValueReader(fields field.List) *valueReader {
	r := &valueReader{fields: fields, isoTimes: make([]*timefmt.Format, len(fields)), encodings: make([]debezium.Encoding, len(fields))}
	for i, f := range fields {
		if f.Type == tuple.Time {
			r.isoTimes[i], _ = timefmt.New("", f.Def.Get("zone").Text()) // the zone has been checked
		}
	}
	return r
}

// connectSchema is a schema as Kafka Connect's JSON converter writes it.
type connectSchema struct {
	Field, Name string
	Parameters  struct{ Scale json.Number }
	Fields      []connectSchema
}

func (s connectSchema) member(path ...string) connectSchema {
	if len(path) == 0 {
		return s
	}
	for _, member := range s.Fields {
		if member.Field == path[0] {
			return member.member(path[1:]...)
		}
	}
	return connectSchema{}
}

// useSchema takes the schema of the next event. It is parsed only when it changes.
func (r *valueReader) useSchema(schema []byte) error {
	if bytes.Equal(schema, r.schema) {
		return nil
	}
	var parsed connectSchema
	if schema != nil {
		if err := json.Unmarshal(schema, &parsed); err != nil {
			return fmt.Errorf("the event's `schema` is not one of Kafka Connect's: %w", err)
		}
	}
	encodings := make([]debezium.Encoding, len(r.fields))
	for i, f := range r.fields {
		column := parsed.member("after", f.From)
		if column.Field == "" {
			column = parsed.member("after").member(jsontext.SplitPath(f.From)...)
		}
		scale, err := strconv.Atoi(column.Parameters.Scale.String())
		if encodings[i] = (debezium.Encoding{Name: column.Name, Scale: scale}); encodings[i].IsDecimal() && err != nil {
			return fmt.Errorf("the event's `schema` gives the decimal %q no scale", f.From)
		}
	}
	r.schema, r.encodings = bytes.Clone(schema), encodings
	return nil
}

// set gives a row of out the JSON value of field i, which is nil if there is none.
func (r *valueReader) set(i int, out *tuple.Vector, row int, value []byte) error {
	f, encoding := r.fields[i], r.encodings[i]
	switch {
	case value == nil, f.IsNil(value):
		out.SetNil(row)
		return nil
	case value[0] == '"':
		if r.text = jsontext.AppendUnescaped(r.text[:0], value[1:len(value)-1]); f.IsNil(r.text) {
			out.SetNil(row)
			return nil
		}
		return r.setFromString(i, out, row, value)
	case value[0] == '{' && f.Type != tuple.JSON:
		// A numeric with no declared scale carries its own.
		var variable struct {
			Scale *int
			Value []byte
		}
		if json.Unmarshal(value, &variable) == nil && variable.Scale != nil {
			return r.setDecimal(f, out, row, variable.Value, *variable.Scale, value)
		}
	case encoding.Name != "" && (f.Type == tuple.Time || f.Type == tuple.String):
		if count, isCount := encoding.Count(); isCount {
			return r.setCount(i, out, row, count, value)
		}
	}
	if f.Type == tuple.Time && number.IsDigit(value[len(value)-1]) && !f.Def.Get("format").IsSet() {
		return f.BadValue(value, errNoUnit)
	}
	return f.SetJSON(out, row, value)
}

// setFromString takes a string, whose content is in r.text.
func (r *valueReader) setFromString(i int, out *tuple.Vector, row int, value []byte) error {
	f, encoding := r.fields[i], r.encodings[i]
	switch {
	case encoding.IsDecimal():
		unscaled, _ := base64.StdEncoding.AppendDecode(nil, r.text)
		if base64.StdEncoding.EncodedLen(len(unscaled)) != len(r.text) {
			unscaled = nil // which is refused
		}
		return r.setDecimal(f, out, row, unscaled, encoding.Scale, value)
	case f.Type == tuple.JSON || f.Type == tuple.List:
		if encoding.IsJSON() || r.schema == nil && json.Valid(r.text) {
			value = r.text
		}
		return f.Set(out, row, value)
	case f.Type == tuple.Time && len(r.text) == len("2006-01-02Z") && r.text[len(r.text)-1] == 'Z':
		return r.setISOTime(i, out, row, r.text[:len(time.DateOnly)])
	case f.Type == tuple.Time && strings.HasPrefix(encoding.Name, "io.debezium.time."):
		return r.setISOTime(i, out, row, r.text)
	}
	if f.Type.IsNumber() && r.schema == nil && isEncodedDecimal(r.text) {
		return f.BadValue(r.text, errEncoded)
	}
	return f.Set(out, row, r.text)
}

// isEncodedDecimal reports whether a string is base64, even if it is a number too, as 1e10
// is. Debezium writes decimals in strings as plain digits.
func isEncodedDecimal(given []byte) bool {
	if len(given)%4 != 0 || len(bytes.Trim(given, "0123456789.-")) == 0 {
		return false
	}
	_, err := base64.StdEncoding.AppendDecode(nil, given)
	return err == nil
}

func (r *valueReader) setDecimal(f *field.Field, out *tuple.Vector, row int, unscaled []byte, scale int, value []byte) (err error) {
	if r.text, err = debezium.AppendDecimal(r.text[:0], unscaled, scale); err != nil {
		return f.BadValue(value, err)
	}
	return f.Set(out, row, r.text)
}

func (r *valueReader) setCount(i int, out *tuple.Vector, row int, count debezium.Count, value []byte) error {
	f := r.fields[i]
	n, err := f.Numbers.ParseInt(value)
	if err != nil {
		return f.BadValue(value, err)
	}
	switch r.text = count.Append(r.text[:0], n); {
	case f.Type == tuple.String:
		return f.Set(out, row, r.text)
	case count.IsTimeOfDay():
		return f.BadValue(r.text, errTimeOfDay)
	default:
		return r.setISOTime(i, out, row, r.text)
	}
}

func (r *valueReader) setISOTime(i int, out *tuple.Vector, row int, iso []byte) (err error) {
	if out.Ints[row], err = r.isoTimes[i].Parse(iso); err != nil {
		return r.fields[i].BadValue(iso, err)
	}
	return nil
}
