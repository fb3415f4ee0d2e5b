package rows

import (
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// Partial holds the rows that one worker's run of a batch adds and withdraws. The zero value is empty.
type Partial struct {
	keys   hashtable.Keys
	shards [state.Shards]partialShard
}

type partialShard struct {
	keys    []uint32 // places in Partial.keys
	encoded []byte   // the rows, one after another
	ends    []int
	weights []int8
}

// Reset empties the partial and keeps its memory.
func (p *Partial) Reset() {
	if p.keys.Len() == 0 {
		return
	}
	p.keys.Reset()
	for i := range p.shards {
		s := &p.shards[i]
		s.keys, s.encoded, s.ends, s.weights = s.keys[:0], s.encoded[:0], s.ends[:0], s.weights[:0]
	}
}

// Len returns the number of rows.
func (p *Partial) Len() int { return p.keys.Len() }

// Add takes n rows, given their key's columns and the order that encodes the rest. With no
// weights, every row is added.
func (p *Partial) Add(key []*tuple.Vector, order multiset.Order, columns []*tuple.Vector, weights *tuple.Vector, n int) {
	first := p.keys.Len()
	p.keys.Append(key, n)
	for row := range n {
		s, weight := &p.shards[p.keys.Shard(first+row)], int8(1)
		if weights != nil {
			weight = int8(weights.Ints[row])
		}
		s.encoded = order.AppendRow(s.encoded, columns, row)
		s.keys, s.ends, s.weights = append(s.keys, uint32(first+row)), append(s.ends, len(s.encoded)), append(s.weights, weight)
	}
}

// Delta is the net changes of one batch. It refers to the partials that it was combined from.
type Delta struct {
	shards [state.Shards]deltaShard
}

type deltaShard struct {
	Changes
	table hashtable.Table
	ids   []uint32 // each row's key
}

// Shard returns the changes in one shard.
func (d *Delta) Shard(shard int) *Changes { return &d.shards[shard].Changes }

// Combine makes one shard the sum of the partials, which are in input order. Its keys are in
// order of first appearance. Different shards may be combined at the same time.
func (d *Delta) Combine(shard int, partials []*Partial) {
	s := &d.shards[shard]
	s.table.Reset()
	s.Reset(s.table.Keys())
	s.ids = s.ids[:0]
	for _, p := range partials {
		keys, had := p.shards[shard].keys, len(s.ids)
		s.ids = append(s.ids, keys...)
		s.table.Intern(&p.keys, keys, s.ids[had:])
	}
	s.groupByKey(shard, partials)
	var start, kept uint32
	for key, end := range s.ends {
		kept += uint32(copy(s.changes[kept:], consolidate(s.changes[start:end])))
		start, s.ends[key] = end, kept
	}
	clear(s.changes[kept:])
	s.changes = s.changes[:kept]
}

// groupByKey is a counting sort of the shard's rows.
func (s *deltaShard) groupByKey(shard int, partials []*Partial) {
	s.ends, s.changes = state.Resized(s.ends, s.table.Len()), slices.Grow(s.changes, len(s.ids))[:len(s.ids)]
	clear(s.ends)
	for _, id := range s.ids {
		s.ends[id]++
	}
	var total uint32
	for key, count := range s.ends {
		s.ends[key], total = total, total+count
	}
	ids := s.ids
	for _, p := range partials {
		from, start := &p.shards[shard], 0
		for i, end := range from.ends {
			s.changes[s.ends[ids[i]]] = Change{Row: from.encoded[start:end], Count: int64(from.weights[i])}
			s.ends[ids[i]]++
			start = end
		}
		ids = ids[len(from.ends):]
	}
}
