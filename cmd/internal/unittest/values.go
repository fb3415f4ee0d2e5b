package unittest

import (
	"fmt"
	"slices"

	"tridentctl/plugins/config"
	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
)

// readInput reads rows in which a field that is left out is nil. Fields is the
// spout's own `fields`, which may say how times are written.
func readInput(list config.Value, schema tuple.Schema, fields config.Value) *tuple.Chunk {
	chunk := tuple.NewChunk(schema)
	for _, item := range list.Items() {
		for i, value := range valuesOf(item, schema) {
			appendValue(chunk.Columns[i], value, fields.Get(schema[i].Name))
		}
		chunk.Len++
	}
	return chunk
}

// readExpectation reads rows that hold only the fields that are written. A sink has
// several schemas if several streams write to it.
func readExpectation(name string, list config.Value, schemas ...tuple.Schema) expectation {
	e := expectation{name: name, at: list.Pos()}
	for _, item := range list.Items() {
		schema := slices.MinFunc(schemas, func(a, b tuple.Schema) int { return misfit(item, a) - misfit(item, b) })
		var r row
		for i, value := range valuesOf(item, schema) {
			if value.IsSet() {
				column := tuple.NewVector(schema[i].Type)
				appendValue(column, value, config.Value{})
				r = append(r, newCell(schema[i], column.FormatJSON(nil, 0)))
			}
		}
		e.rows = append(e.rows, r)
	}
	return e
}

// misfit is least for the schema that a row is most likely written for.
func misfit(item config.Value, schema tuple.Schema) int {
	const unknownField = 1 << 16
	spare := len(schema) - len(item.Items()) - len(item.Entries())
	total := max(spare, -spare)
	for _, e := range item.Entries() {
		if schema.Index(e.Key.Text()) < 0 {
			total += unknownField
		}
	}
	return total
}

// valuesOf returns a row's value for each field, unset where it has none.
func valuesOf(item config.Value, schema tuple.Schema) []config.Value {
	values := make([]config.Value, len(schema))
	fields := "the fields are: " + config.Listing(schema.Names())
	switch {
	case item.IsMap():
		for _, e := range item.Entries() {
			if i := schema.Index(e.Key.Text()); i >= 0 {
				values[i] = e.Value
			} else {
				message := fmt.Sprintf("unknown field %.60q%s", e.Key.Text(), config.Suggest(e.Key.Text(), schema.Names()))
				e.Key.Report(config.Diagnostic{Rule: "unknown-field", Message: message, Hint: fields})
			}
		}
	case item.IsList() && len(item.Items()) == len(schema):
		copy(values, item.Items())
	case !item.IsList() && len(schema) == 1:
		values[0] = item
	default:
		item.Report(config.Diagnostic{Rule: "type", Message: "a row is a map, or a list with one value for each field", Hint: fields})
	}
	return values
}

// appendValue adds one row to a column, even after a mistake.
func appendValue(column *tuple.Vector, value, field config.Value) {
	switch t := column.Type; {
	case !value.IsSet() || value.IsNull():
		column.AppendNil()
	case t == tuple.JSON:
		column.AppendText(value.JSON())
	case t.IsList():
		if !value.IsList() {
			value.Errorf("the field has type %s, so write [a, b]", t)
		}
		start := column.Elems.Len()
		for _, item := range value.Items() {
			appendValue(column.Elems, item, config.Value{})
		}
		column.AppendList(start)
	case t == tuple.String:
		column.AppendText([]byte(value.As(config.String).Text()))
	case t == tuple.Int:
		column.AppendInt(value.As(config.Int).Int())
	case t == tuple.Float:
		column.AppendFloat(value.As(config.Float).Float())
	case t == tuple.Bool:
		column.AppendBool(value.As(config.Bool).Bool())
	case t == tuple.Time:
		column.AppendInt(readTime(value.As(config.String), field))
	case t == tuple.Nil:
		value.Errorf("the field is always nil, so write null")
		column.AppendNil()
	default:
		column.AppendNil()
		text := value.As(config.String)
		if err := column.ParsePlain(column.Len()-1, []byte(text.Text())); err != nil && text.IsValid() {
			value.Errorf("cannot read %.60q as %s: %v", text.Text(), t, err)
		}
	}
}

// readTime takes the field's own format, or else ISO 8601.
func readTime(value, field config.Value) (ns int64) {
	var err error
	for _, format := range []string{field.Get("format").Text(), ""} {
		var reader *timefmt.Format
		if reader, err = timefmt.New(format, field.Get("zone").Text()); err == nil {
			if ns, err = reader.Parse([]byte(value.Text())); err == nil {
				return ns
			}
		}
	}
	value.Report(config.Diagnostic{Rule: "type", Message: fmt.Sprintf("cannot read %.60q as a time", value.Text()), Hint: "write it as in 2026-03-05T14:30:00Z"})
	return 0
}
