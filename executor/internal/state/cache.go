package state

import (
	"slices"
	"sync/atomic"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state/layers"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// cache is what a shard needs while it is not resident. Its table then has the whole values of
// some keys, among them all that were written after the version since. Any other key is as the
// disk has it, after the effect.
type cache struct {
	since uint64
	// effect is that of the shard's changes in this run. Repeating a part of it does no harm.
	effect layers.Effect

	// A version is kept in 32 bits, and compared by isAfter.
	version   uint32          // of the change under way
	removed   hashtable.Table // keys that the disk may still have
	removedAt []uint32        // by id in removed

	// horizon is a time such that the table has every key that was written at or before it.
	horizon int64
	// newest is no earlier than the last write, or 0 if that is not known.
	newest int64
	// capacity is about how many keys the table may hold.
	capacity int

	blind blindWrites
	// demand counts the keys that were written or looked up.
	demand atomic.Int64
}

const leastCapacity = 4096

func newCache(since uint64) *cache {
	return &cache{since: since, effect: layers.NoEffect, horizon: eventtime.Min, capacity: leastCapacity}
}

func isAfter(version, other uint32) bool { return int32(version-other) > 0 }

// beginChange readies the cache for a change that reads so many keys before it writes.
func (c *cache) beginChange(versions store.Versions, keys int) {
	c.version = uint32(versions.Committed + 1)
	c.demand.Add(int64(keys))
	c.blind = blindWrites{nearOverflow: c.blind.nearOverflow}
}

// noteChange records what a change with the given timing does to the keys on disk.
func (c *cache) noteChange(t *timing) {
	if c.newest == 0 {
		c.noteTimes(t)
	}
	c.effect = c.effect.Then(t.effect())
}

// noteTimes records a write.
func (c *cache) noteTimes(t *timing) {
	if t != nil {
		c.newest = max(c.newest, t.times[len(t.times)-1])
	}
}

func (c *cache) noteRemovals(keys *hashtable.Keys, rows []uint32) {
	ids := make([]uint32, len(rows))
	c.removed.Intern(keys, rows, ids)
	c.removedAt = setVersions(c.removedAt, c.removed.Len(), ids, c.version)
}

// setVersions makes versions n long, and sets those of the given ids.
func setVersions(versions []uint32, n int, ids []uint32, version uint32) []uint32 {
	versions = slices.Grow(versions, n-len(versions))[:n]
	for _, id := range ids {
		versions[id] = version
	}
	return versions
}

// misses returns those of the given keys that only the disk can tell of, in a new slice.
func (g *stateShard) misses(keys *hashtable.Keys, rows []uint32) []uint32 {
	missing, ids := slices.Clone(rows), make([]uint32, len(rows))
	for _, table := range []*hashtable.Table{&g.table, &g.cache.removed} {
		if table.Len() == 0 {
			continue
		}
		table.Find(keys, missing, ids)
		n := 0
		for i, row := range missing {
			missing[n] = row
			n += int((uint64(ids[i]) + 1) >> 32) // 1 for hashtable.Missing
		}
		missing = missing[:n]
	}
	return missing
}

// withRuns calls read with runs that have all that a shard's cache lacks. If the log has some of
// that, it is folded first. A passing reader of a shard that is written without reading would
// have that done at every turn, so it makes do with a snapshot.
func (s *Keyed) withRuns(shard int, passing bool, read func([]*sstable.Run) error) error {
	c, snapshot := s.shards[shard].cache, s.snapshot
	switch {
	case snapshot != nil:
	case passing && c.blind.active:
		taken, err := s.disk.Snapshot()
		if err != nil {
			return err
		}
		defer taken.Close()
		snapshot = taken
	default:
		if err := s.foldUpTo(c.since); err != nil {
			return err
		}
		folded := s.disk.Runs()
		defer folded.Close()
		return read(folded.Runs(shard))
	}
	runs, err := snapshot.AllRuns(shard)
	if err != nil {
		return err
	}
	return read(runs)
}

func (s *Keyed) foldUpTo(version uint64) error {
	if s.disk.Versions().Folded >= version {
		return nil
	}
	return s.disk.Fold()
}

// fetch readies a shard for a change to some distinct keys, by reading those that it lacks. The
// change must follow, and write them all.
func (s *Keyed) fetch(shard int, keys *hashtable.Keys, rows []uint32, t *timing) error {
	g := &s.shards[shard]
	c := g.cache
	if c == nil {
		return nil
	}
	c.beginChange(s.disk.Versions(), len(rows))
	return s.withRuns(shard, false, func(runs []*sstable.Run) error {
		if t != nil && s.layout.ExpiresInBatches && c.horizon < t.cutoff {
			if err := s.fetchExpiring(shard, runs, t); err != nil {
				return err
			}
		}
		return s.merger.withStack(func(stack *layers.Stack) error {
			if err := stack.Find(runs, c.effect.Then(t.effect()), keys, g.misses(keys, rows)); err != nil {
				return err
			}
			g.takeFetched(s.layout, stack, t)
			return nil
		})
	})
}

// takeFetched adds keys that are about to be written, so their own times no longer matter.
func (g *stateShard) takeFetched(layout *Layout, stack *layers.Stack, t *timing) {
	if stack.Len() == 0 {
		return
	}
	if t != nil && g.ages == nil {
		g.ages = newAges(&g.groups, t.times[0])
	}
	found := stack.Gather(0, stack.Len())
	ids := g.take(layout, found, tuple.Sequence(found.Len()))
	if t != nil {
		g.stamp(ids, &timing{times: t.times[:1]})
	}
}

// take adds some entries whose keys the shard lacks, and returns their ids. Their ages are the caller's to set.
func (g *stateShard) take(layout *Layout, entries *layers.Entries, rows []uint32) []uint32 {
	ids := make([]uint32, len(rows))
	g.absorb(layout, &entries.Keys, entries.Values, rows, ids)
	g.noteWrites(ids)
	return ids
}

// noteWrites records that keys are in use, and may have grown.
func (g *stateShard) noteWrites(ids []uint32) {
	g.meter.noteWrite(len(ids))
	if g.cache != nil {
		g.writtenAt = setVersions(g.writtenAt, g.table.Len(), ids, g.cache.version)
	}
}

// eachUncached calls visit with the keys of a resolved stack, some at a time, and the rows of
// those that the cache knows nothing of.
func (g *stateShard) eachUncached(stack *layers.Stack, visit func(entries *layers.Entries, rows []uint32) error) error {
	for start := 0; start < stack.Len(); start += tuple.ChunkRows {
		entries := stack.Gather(start, min(start+tuple.ChunkRows, stack.Len()))
		rows := tuple.Sequence(entries.Len())
		if g.cache != nil {
			rows = g.misses(&entries.Keys, rows)
		}
		if len(rows) == 0 {
			continue
		}
		if err := visit(entries, rows); err != nil {
			return err
		}
	}
	return nil
}

// scanDisk is eachUncached for all the keys on disk that were last written after cutoff.
func (s *Keyed) scanDisk(shard int, cutoff int64, visit func(entries *layers.Entries, rows []uint32) error) error {
	g := &s.shards[shard]
	if g.cache == nil {
		return nil
	}
	return s.withRuns(shard, true, func(runs []*sstable.Run) error {
		return s.merger.scan(runs, g.cache.effect.Then(layers.Hiding(cutoff)), func(stack *layers.Stack) error {
			return g.eachUncached(stack, visit)
		})
	})
}

// readMisses replaces into with those of the given keys that only the disk has. It changes nothing in the state.
func (s *Keyed) readMisses(shard int, cutoff int64, keys *hashtable.Keys, rows []uint32, into *groups) error {
	g := &s.shards[shard]
	g.cache.demand.Add(int64(len(rows)))
	missing := g.misses(keys, rows)
	into.table.Reset()
	into.values.reset()
	if len(missing) == 0 {
		return nil
	}
	var distinct hashtable.Table
	distinct.Intern(keys, missing, make([]uint32, len(missing)))
	return s.withRuns(shard, true, func(runs []*sstable.Run) error {
		return s.merger.withStack(func(stack *layers.Stack) error {
			err := stack.Find(runs, g.cache.effect.Then(layers.Hiding(cutoff)), distinct.Keys(), tuple.Sequence(distinct.Len()))
			if err == nil && stack.Len() > 0 {
				found := stack.Gather(0, stack.Len())
				into.absorb(s.layout, &found.Keys, found.Values, tuple.Sequence(found.Len()), missing[:found.Len()])
			}
			return err
		})
	})
}
