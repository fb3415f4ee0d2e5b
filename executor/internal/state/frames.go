package state

import (
	"math"
	"slices"
	"time"

	"tridentctl/executor/internal/sliding"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Frames holds each key's recent tuples, so as to aggregate those that lie within a
// fixed reach of each new one. Tuples must come in order of time.
//
// Time is cut into blocks as long as the reach, so a tuple's frame is the end of the
// block before and the start of its own. A shard holds only those two blocks, and
// is built afresh as each block begins: nothing has to be freed piecemeal.
type Frames struct {
	reach  int64
	shards [Shards]frameShard
}

// NewFrames returns empty frames.
func NewFrames(reach time.Duration) *Frames { return &Frames{reach: int64(reach)} }

// reusedRows is the most rows of a block whose memory is kept for later ones.
const reusedRows = 4096

type frameShard struct {
	frameRows
	spare   frameRows
	block   int64
	parts   accumulators // a group for each row
	queues  *sliding.Aggregator
	newRows []uint32 // scratch
	meter   Meter
}

type frameRows struct {
	table     hashtable.Table
	ids       []uint32
	times     []int64
	arguments *tuple.Chunk
}

// Oldest returns the earliest time in the frame of a tuple with the given time.
func (f *Frames) Oldest(at int64) int64 { return max(at, math.MinInt64+f.reach) - f.reach }

func (f *Frames) blockOf(at int64) int64 {
	size := max(f.reach, 1)
	if at%size < 0 {
		return at/size - 1
	}
	return at / size
}

// Slide adds a shard's tuples to the frames. A tuple's results aggregate the earlier
// tuples of its frame, and itself if inclusive. After an error the frames must not be used.
func (r *Running) Slide(f *Frames, shard int, inclusive bool) error {
	s, g := &r.shards[shard], &f.shards[shard]
	return r.eachBlock(f, shard, s, r.Delta.shards[shard].table.Keys(), func(start int, first uint32) error {
		defer g.queues.Flush(s.results.Columns)
		return s.work.each(g.ids[first:], g.table.Len(), func(rows, ids []uint32) error {
			for i, row := range rows {
				g.queues.PopBefore(ids[i], g.times, f.Oldest(g.times[first+row]))
			}
			if inclusive {
				g.push(ids, first, rows)
			}
			if overflows := g.queues.Results(ids, s.results.Columns); len(overflows) > 0 {
				return r.layout.overflow(overflows[0].Aggregate, g.table.Keys(), ids[overflows[0].Row])
			}
			if !inclusive {
				g.push(ids, first, rows)
			}
			s.finishRound(uint32(start), rows, ids)
			return nil
		})
	})
}

// Restore is Slide without results.
func (r *Running) Restore(f *Frames, shard int) {
	r.restore(f, shard, &r.shards[shard], r.Delta.shards[shard].table.Keys())
}

// Replace makes a shard of the frames hold only some rows, which are in order of time. They have
// the key's fields, the time, then the arguments.
func (r *Running) Replace(f *Frames, shard int, rows *tuple.Chunk) {
	var keys hashtable.Keys
	width := len(r.layout.Key)
	keys.Append(rows.Columns[:width], rows.Len)
	arguments := &tuple.Chunk{Len: rows.Len, Columns: rows.Columns[width+1:]}
	f.Drop(shard)
	r.restore(f, shard, &runningShard{ids: tuple.Sequence(rows.Len), times: rows.Columns[width].Ints, arguments: arguments}, &keys)
}

// Drop empties a shard.
func (f *Frames) Drop(shard int) { f.shards[shard] = frameShard{} }

func (r *Running) restore(f *Frames, shard int, s *runningShard, keys *hashtable.Keys) {
	_ = r.eachBlock(f, shard, s, keys, func(_ int, first uint32) error { // only visit can fail
		f.shards[shard].pushFrom(first)
		return nil
	})
}

// eachBlock adds some tuples to the shard's rows, a block at a time, and calls visit with
// the place of each run among those tuples, and its first row.
func (r *Running) eachBlock(f *Frames, shard int, s *runningShard, keys *hashtable.Keys, visit func(start int, first uint32) error) error {
	g := &f.shards[shard]
	for start, end := 0, 0; start < len(s.times); start = end {
		block := f.blockOf(s.times[start])
		for end < len(s.times) && f.blockOf(s.times[end]) == block {
			end++
		}
		if len(g.times) == 0 || block != g.block {
			g.turn(r, s, f.Oldest(s.times[start]))
			g.block = block
		}
		first, arguments := uint32(len(g.times)), s.arguments.Window(start, end)
		g.append(r.arity, keys, s.ids[start:end], s.times[start:end], arguments)
		if err := visit(start, first); err != nil {
			return err
		}
	}
	return nil
}

// turn begins a block, keeping the rows from the given time on.
func (g *frameShard) turn(r *Running, s *runningShard, oldest int64) {
	old := g.frameRows
	if g.queues == nil || len(old.times) > reusedRows {
		*g = frameShard{parts: r.layout.newAccumulators()}
		g.queues = sliding.New(r.layout.Aggregates, g.parts)
	}
	g.parts.reset()
	g.queues.Reset()
	g.frameRows = g.spare
	g.reset(s.arguments)
	if from, _ := slices.BinarySearch(old.times, oldest); from < len(old.times) {
		g.append(r.arity, old.table.Keys(), old.ids[from:], old.times[from:], old.arguments.Window(from, len(old.times)))
	}
	if len(old.times) <= reusedRows {
		g.spare = old
	}
	g.pushFrom(0)
}

// reset empties the rows, whose arguments will be like the given ones.
func (r *frameRows) reset(like *tuple.Chunk) {
	if r.arguments == nil {
		r.arguments = new(tuple.Chunk)
		for _, column := range like.Columns {
			r.arguments.Columns = append(r.arguments.Columns, tuple.NewVector(column.Type))
		}
	}
	r.table.Reset()
	r.arguments.Reset()
	r.ids, r.times = r.ids[:0], r.times[:0]
}

// append adds rows, whose keys are the given ones of keys.
func (g *frameShard) append(arity []int, keys *hashtable.Keys, ids []uint32, times []int64, arguments *tuple.Chunk) {
	first := len(g.ids)
	g.ids, g.times = append(g.ids, ids...), append(g.times, times...)
	g.table.Intern(keys, ids, g.ids[first:])
	g.arguments.AppendRows(arguments, tuple.Sequence(len(ids)))
	g.newRows = Resized(g.newRows, len(ids))
	for i := range g.newRows {
		g.newRows[i] = uint32(first + i)
	}
	g.meter.NoteWrite(len(ids))
	g.parts.addRows(len(g.ids), nil, nil)
	g.parts.update(arity, g.newRows, arguments.Columns)
}

// push puts rows, counted from first, into the frames of their keys.
func (g *frameShard) push(ids []uint32, first uint32, rows []uint32) {
	for i, row := range rows {
		g.queues.Push(ids[i], first+row)
	}
}

func (g *frameShard) pushFrom(first uint32) {
	for i, id := range g.ids[first:] {
		g.queues.Push(id, first+uint32(i))
	}
}

// Advance frees the shards that no tuple from the given time on can reach.
func (f *Frames) Advance(at int64) {
	for shard := range f.shards {
		if g := &f.shards[shard]; len(g.times) > 0 && g.times[len(g.times)-1] < f.Oldest(at) {
			*g = frameShard{}
		}
	}
}

// Scan calls visit with each shard's tuples that one at the given time could reach:
// the key's columns, the time, then the arguments.
func (f *Frames) Scan(key tuple.Schema, at int64, visit func(*tuple.Chunk)) {
	for shard := range f.shards {
		g := &f.shards[shard]
		from, _ := slices.BinarySearch(g.times, f.Oldest(at))
		if from == len(g.times) {
			continue
		}
		keys, rows := tuple.NewChunk(key), g.arguments.Window(from, len(g.times))
		_ = g.table.Keys().Values(keys.Columns, g.ids[from:]) // the keys were made from columns, so they decode
		rows.Columns = slices.Concat(keys.Columns, []*tuple.Vector{{Type: tuple.Time, Ints: g.times[from:]}}, rows.Columns)
		visit(rows)
	}
}

// MemoryBytes returns about the memory that the frames hold.
func (f *Frames) MemoryBytes() (size int64) {
	for shard := range f.shards {
		g := &f.shards[shard]
		if g.arguments == nil {
			continue
		}
		values := g.meter.Measure(g.parts, len(g.ids))
		size += int64(g.table.MemoryBytes() + 4*cap(g.ids) + 8*cap(g.times) + values)
		size += int64(sliding.EstimateBytes(g.table.Len(), len(g.ids), len(g.parts), values))
		for _, column := range g.arguments.Columns {
			size += int64(column.MemoryBytes())
		}
	}
	return size
}
