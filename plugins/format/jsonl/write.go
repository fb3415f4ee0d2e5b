package jsonl

import (
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

type encoder struct{}

func (encoder) Header() []byte { return nil }

func (encoder) Bind(schema tuple.Schema) (plugins.Encoder, error) {
	return newMemberKeys(schema).encode, nil
}

func (encoder) BindMessages(schema tuple.Schema) (plugins.RowEncoder, error) {
	return newMemberKeys(schema).appendRow, nil
}

// memberKeys holds what goes before each field's value in a JSON object.
type memberKeys [][]byte

func newMemberKeys(schema tuple.Schema) memberKeys {
	keys := make(memberKeys, len(schema))
	for i, f := range schema {
		if i > 0 {
			keys[i] = []byte{','}
		}
		keys[i] = append(tuple.QuoteJSON(keys[i], []byte(f.Name)), ':')
	}
	return keys
}

func (keys memberKeys) appendRow(dst []byte, tuples *tuple.Chunk, row int) []byte {
	dst = append(dst, '{')
	for i, column := range tuples.Columns {
		dst = column.FormatJSON(append(dst, keys[i]...), row)
	}
	return append(dst, '}')
}

func (keys memberKeys) encode(dst []byte, tuples *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
	for row := range tuples.Len {
		dst = append(keys.appendRow(dst, tuples, row), '\n')
	}
	return dst, nil
}
