package rows

import (
	"slices"
	"sync"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Delta is the net changes of one batch. It refers to the partials that it was combined from.
type Delta struct {
	partials []*Partial
	shards   [state.Shards]deltaShard
	changes  []Change // of all shards
}

type deltaShard struct {
	Changes
	keys hashtable.Keys
}

// combiner is the scratch space of a Combine, which stays in cache from one shard to the next.
type combiner struct {
	sorter
	table       hashtable.Table
	places, ids []uint32 // of each row's key, in its partial and in the shard
}

var combiners = sync.Pool{New: func() any { return new(combiner) }}

// Shard returns the changes in one shard.
func (d *Delta) Shard(shard int) *Changes { return &d.shards[shard].Changes }

// Start readies the delta to be the sum of the partials, which are in input order. It returns
// the number of their rows.
func (d *Delta) Start(partials []*Partial) (total int) {
	for _, p := range partials {
		total += p.Len()
	}
	d.partials, d.changes = partials, d.changes[:0]
	if total > cap(d.changes) {
		d.changes = make([]Change, 0, total+total/4)
	}
	start := 0
	for shard := range d.shards {
		end := start
		for _, p := range partials {
			end += p.counts[shard]
		}
		d.shards[shard].changes, start = d.changes[start:end:end], end
	}
	return total
}

// Combine works out one shard, after Start. Its keys are in order of first appearance. Different
// shards may be combined at the same time.
func (d *Delta) Combine(shard int) {
	s := &d.shards[shard]
	s.keys.Reset()
	s.Keys, s.ends = &s.keys, s.ends[:0]
	if len(s.changes) == 0 {
		return
	}
	c := combiners.Get().(*combiner)
	defer combiners.Put(c)
	c.table.Reset()
	c.ids = c.ids[:0]
	for _, p := range d.partials {
		c.intern(p, shard)
	}
	s.keys.Take(c.table.Keys(), tuple.Sequence(c.table.Len()))
	s.groupByKey(shard, d.partials, c.ids)
	var start, kept uint32
	for key, end := range s.ends {
		net := c.consolidate(s.changes[start:end])
		if kept < start {
			copy(s.changes[kept:], net)
		}
		kept += uint32(len(net))
		start, s.ends[key] = end, kept
	}
	s.changes = s.changes[:kept]
}

// intern appends to c.ids those of a partial's keys in one shard.
func (c *combiner) intern(p *Partial, shard int) {
	c.places = c.places[:0]
	for _, segment := range p.segments[shard] {
		for place := segment.firstKey; place < segment.endKey; place++ {
			c.places = append(c.places, place)
		}
	}
	had := len(c.ids)
	c.ids = slices.Grow(c.ids, len(c.places))[:had+len(c.places)]
	c.table.Intern(&p.keys, c.places, c.ids[had:])
}

// groupByKey is a counting sort of the shard's rows.
func (s *deltaShard) groupByKey(shard int, partials []*Partial, ids []uint32) {
	s.ends = state.Resized(s.ends, s.keys.Len())
	clear(s.ends)
	for _, id := range ids {
		s.ends[id]++
	}
	var total uint32
	for key, count := range s.ends {
		s.ends[key], total = total, total+count
	}
	for _, p := range partials {
		p.touch(shard)
		for _, segment := range p.segments[shard] {
			for rest := p.encoded[segment.start:segment.end]; len(rest) > 0; ids = ids[1:] {
				place := &s.ends[ids[0]]
				s.changes[*place], rest = cutChange(rest)
				*place++
			}
		}
	}
}
