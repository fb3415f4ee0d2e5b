package infer

import (
	"errors"
	"io"
	"os"

	"tridentctl/plugins/format"
	"tridentctl/plugins/format/parquet"
)

// parquetLayout takes the fields from the schema, and tries them on the first rows.
func parquetLayout(path string) (l *Layout, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	whole := io.NewSectionReader(file, 0, info.Size())
	columns, err := parquet.Columns(whole)
	if err != nil {
		return nil, err
	}
	if l, err = typedLayout(parquet.Type.Name, columns); err != nil {
		return nil, err
	}
	input, err := newInput(path, l.YAML(""))
	if err != nil {
		return nil, err
	}
	var found tally
	err = decodeAll(input.NewWholeReader(whole, format.Origin{Name: path, Stored: true}), true, sampleBytes, &found)
	l.noteMisfits(found)
	return l, err
}
