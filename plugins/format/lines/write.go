package lines

import (
	"bytes"
	"fmt"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/format/field"
	"tridentctl/plugins/format/text"
	"tridentctl/plugins/tuple"
)

type encoder struct{ fields text.FixedFields }

func newEncoder(env plugins.FormatEnv) *encoder { return &encoder{text.FixedFields{Format: env.Name}} }

func (e *encoder) check(schema tuple.Schema) error {
	if len(schema) != 1 {
		return fmt.Errorf("format lines writes exactly one field, and there are %d (%s); use `project`, or another format",
			len(schema), strings.Join(schema.Names(), ", "))
	}
	return e.fields.Check(schema)
}

func (e *encoder) Header() []byte { return nil }

func (e *encoder) BindMessages(schema tuple.Schema) (plugins.RowEncoder, error) {
	return func(dst []byte, tuples *tuple.Chunk, row int) []byte { return tuples.Columns[0].FormatPlain(dst, row) }, e.check(schema)
}

func (e *encoder) Bind(schema tuple.Schema) (plugins.Encoder, error) {
	if err := e.check(schema); err != nil {
		return nil, err
	}
	return encodeLines(schema[0].Name), nil
}

func encodeLines(name string) plugins.Encoder {
	return func(dst []byte, tuples *tuple.Chunk, reject func(int, error) error) ([]byte, error) {
		for row := range tuples.Len {
			start := len(dst)
			dst = tuples.Columns[0].FormatPlain(dst, row)
			line := dst[start:]
			if bytes.IndexByte(line, '\n') < 0 && bytes.IndexByte(line, '\r') < 0 {
				dst = append(dst, '\n')
				continue
			}
			dst = dst[:start]
			cause := fmt.Errorf("field %q: %s holds a line end, which format lines cannot write", name, field.Excerpt(line))
			if err := reject(row, cause); err != nil {
				return dst, err
			}
		}
		return dst, nil
	}
}
