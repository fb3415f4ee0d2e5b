// Package sorted has the state tables that hold rows in order of event time, to be taken
// from the old end or looked up by key and time.
package sorted

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"tridentctl/executor/internal/state"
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

// segment is tuples sorted by time. They never change.
type segment struct {
	rows  *tuple.Chunk
	times []int64
	bytes int64

	key      []*tuple.Vector // among the columns of rows
	indexing sync.Once
	index    atomic.Pointer[keyIndex] // once it is worth making
	scans    atomic.Int32             // made without it
}

// Run is consecutive rows of a segment. The zero value is empty.
type Run struct {
	*segment
	start, end int
}

// Sort copies the chunks' tuples into a run. Those that tie keep their order.
func (l *Layout) Sort(chunks []*tuple.Chunk) Run { return l.SortOn(nil, chunks) }

// leastSharedRows is the fewest tuples that are worth sorting on several cores.
const leastSharedRows = 4096

// SortOn is Sort on several cores.
func (l *Layout) SortOn(workers state.Parallel, chunks []*tuple.Chunk) Run {
	rows := tuple.NewChunk(l.Fields)
	for _, chunk := range chunks {
		rows.Len += chunk.Len
	}
	if rows.Len < leastSharedRows {
		workers = nil
	}
	concatenate(workers, rows, chunks)
	return l.ownOn(workers, rows)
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
func (l *Layout) own(rows *tuple.Chunk) Run { return l.ownOn(nil, rows) }

func (l *Layout) ownOn(workers state.Parallel, rows *tuple.Chunk) Run {
	if order := l.orderOf(rows); order != nil {
		workers.Each(len(rows.Columns), func(i int) {
			column := rows.Columns[i]
			rows.Columns[i] = tuple.NewVector(column.Type)
			rows.Columns[i].View(column, order)
		})
	}
	g := &segment{rows: rows, times: rows.Columns[l.Time].Ints, bytes: chunkBytes(rows)}
	for _, field := range l.Key {
		g.key = append(g.key, rows.Columns[field])
	}
	return Run{g, 0, rows.Len}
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

// memoryBytes includes the index, even if that is yet to be made.
func (g *segment) memoryBytes() (size int) {
	const indexBytes, keyBytes = 12, 24 // for each row
	if index := g.index.Load(); index != nil {
		size = index.keys.MemoryBytes() + indexBytes*g.rows.Len
	} else if len(g.key) > 0 {
		size = (indexBytes + keyBytes) * g.rows.Len
	}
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
