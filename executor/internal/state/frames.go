package state

import (
	"math"
	"slices"
	"time"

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

const noRow = math.MaxUint32

// reusedRows is the most rows of a block whose memory is kept for later ones.
const reusedRows = 4096

type frameShard struct {
	frameRows
	spare   frameRows
	block   int64
	split   uint32   // the first row of the latest block
	next    []uint32 // by row, the key's next row
	head    []uint32 // by key, the first row still in its frame
	tail    []uint32 // by key, its last row
	sliders []slider

	droppedIDs, droppedRows []uint32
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
	return r.eachBlock(f, shard, func(start int, first uint32, arguments *tuple.Chunk) error {
		return s.work.each(g.ids[first:], g.table.Len(), arguments, func(rows, ids []uint32, arguments []*tuple.Vector) error {
			for i, row := range rows {
				g.dropBefore(ids[i], f.Oldest(g.times[first+row]))
				s.order = append(s.order, uint32(start)+row)
			}
			return g.step(r.layout, ids, arguments, inclusive, s.results)
		})
	})
}

// Restore is Slide without results.
func (r *Running) Restore(f *Frames, shard int) {
	g := &f.shards[shard]
	_ = r.eachBlock(f, shard, func(_ int, first uint32, arguments *tuple.Chunk) error { // only visit can fail
		for _, s := range g.sliders {
			s.add(g, g.ids[first:], arguments.Columns)
		}
		return nil
	})
}

// eachBlock adds the trace's tuples to the shard's rows, a block at a time, and calls
// visit with the place of each run in the trace, its first row, and its arguments.
func (r *Running) eachBlock(f *Frames, shard int, visit func(start int, first uint32, arguments *tuple.Chunk) error) error {
	s, g := &r.shards[shard], &f.shards[shard]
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
		g.append(r.Delta.shards[shard].table.Keys(), s.ids[start:end], s.times[start:end], arguments)
		if err := visit(start, first, arguments); err != nil {
			return err
		}
	}
	return nil
}

// turn begins a block, keeping the rows from the given time on.
func (g *frameShard) turn(r *Running, s *runningShard, oldest int64) {
	old := g.frameRows
	if g.sliders == nil || len(old.times) > reusedRows {
		*g = frameShard{sliders: newSliders(r.layout, r.arity)}
	}
	g.frameRows, g.next, g.head, g.tail = g.spare, g.next[:0], g.head[:0], g.tail[:0]
	g.reset(s.arguments)
	if from, _ := slices.BinarySearch(old.times, oldest); from < len(old.times) {
		g.append(old.table.Keys(), old.ids[from:], old.times[from:], old.arguments.Window(from, len(old.times)))
	}
	if len(old.times) <= reusedRows {
		g.spare = old
	}
	g.split = uint32(len(g.times))
	s.work.deal(g.ids, g.table.Len())
	for _, slider := range g.sliders {
		slider.start(g, &s.work.rounds)
	}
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
func (g *frameShard) append(keys *hashtable.Keys, ids []uint32, times []int64, arguments *tuple.Chunk) {
	first := len(g.ids)
	g.ids, g.times = append(g.ids, ids...), append(g.times, times...)
	g.table.Intern(keys, ids, g.ids[first:])
	g.arguments.AppendRows(arguments, tuple.Sequence(len(ids)))
	for i, id := range g.ids[first:] {
		row := uint32(first + i)
		if int(id) == len(g.head) {
			g.head, g.tail = append(g.head, row), append(g.tail, row)
		} else {
			g.next[g.tail[id]], g.tail[id] = row, row
		}
		g.next = append(g.next, noRow)
	}
}

// dropBefore takes a key's rows before the given time out of its frame. The key must
// have a row that stays.
func (g *frameShard) dropBefore(id uint32, oldest int64) {
	for row := g.head[id]; g.times[row] < oldest; row = g.next[row] {
		g.droppedIDs, g.droppedRows = append(g.droppedIDs, id), append(g.droppedRows, row)
		g.head[id] = g.next[row]
	}
}

// step moves the frames of some distinct keys on by one tuple each.
func (g *frameShard) step(layout *Layout, ids []uint32, arguments []*tuple.Vector, inclusive bool, results *tuple.Chunk) error {
	for i, s := range g.sliders {
		if len(g.droppedRows) > 0 {
			s.drop(g, g.droppedIDs, g.droppedRows)
		}
		if inclusive {
			s.add(g, ids, arguments)
		}
		if id, overflowed := s.result(g, ids, results.Columns[i]); overflowed {
			return layout.overflow(i, g.table.Keys(), id)
		}
		if !inclusive {
			s.add(g, ids, arguments)
		}
	}
	g.droppedIDs, g.droppedRows = g.droppedIDs[:0], g.droppedRows[:0]
	return nil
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
