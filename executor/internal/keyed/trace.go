package keyed

import (
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Strand is a run of a batch's tuples, for a Trace. The zero value is empty.
type Strand struct {
	// Arguments holds the arguments of every aggregate in turn, for all the tuples.
	Arguments []*tuple.Vector
	// Times holds each tuple's event time, for Trace.Slide.
	Times []int64
	// Places holds, after Trace.Results, the row of each tuple's results.
	Places []uint32

	keys    hashtable.Keys
	inShard [Shards][]uint32
}

// Len returns the number of tuples.
func (s *Strand) Len() int { return s.keys.Len() }

// Reset empties the strand and keeps its memory.
func (s *Strand) Reset() {
	s.keys.Reset()
	for shard, rows := range s.inShard {
		if s.inShard[shard] = rows[:0]; isOversized(cap(rows), len(rows)) {
			s.inShard[shard] = nil
		}
	}
}

// isOversized reports whether a shard's buffer is not worth keeping. A hot key brings
// one shard a whole batch, and in time every shard would have room for one.
func isOversized(capacity, used int) bool { return capacity > reusedRows && capacity > 4*used }

// Add adds n tuples, given their key's columns.
func (s *Strand) Add(key []*tuple.Vector, n int) {
	had := s.keys.Len()
	s.keys.Append(key, n)
	for row := had; row < had+n; row++ {
		shard := s.keys.Shard(row)
		s.inShard[shard] = append(s.inShard[shard], uint32(row))
	}
}

// Trace gives each tuple of a batch a result that depends on the earlier tuples of its
// key. For each shard, call Gather, then one of MarkNew, Accumulate and Slide; then Results.
type Trace struct {
	*Delta
	arity                        []int // by aggregate
	argumentFields, resultFields tuple.Schema
	shards                       [Shards]traceShard
	results                      *tuple.Chunk
}

type traceShard struct {
	ids       []uint32 // by tuple, its key's id in the delta
	arguments *tuple.Chunk
	times     []int64

	results *tuple.Chunk
	order   []uint32 // by result, its tuple
	work    roundWork
}

// NewTrace returns a trace for the layout's aggregates, whose arguments have the
// given types. With no aggregates, its one result is the bool of MarkNew.
func NewTrace(layout *Layout, arguments []tuple.Schema) *Trace {
	results := layout.Values
	if len(results) == 0 {
		results = tuple.Schema{{Type: tuple.Bool}}
	}
	t := &Trace{Delta: NewDelta(layout, false), resultFields: results, results: tuple.NewChunk(results)}
	for _, fields := range arguments {
		t.arity, t.argumentFields = append(t.arity, len(fields)), append(t.argumentFields, fields...)
	}
	return t
}

// Gather takes one shard's tuples from the strands, which are in order.
func (t *Trace) Gather(shard int, strands []*Strand) {
	s, d := &t.shards[shard], &t.Delta.shards[shard]
	d.reset()
	if s.results == nil || isOversized(cap(s.ids), len(s.ids)) {
		*s = traceShard{arguments: tuple.NewChunk(t.argumentFields), results: tuple.NewChunk(t.resultFields)}
	}
	s.ids, s.times, s.order = s.ids[:0], s.times[:0], s.order[:0]
	s.arguments.Reset()
	s.results.Reset()
	for _, strand := range strands {
		rows := strand.inShard[shard]
		if len(rows) == 0 {
			continue
		}
		s.ids = append(s.ids, rows...)
		d.intern(t.layout, &strand.keys, rows, s.ids[len(s.ids)-len(rows):])
		s.arguments.AppendRows(&tuple.Chunk{Columns: strand.Arguments}, rows)
		if strand.Times != nil {
			for _, row := range rows {
				s.times = append(s.times, strand.Times[row])
			}
		}
	}
	d.all = counting(d.all, d.table.Len())
}

// Encode prepares the stored form of what MarkNew or Accumulate does to a shard.
func (t *Trace) Encode(shard int) {
	if s := &t.shards[shard]; len(s.ids) > 0 {
		t.Delta.shards[shard].values.update(t.arity, s.ids, s.arguments.Columns)
		t.Delta.Encode(shard)
	}
}

func (values accumulators) update(arity []int, ids []uint32, arguments []*tuple.Vector) {
	for i, value := range values {
		value.Update(ids, arguments[:arity[i]])
		arguments = arguments[arity[i]:]
	}
}

// MarkNew adds a shard's keys to the state. A tuple's result is whether its key was new.
func (t *Trace) MarkNew(state *State, shard int) {
	s, d := &t.shards[shard], &t.Delta.shards[shard]
	if len(s.ids) == 0 {
		return
	}
	firstNew, unseen := state.admit(t.Delta, shard), uint32(0)
	for row, id := range s.ids {
		s.results.Columns[0].AppendBool(id == unseen && d.ids[id] >= firstNew)
		s.order, unseen = append(s.order, uint32(row)), max(unseen, id+1)
	}
}

// Accumulate adds a shard's tuples to the state. A tuple's results are its key's values
// just before it, or just after if inclusive. After an error the state must not be used.
func (t *Trace) Accumulate(state *State, shard int, inclusive bool) error {
	s, d, g := &t.shards[shard], &t.Delta.shards[shard], &state.shards[shard]
	if len(s.ids) == 0 {
		return nil
	}
	state.admit(t.Delta, shard)
	return s.work.each(s.ids, d.table.Len(), s.arguments, func(rows, ids []uint32, arguments []*tuple.Vector) error {
		for i, id := range ids {
			ids[i] = d.ids[id]
		}
		if inclusive {
			g.values.update(t.arity, ids, arguments)
		}
		if err := g.checkRange(t.layout, ids); err != nil {
			return err
		}
		for i, value := range g.values {
			value.Result(s.results.Columns[i], ids)
		}
		if !inclusive {
			g.values.update(t.arity, ids, arguments)
		}
		s.order = append(s.order, rows...)
		return nil
	})
}

// Results returns the results of all shards, and fills in the strands' Places.
func (t *Trace) Results(strands []*Strand) *tuple.Chunk {
	t.results.Reset()
	for _, strand := range strands {
		strand.Places = sized(strand.Places, strand.Len())
	}
	for shard := range t.shards {
		s := &t.shards[shard]
		if len(s.order) == 0 {
			continue
		}
		places := s.ids // which have served their turn
		for i, row := range s.order {
			places[row] = uint32(t.results.Len + i)
		}
		for _, strand := range strands {
			for i, row := range strand.inShard[shard] {
				strand.Places[row] = places[i]
			}
			places = places[len(strand.inShard[shard]):]
		}
		t.results.AppendRows(s.results, tuple.Sequence(len(s.order)))
	}
	return t.results
}
