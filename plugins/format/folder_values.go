package format

import (
	"fmt"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/tuple"
)

// folderValue is what a folder of a file's path, such as day=2026-01-01, gives one field.
type folderValue struct {
	column int
	value  *tuple.Vector
	err    error // matters only to a record that needs the value
}

// folderValues returns those of a stream. A format with an index finds its own.
func (in *Input) folderValues(name string) (values []folderValue) {
	decoder, hasFields := in.stream.(interface{ FieldList() field.List })
	if !hasFields || in.emitsChanges {
		return nil
	}
	for column, f := range decoder.FieldList() {
		if !f.HasFolder(name) {
			continue
		}
		value, err := f.FolderValue(name)
		if err != nil {
			err = fmt.Errorf("%s: the name of its folder: %w", name, err)
		}
		values = append(values, folderValue{column, value, err})
	}
	return values
}

// folderFiller puts the values of folders in the place of nils.
type folderFiller struct {
	plugins.Collector
	values []folderValue
}

func (f folderFiller) Emit(tuples *tuple.Chunk) error {
	filled := tuple.Chunk{Len: tuples.Len, Columns: slices.Clone(tuples.Columns)}
	for _, v := range f.values {
		own := tuples.Columns[v.column]
		if own == nil || !slices.Contains(own.Nils, true) {
			continue
		}
		if v.err != nil {
			return v.err
		}
		column := tuple.NewVector(own.Type)
		for row := range tuples.Len {
			if own.IsNil(row) {
				column.AppendFrom(v.value, 0)
			} else {
				column.AppendFrom(own, row)
			}
		}
		filled.Columns[v.column] = column
	}
	return f.Collector.Emit(&filled)
}
