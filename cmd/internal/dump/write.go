// Package dump prints rows as JSON lines, CSV or a table.
package dump

import (
	"bufio"
	"io"
	"slices"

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

// Write prints the selected rows.
func Write(w io.Writer, formatName string, schema tuple.Schema, rows *tuple.Chunk, selected []uint32) error {
	out := bufio.NewWriterSize(w, 1<<16)
	var err error
	switch formatName {
	case Table:
		err = writeTable(out, schema, rows, selected)
	case CSV:
		err = encode(out, format.NewCSVOutput(), schema, rows, selected)
	default:
		err = encode(out, format.NewJSONLOutput(), schema, rows, selected)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

func encode(out *bufio.Writer, output *format.Output, schema tuple.Schema, rows *tuple.Chunk, selected []uint32) error {
	encoder, err := output.Bind(schema)
	if err != nil {
		return err
	}
	out.Write(output.Header())
	part := tuple.NewChunk(schema)
	var text []byte
	for some := range slices.Chunk(selected, tuple.ChunkRows) {
		part.Len = len(some)
		for i, column := range part.Columns {
			column.View(rows.Columns[i], some)
		}
		if text, err = encoder(text[:0], part, func(_ int, cause error) error { return cause }); err != nil {
			return err
		}
		if _, err := out.Write(text); err != nil {
			return err
		}
	}
	return nil
}
