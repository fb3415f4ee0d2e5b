// Package dump prints rows as JSON lines, CSV or a table.
package dump

import (
	"bufio"
	"io"

	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

// The formats.
const (
	JSONL = "jsonl"
	CSV   = "csv"
	Table = "table"
)

// Formats lists every format.
var Formats = []string{JSONL, CSV, Table}

// Rows lends visit some rows, a chunk at a time. It gives the same ones at each call.
type Rows func(visit func(*tuple.Chunk) error) error

// Chunk returns the Rows of one chunk.
func Chunk(rows *tuple.Chunk) Rows {
	return func(visit func(*tuple.Chunk) error) error { return visit(rows) }
}

// Write prints the rows.
func Write(w io.Writer, formatName string, schema tuple.Schema, rows Rows) error {
	out := bufio.NewWriterSize(w, 1<<16)
	var err error
	switch formatName {
	case Table:
		err = writeTable(out, schema, rows)
	case CSV:
		err = encode(out, format.NewCSVOutput(), schema, rows)
	default:
		err = encode(out, format.NewJSONLOutput(), schema, rows)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

func encode(out *bufio.Writer, output *format.Output, schema tuple.Schema, rows Rows) error {
	encoder, err := output.Bind(schema)
	if err != nil {
		return err
	}
	out.Write(output.Header())
	var text []byte
	return rows(func(chunk *tuple.Chunk) (err error) {
		text, err = encoder(text[:0], chunk, func(_ int, cause error) error { return cause })
		if err == nil {
			_, err = out.Write(text)
		}
		return err
	})
}
