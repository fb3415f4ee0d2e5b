package state

import (
	"tridentctl/plugins"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Partition is a run of a batch's tuples, for a Running. The zero value is empty.
type Partition struct {
	// Arguments holds the arguments of every aggregate in turn, for all the tuples.
	Arguments []*tuple.Vector
	// Times holds each tuple's event time, for Running.Slide.
	Times []int64
	// Places holds, after Running.Results, the row of each tuple's results.
	Places []uint32

	keys    hashtable.Keys
	inShard [Shards][]uint32
}

// Len returns the number of tuples.
func (s *Partition) Len() int { return s.keys.Len() }

// Reset empties the partition and keeps its memory.
func (s *Partition) Reset() {
	s.keys.Reset()
	for shard, rows := range s.inShard {
		s.inShard[shard] = rows[:0]
		if isOversized(cap(rows), len(rows)) {
			s.inShard[shard] = nil
		}
	}
}

// isOversized reports whether a shard's buffer is not worth keeping. A hot key brings
// one shard a whole batch, and in time every shard would have room for one.
func isOversized(capacity, used int) bool { return capacity > reusedRows && capacity > 4*used }

// Add adds n tuples, given their key's columns.
func (s *Partition) Add(key []*tuple.Vector, n int) {
	had := s.keys.Len()
	s.keys.Append(key, n)
	for row := had; row < had+n; row++ {
		shard := s.keys.Shard(row)
		s.inShard[shard] = append(s.inShard[shard], uint32(row))
	}
}

// SetTimed replaces the tuples with rows that have the key's fields, the time, then the arguments.
func (s *Partition) SetTimed(rows *tuple.Chunk, keyWidth int) {
	s.Reset()
	s.Add(rows.Columns[:keyWidth], rows.Len)
	s.Times, s.Arguments = rows.Columns[keyWidth].Ints, rows.Columns[keyWidth+1:]
}

// Running gives each tuple of a batch a result that depends on the earlier tuples of its
// key. For each shard, call Gather, then one of MarkNew, Accumulate and Slide; then Results.
type Running struct {
	*Delta
	arity                        []int // by aggregate
	argumentFields, resultFields tuple.Schema
	shards                       [Shards]runningShard
	results                      *tuple.Chunk
}

type runningShard struct {
	ids       []uint32 // by tuple, its key's id in the delta
	arguments *tuple.Chunk
	times     []int64

	results *tuple.Chunk
	order   []uint32  // by result, its tuple
	repeats []repeats // by result column
	work    roundWork
	round   selection // of the arguments

	isNew   []bool // by id in the delta
	newKeys hashtable.Keys
}

// finishRound records that the latest results are those of the given tuples, counted from start.
func (s *runningShard) finishRound(start uint32, rows, keys []uint32) {
	for i, column := range s.results.Columns {
		s.repeats[i].share(column, len(s.order), keys)
	}
	for _, row := range rows {
		s.order = append(s.order, start+row)
	}
}

// NewRunning returns a running aggregate for the layout's aggregates, whose arguments have the
// given types. With no aggregates, its one result is the bool of MarkNew.
func NewRunning(layout *Layout, arguments []tuple.Schema) *Running {
	results := layout.Values
	if len(results) == 0 {
		results = tuple.Schema{{Type: tuple.Bool}}
	}
	r := &Running{Delta: NewDelta(layout, false), resultFields: results, results: tuple.NewChunk(results)}
	for _, fields := range arguments {
		r.arity, r.argumentFields = append(r.arity, len(fields)), append(r.argumentFields, fields...)
	}
	return r
}

// Gather takes one shard's tuples from the partitions, which are in order.
func (r *Running) Gather(shard int, partitions []*Partition) {
	s, d := &r.shards[shard], &r.Delta.shards[shard]
	d.reset()
	if s.results == nil || isOversized(cap(s.ids), len(s.ids)) {
		*s = runningShard{arguments: tuple.NewChunk(r.argumentFields), results: tuple.NewChunk(r.resultFields)}
		s.repeats = make([]repeats, len(r.resultFields))
	}
	clear(s.repeats)
	s.ids, s.times, s.order = s.ids[:0], s.times[:0], s.order[:0]
	s.arguments.Reset()
	s.results.Reset()
	for _, partition := range partitions {
		rows := partition.inShard[shard]
		if len(rows) == 0 {
			continue
		}
		s.ids = append(s.ids, rows...)
		d.intern(r.layout, &partition.keys, rows, s.ids[len(s.ids)-len(rows):])
		s.arguments.AppendRows(&tuple.Chunk{Columns: partition.Arguments}, rows)
		if partition.Times != nil {
			for _, row := range rows {
				s.times = append(s.times, partition.Times[row])
			}
		}
	}
	d.all = counting(d.all, d.table.Len())
	if r.logged && len(s.ids) > 0 && !r.isPlainSet() {
		d.values.update(r.arity, s.ids, s.arguments.Columns)
		r.encode(shard)
	}
}

func (values accumulators) update(arity []int, ids []uint32, arguments []*tuple.Vector) {
	for i, value := range values {
		value.Update(ids, arguments[:arity[i]])
		arguments = arguments[arity[i]:]
	}
}

// deferResults appends the groups' values to the columns, now or in flushResults.
func (values accumulators) deferResults(columns []*tuple.Vector, ids []uint32) {
	for i, value := range values {
		if deferrer, defers := value.(plugins.Deferrer); defers {
			deferrer.DeferResult(ids)
		} else {
			value.Result(columns[i], ids)
		}
	}
}

func (values accumulators) flushResults(columns []*tuple.Vector) {
	for i, value := range values {
		if deferrer, defers := value.(plugins.Deferrer); defers {
			deferrer.FlushResults(columns[i])
		}
	}
}

// Accumulate adds a shard's tuples to the state. A tuple's results are its key's values
// just before it, or just after if inclusive. After an error the state must not be used.
func (r *Running) Accumulate(state *Keyed, shard int, inclusive bool) error {
	s, d, g := &r.shards[shard], &r.Delta.shards[shard], &state.shards[shard]
	if len(s.ids) == 0 {
		return nil
	}
	if err := state.fetchDelta(r.Delta, shard); err != nil {
		return err
	}
	state.admit(r.Delta, shard)
	defer g.values.flushResults(s.results.Columns)
	return s.work.each(s.ids, d.table.Len(), func(rows, ids []uint32) error {
		arguments := s.round.of(s.arguments.Columns, rows)
		for i, id := range ids {
			ids[i] = d.ids[id]
		}
		if inclusive {
			g.values.update(r.arity, ids, arguments)
		}
		if err := g.checkRange(r.layout, ids); err != nil {
			return err
		}
		g.values.deferResults(s.results.Columns, ids)
		if !inclusive {
			g.values.update(r.arity, ids, arguments)
		}
		s.finishRound(0, rows, ids)
		return nil
	})
}

// Results returns the results of all shards, and fills in the partitions' Places.
func (r *Running) Results(partitions []*Partition) *tuple.Chunk {
	r.results.Reset()
	for _, partition := range partitions {
		partition.Places = Resized(partition.Places, partition.Len())
	}
	for shard := range r.shards {
		s := &r.shards[shard]
		if len(s.order) == 0 {
			continue
		}
		places := s.ids // which have served their turn
		for i, row := range s.order {
			places[row] = uint32(r.results.Len + i)
		}
		for _, partition := range partitions {
			for i, row := range partition.inShard[shard] {
				partition.Places[row] = places[i]
			}
			places = places[len(partition.inShard[shard]):]
		}
		r.results.AppendRows(s.results, tuple.Sequence(len(s.order)))
	}
	return r.results
}
