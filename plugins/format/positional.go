package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// NewFieldsAt is NewFields for a section with another name than `fields`.
func NewFieldsAt(section config.Value) *Fields {
	if !section.IsSet() {
		return nil
	}
	fields := readFields(section, nil)
	if fields != nil {
		for _, f := range fields.list {
			if from := f.def.Get("from"); isGiven(from) {
				from.Errorf("`from` has no meaning here, since no format is read")
			}
		}
	}
	return fields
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
			err = fs.list[i].setFromJSON(column, row, values[i])
		}
		if err != nil {
			column.SetNil(row)
		}
	}
	return err
}

func (f *field) setFromJSON(out *tuple.Vector, row int, value []byte) error {
	switch {
	case !utf8.Valid(value):
		return f.badValue(value, errors.New("it is not valid UTF-8"))
	case value[0] == 'n':
		out.SetNil(row)
		return nil
	case f.Type == tuple.JSON || f.Type == tuple.List:
	case value[0] == '"':
		value = appendUnescaped(nil, value[1:len(value)-1])
	case value[0] == '{' || value[0] == '[':
		return f.badValue(value, errComposite)
	}
	return f.set(out, row, value)
}
