// Package parquet is the format of Apache Parquet. See https://parquet.apache.org/docs/file-format/.
//
// Reading has two steps. A framer fetches the pages that a run of rows needs, from the columns
// that something reads (framer.go). Any core then decodes that run (rows.go). A page that
// several runs share is decoded once (shared_page.go).
//
// Writing has two too. Tuples are encoded as blocks, which the sink stores (internal/write),
// and a file is later made of many blocks.
package parquet

import (
	"io"
	"sync"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/format/parquet/internal/footer"
	"tridentctl/plugins/tuple"
)

var missingOption = config.Field{Name: "missing_columns", Shape: config.Enum("fail", "nil"), Default: "fail",
	Doc: "What a field is in a file that lacks its column."}

// Type is the format `parquet`.
var Type = plugins.FormatType{
	Name:       "parquet",
	Doc:        "Apache Parquet files.",
	Extensions: []string{".parquet", ".pq"},
	ReadFile:   plugins.Codec[plugins.FileDecoder]{Options: []config.Field{field.Option, field.NilOption, missingOption}, Configure: configureDecoder},
	WriteFile:  plugins.Codec[plugins.FileEncoder]{Options: []config.Field{timeUnitOption}, Configure: configureEncoder},
}

type decoder struct {
	fields        []*wantedField
	schema        tuple.Schema
	recordBytes   int
	allowsMissing bool
	scratches     sync.Pool // of *scratch
}

// wantedField is a field, and the memory that is used again from one of its pages to the next.
type wantedField struct {
	*field.Field
	pages sync.Pool // of *decodedPage
}

func configureDecoder(def config.Value, env plugins.FormatEnv) plugins.FileDecoder {
	fields := field.Require(def, env)
	if fields == nil {
		return nil
	}
	fields.ReadNilValues(def)
	d := &decoder{schema: fields.Schema(), recordBytes: env.MaxRecordBytes, allowsMissing: def.Get(missingOption.Name).Text() == "nil"}
	for _, f := range fields {
		wanted := &wantedField{Field: f}
		wanted.pages.New = func() any { return &decodedPage{converter: record.NewConverter(f)} }
		d.fields = append(d.fields, wanted)
	}
	d.scratches.New = func() any { return newScratch(d.schema) }
	return d
}

func (d *decoder) Schema() tuple.Schema { return d.schema }

func (d *decoder) ReadIndex(file *io.SectionReader) (plugins.FileIndex, error) {
	f, err := footer.Read(file)
	if err != nil {
		return nil, err
	}
	return &index{decoder: d, file: file, footer: f}, nil
}

// index is one file.
type index struct {
	*decoder
	file   *io.SectionReader
	footer *footer.Footer
}

func (x *index) Rows() int64      { return x.footer.Rows }
func (x *index) Digest() [16]byte { return x.footer.Digest }
