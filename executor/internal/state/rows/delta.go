package rows

import (
	"slices"
	"sync"
	"sync/atomic"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/kv"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Delta is the net changes of one batch.
type Delta struct {
	partials []*Partial
	shards   [state.Shards]deltaShard

	// The shards' parts share one buffer, for the same reason as their rows do in a partial.
	buffer []byte
	wanted atomic.Int64 // how much of it, which may be more than there is
}

type deltaShard struct {
	Changes
	keys hashtable.Keys
}

// combiner is the scratch space of a Combine, which stays in cache from one shard to the next.
type combiner struct {
	sorter
	table     hashtable.Table
	keyPlaces []uint32 // of each row's key in its partial
	ids       []uint32 // of each row's key in the shard
	groups    []group  // by key
	places    []int    // of the rows, by key
	partStart []byte
}

// group is the rows of one key.
type group struct {
	end   int // in places
	bytes int // about those of their entries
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
	if wanted := int(d.wanted.Swap(0)); wanted > len(d.buffer) {
		d.buffer = make([]byte, wanted+wanted/4)
	}
	d.partials = partials
	return total
}

// allocate returns room for a part, until the next Start.
func (d *Delta) allocate(size int) []byte {
	if end := int(d.wanted.Add(int64(size))); end <= len(d.buffer) {
		return d.buffer[end-size : end-size : end]
	}
	return make([]byte, 0, size)
}

// Combine works out one shard, after Start. Its keys are in order of first appearance. Different
// shards may be combined at the same time.
func (d *Delta) Combine(shard int) {
	s := &d.shards[shard]
	s.keys.Reset()
	if !slices.ContainsFunc(d.partials, func(p *Partial) bool { return len(p.segments[shard]) > 0 }) {
		s.start(&s.keys, nil)
		return
	}
	c := combiners.Get().(*combiner)
	defer combiners.Put(c)
	c.table.Reset()
	c.ids, c.rows = c.ids[:0], c.rows[:0]
	for _, p := range d.partials {
		c.gather(p, shard)
	}
	s.keys.Take(c.table.Keys(), tuple.Sequence(c.table.Len()))
	c.groupByKey()
	c.partStart = kv.AppendPartStart(c.partStart[:0], kv.Header{}, &s.keys, 0)
	s.start(&s.keys, append(d.allocate(c.partBytes()), c.partStart...))
	s.mayWithdraw = slices.ContainsFunc(d.partials, func(p *Partial) bool { return p.hasWeights })
	start := 0
	for _, g := range c.groups {
		s.startKey(g.bytes)
		c.consolidate(c.places[start:g.end], &s.Changes)
		s.EndKey()
		start = g.end
	}
}

// gather adds a partial's rows in one shard, and the ids of their keys.
func (c *combiner) gather(p *Partial, shard int) {
	places := c.keyPlaces[:0]
	for _, segment := range p.segments[shard] {
		c.rows = append(c.rows, p.encoded[segment.start:segment.end]...)
		for place := segment.firstKey; place < segment.endKey; place++ {
			places = append(places, place)
		}
	}
	had := len(c.ids)
	c.keyPlaces, c.ids = places, slices.Grow(c.ids, len(places))[:had+len(places)]
	c.table.Intern(&p.keys, places, c.ids[had:])
}

// groupByKey is a counting sort of the rows' places.
func (c *combiner) groupByKey() {
	c.groups, c.places = state.Resized(c.groups, c.table.Len()), state.Resized(c.places, len(c.ids))
	groups, places, rows := c.groups, c.places, c.rows
	clear(groups)
	for _, id := range c.ids {
		groups[id].end++
	}
	total := 0
	for key, g := range groups {
		groups[key].end, total = total, total+g.end
	}
	place := 0
	for _, id := range c.ids {
		g, size := &groups[id], len(rows.row(place))
		places[g.end] = place
		g.end, g.bytes, place = g.end+1, g.bytes+size+2, place+headerBytes+size
	}
}

// partBytes returns enough for the part. A row's length and count take 2 bytes in place of its
// header, and a key's length and height take 2 more. Only a length of 128 or more takes more.
func (c *combiner) partBytes() int {
	const longLength = 128
	return len(c.partStart) + len(c.rows) - (headerBytes-2)*len(c.ids) + 2*len(c.groups) + 2*len(c.rows)/longLength
}
