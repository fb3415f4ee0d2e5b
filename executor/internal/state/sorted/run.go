// Package sorted has the state tables that hold rows in order of event time, to be taken
// from the old end or looked up by key and time.
package sorted

import (
	"math"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Layout describes the tuples of a buffer.
type Layout struct {
	Fields tuple.Schema
	Time   int   // a field that is never nil
	Key    []int // if set, tuples can be looked up by these fields
	// BreaksTies is set if the last field is a string that orders tuples of equal time.
	BreaksTies bool

	// These two decide how tuples lie on the disk. Width is the length of the ranges of time in
	// which a key is looked up. Scanned is set if tuples are also read by time alone.
	Width   int64
	Scanned bool
}

// segment is tuples sorted by time. It never changes.
type segment struct {
	rows  *tuple.Chunk
	times []int64
	bytes int64

	keys     hashtable.Table
	ids      []uint32 // by row
	index    state.Index
	nullable []*tuple.Vector // the key's columns that hold a nil
}

// Run is consecutive rows of a segment. The zero value is empty.
type Run struct {
	*segment
	start, end int
}

// Sort copies the chunks' tuples into a run. Those that tie keep their order.
func (l *Layout) Sort(chunks []*tuple.Chunk) Run {
	rows := tuple.NewChunk(l.Fields)
	for field, column := range rows.Columns {
		reserve(column, chunks, field)
	}
	for _, chunk := range chunks {
		rows.Len += chunk.Len
		for field, column := range rows.Columns {
			appendColumn(column, chunk.Columns[field])
		}
	}
	return l.own(rows)
}

// appendColumn adds all of src to a column. Text that its rows fill is copied in one piece.
func appendColumn(column, src *tuple.Vector) {
	shift := len(column.Bytes)
	if !src.Type.IsText() || len(src.Nils)+len(column.Nils) > 0 || textBytes(src) < len(src.Bytes) || uint64(shift+len(src.Bytes)) > math.MaxUint32 {
		column.AppendRows(src, tuple.Sequence(src.Len()))
		return
	}
	column.Bytes = append(column.Bytes, src.Bytes...)
	for _, span := range src.Spans {
		column.Spans = append(column.Spans, tuple.Span{Start: span.Start + uint32(shift), End: span.End + uint32(shift)})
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

// reserve makes room in an empty column for a field of the chunks.
func reserve(column *tuple.Vector, chunks []*tuple.Chunk, field int) {
	rows, bytes := 0, 0
	for _, chunk := range chunks {
		rows += chunk.Len
		if column.Type.IsText() {
			bytes += textBytes(chunk.Columns[field])
		}
	}
	column.Resize(rows)
	column.Reset()
	column.Bytes = make([]byte, 0, bytes)
}

// Merge copies the runs' tuples into one. Those that tie keep their order.
func (l *Layout) Merge(runs []Run) Run {
	chunks := make([]*tuple.Chunk, len(runs))
	for i, run := range runs {
		chunks[i] = run.Chunk()
	}
	return l.Sort(chunks)
}

// own makes a run of rows that nothing else will use.
func (l *Layout) own(rows *tuple.Chunk) Run {
	if order := l.orderOf(rows); order != nil {
		for i, column := range rows.Columns {
			rows.Columns[i] = tuple.NewVector(column.Type)
			rows.Columns[i].View(column, order)
		}
	}
	g := &segment{rows: rows, times: rows.Columns[l.Time].Ints, bytes: chunkBytes(rows)}
	if len(l.Key) > 0 {
		g.indexBy(l.Key)
	}
	return Run{g, 0, rows.Len}
}

func (g *segment) indexBy(fields []int) {
	var key []*tuple.Vector
	for _, field := range fields {
		column := g.rows.Columns[field]
		key = append(key, column)
		if len(column.Nils) > 0 {
			g.nullable = append(g.nullable, column)
		}
	}
	var keys hashtable.Keys
	keys.Append(key, g.rows.Len)
	g.ids = make([]uint32, g.rows.Len)
	g.keys.Intern(&keys, tuple.Sequence(g.rows.Len), g.ids)
	g.index.Build(g.ids, g.keys.Len())
}

// chunkBytes returns about the size of the stored form of a chunk that shares no text.
func chunkBytes(rows *tuple.Chunk) (size int64) {
	for _, column := range rows.Columns {
		for v := column; v != nil; v = v.Elems {
			size += int64(8*(len(v.Ints)+len(v.Floats)+2*len(v.Decimals)) + len(v.Spans) + len(v.Bytes))
		}
	}
	return size
}

// Len returns the number of tuples.
func (r Run) Len() int { return r.end - r.start }

// Times returns the tuples' times.
func (r Run) Times() []int64 {
	if r.Len() == 0 {
		return nil
	}
	return r.times[r.start:r.end]
}

// Chunk returns the tuples, for reading only.
func (r Run) Chunk() *tuple.Chunk { return r.rows.Window(r.start, r.end) }

// Slice returns tuples start to end of the run.
func (r Run) Slice(start, end int) Run {
	return Run{r.segment, r.start + start, r.start + end}
}

// Split parts the tuples before a time from the rest.
func (r Run) Split(at int64) (before, rest Run) {
	n, _ := slices.BinarySearch(r.Times(), at)
	return r.Slice(0, n), r.Slice(n, r.Len())
}

func (r Run) estimateBytes() int64 {
	return int64(float64(r.bytes) * float64(r.Len()) / float64(r.rows.Len))
}

func (g *segment) memoryBytes() int {
	const indexBytes = 12 // for each row of a layout with a key
	size := g.keys.MemoryBytes() + indexBytes*len(g.ids)
	for _, column := range g.rows.Columns {
		size += column.MemoryBytes()
	}
	return size
}

// shifted returns a time moved by a duration, or the end of time that it would pass.
func shifted(at, by int64) int64 {
	if by < 0 {
		return max(at, math.MinInt64-by) + by
	}
	return min(at, math.MaxInt64-by) + by
}
