package exec

import (
	"encoding/json"
	"fmt"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

// emits is a run of a spout's tuples, not yet given their types. It is a plugins.Piece.
type emits struct {
	fields *format.Fields
	first  int64 // how many the task emitted before these
	tuples [][]json.RawMessage
	size   int
}

func (e *emits) add(values []json.RawMessage) {
	e.tuples = append(e.tuples, values)
	for _, value := range values {
		e.size += len(value) + 1
	}
}

func (e *emits) Size() int { return e.size + len(e.tuples) }
func (e *emits) Rows() int { return len(e.tuples) }
func (e *emits) Release()  {}

func (e *emits) Decode(out plugins.Collector) error {
	chunk := tuple.NewChunk(e.fields.Schema())
	for i, values := range e.tuples {
		err := e.fields.ParseJSON(values, chunk.Columns)
		if err == nil {
			chunk.Len++
			continue
		}
		for _, column := range chunk.Columns {
			column.Resize(chunk.Len)
		}
		where := fmt.Sprintf("tuple %d", e.first+int64(i)+1)
		record := strings.ToValidUTF8(string(joinValues(values)), "\ufffd")
		if err := out.Reject(&plugins.BadRecord{Where: where, Cause: err, Record: record}); err != nil {
			return err
		}
	}
	if chunk.Len == 0 {
		return nil
	}
	return out.Emit(chunk)
}
