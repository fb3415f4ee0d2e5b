package state

import (
	"slices"
	"time"

	"tridentctl/executor/internal/state/layers"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins/tuple"
)

// Keyed holds accumulators by key: the merged deltas of every batch so far.
// Under a ttl, reading it leaves out the keys that have expired by the clock, whether or
// not they have been dropped.
//
// A resident shard has all its keys in memory. Any other is a cache of the disk.
type Keyed struct {
	*keyedData
	now func() int64
}

// keyedData is what a state shares with those that At returns.
type keyedData struct {
	layout *Layout
	shards [Shards]stateShard

	loader *Loader
	// unflushed has the parts of the changes since Flush, by shard. It is nil unless the
	// table was made by NewKeyedTable.
	unflushed *[Shards][][]byte

	merger *merger
	// A shard that is not resident reads one of these.
	disk     store.Disk
	snapshot *store.TableSnapshot

	allowsBlind bool
	outgrown    bool // it has had to evict, so it loads no shard again
	nextEvicted int
	lastFolded  uint64 // the version of the runs at the last Warm
	treeAge     int    // the folds since trees were last evicted
}

// NewKeyed returns an empty state whose owner logs its changes, from Delta.Encoded and Expire.
func NewKeyed(layout *Layout) *Keyed {
	return &Keyed{&keyedData{layout: layout, merger: newMerger(layout)}, func() int64 { return time.Now().UnixNano() }}
}

// At returns the same state with its clock stopped at the given time.
func (s *Keyed) At(now int64) *Keyed {
	if s.layout.TTL == 0 {
		return s
	}
	return &Keyed{s.keyedData, func() int64 { return now }}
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

// Merge adds one shard of a delta. After an error the state must not be used.
func (s *Keyed) Merge(d *Delta, shard int) error {
	from, g := &d.shards[shard], &s.shards[shard]
	if from.table.Len() == 0 {
		return nil
	}
	if done, err := s.writeBlind(shard, from.table.Len(), len(from.encoded), from.values, d.timing); done || err != nil {
		return err
	}
	if err := s.fetchDelta(d, shard); err != nil {
		return err
	}
	removals, err := s.mergeValues(d, shard)
	g.remove(s.layout, from.table.Keys(), from.ids, removals)
	return err
}

// MergePartials is Delta.Combine and then Merge, but leaves the delta with only the shard's stored
// form. That takes memory for one shard on each worker, and not for all of them.
func (s *Keyed) MergePartials(d *Delta, shard int, partials []*Partial) error {
	d.borrowGroups(shard)
	defer d.returnGroups(shard)
	d.Combine(shard, partials)
	return s.Merge(d, shard)
}

// fetchDelta reads the keys of a shard of a delta that are only on disk.
func (s *Keyed) fetchDelta(d *Delta, shard int) error {
	return s.fetch(shard, d.shards[shard].table.Keys(), d.shards[shard].rows(), d.timing)
}

// mergeValues is Merge for keys that have been fetched, except that it only returns the places in the delta of the keys to remove.
func (s *Keyed) mergeValues(d *Delta, shard int) (removals []uint32, err error) {
	from, g := &d.shards[shard], &s.shards[shard]
	s.admit(d, shard)
	d.merge(g.values, from.ids, from.values, from.rows())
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
		if g.needsExpiry(s.layout, t) {
			g.begin(s.layout, t)
			parts = append(parts, new(groups).encode(nil, shard, 0, partHead{timing: t}))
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
	g, cutoff := &s.shards[shard], s.cutoff()
	for ids := range slices.Chunk(g.liveIDs(cutoff), tuple.ChunkRows) {
		rows.Reset()
		if err := g.appendRows(s.layout, rows, ids); err != nil {
			return err
		}
		if err := visit(rows); err != nil {
			return err
		}
	}
	return s.scanDisk(shard, cutoff, func(entries *layers.Entries, ids []uint32) error {
		rows.Reset()
		if err := s.layout.appendRows(rows, &entries.Keys, entries.Values, ids); err != nil {
			return err
		}
		return visit(rows)
	})
}
