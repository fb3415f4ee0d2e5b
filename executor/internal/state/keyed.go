package state

import (
	"slices"
	"time"

	"tridentctl/plugins/tuple"
)

// Keyed holds accumulators by key: the merged deltas of every batch so far.
// Under a ttl, reading it leaves out the keys that have expired by the clock, whether or
// not they have been dropped.
type Keyed struct {
	layout *Layout
	shards *[Shards]stateShard
	now    func() int64

	loader *Loader
	// unflushed has the parts of the changes since Flush, by shard. It is nil unless the
	// table was made by NewKeyedTable.
	unflushed *[Shards][][]byte
}

// NewKeyed returns an empty state whose owner logs its changes, from Delta.Encoded and Expire.
func NewKeyed(layout *Layout) *Keyed {
	return &Keyed{layout: layout, shards: new([Shards]stateShard), now: func() int64 { return time.Now().UnixNano() }}
}

// At returns the same state with its clock stopped at the given time.
func (s *Keyed) At(now int64) *Keyed {
	if s.layout.TTL == 0 {
		return s
	}
	return &Keyed{layout: s.layout, shards: s.shards, unflushed: s.unflushed, now: func() int64 { return now }}
}

// cutoff returns the time of the latest write that has expired.
func (s *Keyed) cutoff() int64 {
	if s.layout.TTL == 0 || s.layout.ExpiresInBatches {
		return noCutoff
	}
	return s.now() - int64(s.layout.TTL)
}

// Layout returns what the state holds for each key.
func (s *Keyed) Layout() *Layout { return s.layout }

// Len returns the number of keys.
func (s *Keyed) Len() int {
	n, cutoff := 0, s.cutoff()
	for shard := range s.shards {
		g := &s.shards[shard]
		n += g.live()
		if g.ages != nil {
			n -= g.ages.due(cutoff)
		}
	}
	return n
}

// Merge adds one shard of a delta. After an error the state must not be used.
func (s *Keyed) Merge(d *Delta, shard int) error {
	from, g := &d.shards[shard], &s.shards[shard]
	if from.table.Len() == 0 {
		return nil
	}
	removals, err := s.mergeValues(d, shard)
	g.remove(s.layout, from.ids, removals)
	return err
}

// mergeValues is Merge, except that it only returns the places in the delta of the keys to remove.
func (s *Keyed) mergeValues(d *Delta, shard int) (removals []uint32, err error) {
	from, g := &d.shards[shard], &s.shards[shard]
	s.admit(d, shard)
	g.values.merge(from.ids, from.values, from.rows())
	if err := g.checkRange(s.layout, from.ids); err != nil {
		return nil, err
	}
	return g.appendEmptied(slices.Clip(from.removals), s.layout, from.ids)
}

// admit gives the keys of a shard of a delta their ids, and returns the least id that
// a key new to the state can have.
func (s *Keyed) admit(d *Delta, shard int) (firstNew uint32) {
	from, g := &d.shards[shard], &s.shards[shard]
	s.record(shard, from.encoded)
	g.begin(s.layout, d.timing)
	firstNew, from.ids = uint32(g.table.Len()), Resized(from.ids, from.table.Len())
	g.admit(s.layout, from.table.Keys(), from.rows(), from.ids, d.timing)
	return firstNew
}

// Expire drops the keys that have expired by now, and starts the clock for those
// written before there was a ttl. It returns parts that make Loader.Load do the same.
func (s *Keyed) Expire(now int64) (parts [][]byte) {
	t := s.layout.timingAt(now)
	if t == nil || s.layout.ExpiresInBatches {
		return nil
	}
	for shard := range s.shards {
		g := &s.shards[shard]
		if g.live() > 0 && (g.ages == nil || g.ages.due(t.cutoff) > 0) {
			g.begin(s.layout, t)
			parts = append(parts, new(groups).encode(nil, shard, 0, t, nil))
			s.record(shard, parts[len(parts)-1])
		}
	}
	return parts
}

// AppendMerged adds to out the state's rows for keys start to end of a shard of
// the delta that was merged last. That delta must have removed nothing.
func (s *Keyed) AppendMerged(out *tuple.Chunk, d *Delta, shard, start, end int) error {
	return s.shards[shard].appendRows(s.layout, out, d.shards[shard].ids[start:end])
}

// Scan calls visit with every row, a chunk at a time.
func (s *Keyed) Scan(visit func(*tuple.Chunk) error) error {
	stopped := s.At(s.now())
	rows := tuple.NewChunk(s.layout.Schema())
	for shard := range s.shards {
		if err := stopped.ScanShard(shard, rows, visit); err != nil {
			return err
		}
	}
	return nil
}

// ScanShard is Scan for one shard. It fills rows, which has the layout's schema, for each call.
func (s *Keyed) ScanShard(shard int, rows *tuple.Chunk, visit func(*tuple.Chunk) error) error {
	g := &s.shards[shard]
	for ids := range slices.Chunk(g.liveIDs(s.cutoff()), tuple.ChunkRows) {
		rows.Reset()
		if err := g.appendRows(s.layout, rows, ids); err != nil {
			return err
		}
		if err := visit(rows); err != nil {
			return err
		}
	}
	return nil
}
