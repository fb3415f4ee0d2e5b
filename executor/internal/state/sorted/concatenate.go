package sorted

import (
	"math"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
)

// offset is where one chunk's values go in a column.
type offset struct{ row, text int }

// concatenate copies the chunks' tuples into empty columns. The length of rows must be their number.
func concatenate(workers state.Parallel, rows *tuple.Chunk, chunks []*tuple.Chunk) {
	offsets := make([][]offset, len(rows.Columns)) // by field and chunk; nil for a column that is complete
	workers.Each(len(rows.Columns), func(field int) { offsets[field] = prepare(rows.Columns[field], chunks, field) })
	workers.Each(len(chunks), func(i int) {
		for field, column := range rows.Columns {
			if offsets[field] != nil {
				place(column, chunks[i].Columns[field], offsets[field][i])
			}
		}
	})
}

// prepare gives a column the size of a field of the chunks, and returns where each chunk goes. If they
// have nils, lists, or text that their rows do not fill, it copies them itself and returns nil.
func prepare(column *tuple.Vector, chunks []*tuple.Chunk, field int) []offset {
	offsets, isPlain := make([]offset, len(chunks)), !column.Type.IsList()
	var end offset
	for i, chunk := range chunks {
		src, text := chunk.Columns[field], 0
		if column.Type.IsText() {
			text = textBytes(src)
		}
		isPlain = isPlain && len(src.Nils) == 0 && text == len(src.Bytes)
		offsets[i], end = end, offset{end.row + chunk.Len, end.text + text}
	}
	column.Resize(end.row)
	if isPlain && uint64(end.text) <= math.MaxUint32 {
		column.Bytes = make([]byte, end.text)
		return offsets
	}
	column.Reset()
	column.Bytes = make([]byte, 0, end.text)
	for _, chunk := range chunks {
		column.AppendRows(chunk.Columns[field], tuple.Sequence(chunk.Len))
	}
	return nil
}

func place(column, src *tuple.Vector, at offset) {
	switch column.Type.Layout() {
	case tuple.IntLayout:
		copy(column.Ints[at.row:], src.Ints)
	case tuple.FloatLayout:
		copy(column.Floats[at.row:], src.Floats)
	case tuple.DecimalLayout:
		copy(column.Decimals[at.row:], src.Decimals)
	default:
		copy(column.Bytes[at.text:], src.Bytes)
		spans, shift := column.Spans[at.row:][:len(src.Spans)], uint32(at.text)
		for i, span := range src.Spans {
			spans[i] = tuple.Span{Start: span.Start + shift, End: span.End + shift}
		}
	}
}

// textBytes returns the most that a copy of a column's text takes. Rows that share text share its copy.
func textBytes(column *tuple.Vector) (size int) {
	var previous tuple.Span
	for _, span := range column.Spans {
		if span != previous {
			size, previous = size+span.Len(), span
		}
	}
	return min(size, len(column.Bytes))
}
