package fixed

import (
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

func readRows(rows config.Value, fields *format.Fields) *tuple.Chunk {
	chunk := tuple.NewChunk(fields.Schema())
	for _, row := range rows.Items() {
		for i, value := range valuesOf(row, fields.Schema()) {
			if !readValue(value, fields, i, chunk.Columns[i]) {
				chunk.Columns[i].AppendNil()
			}
		}
		chunk.Len++
	}
	return chunk
}

// valuesOf returns a row's value for each field, unset where it has none.
func valuesOf(row config.Value, schema tuple.Schema) []config.Value {
	values := make([]config.Value, len(schema))
	switch {
	case row.IsMap():
		for _, entry := range row.Entries() {
			if name := entry.Key.Text(); schema.Index(name) < 0 {
				entry.Key.Errorf("unknown field %.60q%s", name, config.Suggest(name, schema.Names()))
			} else {
				values[schema.Index(name)] = entry.Value
			}
		}
	case row.IsList() && len(row.Items()) == len(schema):
		copy(values, row.Items())
	case row.IsList():
		row.Errorf("a row needs one value for each field (%s), and this has %d", config.Listing(schema.Names()), len(row.Items()))
	case len(schema) == 1:
		values[0] = row
	default:
		row.Errorf("a row must be a list or a map, with a value for each field (%s)", config.Listing(schema.Names()))
	}
	return values
}

// readValue appends a value of field i to column, unless it is nil or wrong.
func readValue(value config.Value, fields *format.Fields, i int, column *tuple.Vector) bool {
	if !value.IsSet() || value.IsNull() || !value.IsValid() {
		return false
	}
	text := []byte(value.Text())
	switch field, isScalar := fields.Schema()[i], !value.IsList() && !value.IsMap(); {
	case field.Type == tuple.JSON, field.Type.IsList() && !isScalar:
		text = value.JSON()
	case !isScalar:
		value.Errorf("field %q has type %s, so it cannot hold a list or a map; for text, put quotes round it", field.Name, field.Type)
		return false
	}
	err := fields.Parse(i, text, column)
	if err != nil {
		value.Errorf("%v", err)
	}
	return err == nil
}
