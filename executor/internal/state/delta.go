package state

import (
	"slices"
	"sync"

	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Delta is what one batch adds for each of its keys.
type Delta struct {
	// ByAggregate, if set, merges the aggregates of a shard side by side. It is for a batch whose work is all in one key.
	ByAggregate Parallel

	layout *Layout
	width  int // the number of aggregates, less the mark of removal
	timing *timing
	logged bool
	shards [Shards]deltaShard

	mu     sync.Mutex
	spares []deltaGroups // for borrowGroups
}

type deltaShard struct {
	deltaGroups
	encoded []byte
	whole   []byte // after Keyed.LogWhole
	diff    Diff   // after Keyed.MergeChanges
}

// deltaGroups is what only merging a shard, and reading its rows, needs.
type deltaGroups struct {
	groups
	all      []uint32 // 0, 1, 2, at least one for each group
	ids      []uint32 // after Keyed.Merge, each group's id in the state
	loose    []uint32 // scratch
	removals []uint32
}

// NewDelta returns an empty delta. If it removes, its partials take one more bool
// argument, and a key is removed from the state if its last row had true there.
func NewDelta(layout *Layout, removes bool) *Delta {
	d := &Delta{layout: layout, width: len(layout.Aggregates)}
	if removes {
		d.layout = &Layout{
			Key:        layout.Key,
			Values:     append(slices.Clip(layout.Values), tuple.Field{Type: tuple.Bool}),
			Aggregates: append(slices.Clip(layout.Aggregates), aggregate.Latest(tuple.Bool)),
			TTL:        layout.TTL,
		}
	}
	return d
}

// NewAlike returns an empty delta that combines the same partials.
func (d *Delta) NewAlike() *Delta { return &Delta{layout: d.layout, width: d.width} }

// Begin readies the delta for a batch that will merge it into a state.
func (d *Delta) Begin(b Batch) { d.timing, d.logged = d.layout.timingAt(b.Now), b.Logged }

// NewPartial returns a partial that the delta can combine.
func (d *Delta) NewPartial() *Partial { return NewPartial(d.layout) }

// Combine makes one shard the sum of the partials, which are in input order. Its
// keys are in order of first appearance, however the input was shared out.
func (d *Delta) Combine(shard int, partials []*Partial) {
	s := &d.shards[shard]
	s.reset()
	for _, p := range partials {
		if rows := p.inShard[shard]; len(rows) > 0 {
			s.ids = Resized(s.ids, len(rows))
			s.intern(d.layout, p.table.Keys(), rows, s.ids)
			d.merge(s.values, s.ids, p.values, rows)
		}
		for _, segment := range p.loose.segments[:p.loose.used] {
			s.loose = segment.inShard(s.loose, shard)
			s.ids = Resized(s.ids, len(s.loose))
			s.absorb(d.layout, &segment.keys, segment.values, s.loose, s.ids)
		}
	}
	d.finish(shard)
}

func (d *Delta) merge(values accumulators, ids []uint32, later accumulators, rows []uint32) {
	if d.ByAggregate == nil {
		values.merge(ids, later, rows)
		return
	}
	d.ByAggregate(len(values), func(i int) { values[i].Merge(ids, later[i], rows) })
}

// borrowGroups gives a shard groups that another has finished with, and so are likely to be in cache.
func (d *Delta) borrowGroups(shard int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := len(d.spares) - 1; last >= 0 {
		d.shards[shard].deltaGroups = d.spares[last]
		d.spares = slices.Delete(d.spares, last, last+1)
	}
}

func (d *Delta) returnGroups(shard int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.spares = append(d.spares, d.shards[shard].deltaGroups)
	d.shards[shard].deltaGroups = deltaGroups{}
}

// Adder adds a row for each of some places in a list of keys, given each aggregate's arguments.
type Adder func(keys *hashtable.Keys, places []uint32, arguments [][]*tuple.Vector)

// Fill is Combine for rows that are already known to belong to the shard.
func (d *Delta) Fill(shard int, rows func(Adder) error) error {
	s := &d.shards[shard]
	s.reset()
	err := rows(func(keys *hashtable.Keys, places []uint32, arguments [][]*tuple.Vector) {
		s.ids = Resized(s.ids, len(places))
		s.intern(d.layout, keys, places, s.ids)
		s.values.addRows(s.table.Len(), s.ids, arguments)
	})
	d.finish(shard)
	return err
}

func (d *Delta) finish(shard int) {
	s := &d.shards[shard]
	s.all = counting(s.all, s.table.Len())
	if len(s.values) > d.width {
		s.findRemovals(s.values[d.width:])
	}
	d.encode(shard)
}

func (s *deltaShard) reset() {
	if s.table.Len() > 0 {
		s.table.Reset()
		s.values.reset()
	}
	s.removals, s.encoded, s.whole = s.removals[:0], s.encoded[:0], nil
}

func (s *deltaShard) rows() []uint32 { return s.all[:s.table.Len()] }

func (s *deltaShard) findRemovals(mark accumulators) {
	marks := tuple.NewVector(tuple.Bool)
	mark[0].Result(marks, s.rows())
	for place := range marks.Len() {
		if marks.IsTrue(place) {
			s.removals = append(s.removals, uint32(place))
		}
	}
}

// Len returns the number of keys in a shard.
func (d *Delta) Len(shard int) int { return d.shards[shard].table.Len() }

// CheckRange returns an error if a value in the shard has overflowed.
func (d *Delta) CheckRange(shard int) error {
	return d.shards[shard].checkRange(d.layout, d.shards[shard].rows())
}

// AppendRows adds rows start to end of a shard to out.
func (d *Delta) AppendRows(out *tuple.Chunk, shard, start, end int) error {
	return d.shards[shard].appendRows(d.layout, out, d.shards[shard].all[start:end])
}

// encode prepares the stored form of a shard, if the batch is logged.
func (d *Delta) encode(shard int) {
	if s := &d.shards[shard]; d.logged && s.table.Len() > 0 {
		s.encoded = s.encode(s.encoded[:0], shard, d.width, partHead{timing: d.timing, removals: s.removals})
	}
}

// Encoded returns the stored form of a shard, for Loader.Load. It is empty if the shard
// is, or if the batch is not logged.
func (d *Delta) Encoded(shard int) []byte { return d.shards[shard].encoded }

// Whole returns the part that follows Encoded after Keyed.LogWhole, and is otherwise empty.
func (d *Delta) Whole(shard int) []byte { return d.shards[shard].whole }
