package format

import (
	"encoding/json"
	"fmt"

	"tridentctl/plugins/config"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/tuple"
)

// FieldOptions declares `fields` alone, for a plugin whose values come from no format.
var FieldOptions = []config.Field{{Name: field.Option.Name, Shape: field.Option.Shape, Required: true, Doc: field.Option.Doc}}

// Fields is a checked `fields` section.
type Fields struct {
	list   field.List
	schema tuple.Schema
}

// NewFields reads FieldOptions from def, the plugin's whole definition, and
// reports mistakes on it. It returns nil if the fields are not known.
func NewFields(def config.Value) *Fields { return NewFieldsAt(def.Get("fields")) }

// NewFieldsAt is NewFields for a section with another name than `fields`.
func NewFieldsAt(section config.Value) *Fields {
	fields := NewColumnFields(section)
	if fields == nil {
		return nil
	}
	for _, f := range fields.list {
		if from := f.Def.Get("from"); from.IsGiven() {
			from.Errorf("`from` has no meaning here, since no format is read")
		}
	}
	return fields
}

// NewColumnFields is NewFieldsAt for a plugin that reads `from` itself, as the name of a column.
func NewColumnFields(section config.Value) *Fields {
	if !section.IsSet() {
		return nil
	}
	field.RefuseNilValues(section)
	list := field.Read(section, nil)
	if list == nil {
		return nil
	}
	return &Fields{list: list, schema: list.Schema()}
}

// Schema returns the fields' names and types.
func (fs *Fields) Schema() tuple.Schema { return fs.schema }

// Parse reads text as a value of field i, as it would a quoted CSV cell, and
// appends it to out. A list or json value is JSON text. After an error, which
// names the field and the value, out is unchanged.
func (fs *Fields) Parse(i int, text []byte, out *tuple.Vector) error {
	value := tuple.NewVector(out.Type)
	value.Resize(1)
	if err := fs.list[i].Set(value, 0, text); err != nil {
		return err
	}
	out.AppendFrom(value, 0)
	return nil
}

// Set is Parse for a row that out has already. After an error the row's value has no meaning.
func (fs *Fields) Set(i int, out *tuple.Vector, row int, text []byte) error {
	return fs.list[i].Set(out, row, text)
}

// SetColumn is Set for all the rows of out, whose cells are spans of text. An empty cell is nil unless the
// field is a string, and plugins.SpareBytes of capacity must follow the text. A bad value becomes nil, and is passed to refuse.
func (fs *Fields) SetColumn(i int, out *tuple.Vector, cells []tuple.Span, text []byte, refuse func(row int, cause error)) {
	fs.list[i].SetColumn(out, cells, text, refuse)
}

// ParseJSON reads one valid JSON value for each field, as format jsonl would, and
// appends them to the columns. After an error each has gained a row of no meaning.
func (fs *Fields) ParseJSON(values []json.RawMessage, columns []*tuple.Vector) (err error) {
	if len(values) != len(fs.list) {
		err = fmt.Errorf("a tuple needs one value for each field (%s), and this has %d", config.Listing(fs.schema.Names()), len(values))
	}
	for i, column := range columns {
		row := column.Len()
		column.Resize(row + 1)
		if err == nil {
			err = fs.list[i].SetJSON(column, row, values[i])
		}
		if err != nil {
			column.SetNil(row)
		}
	}
	return err
}
