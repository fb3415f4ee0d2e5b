package state

import (
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/plugins/hashtable"
)

// MemoryBytes implements DiskTable.
func (s *Keyed) MemoryBytes() (size int64) {
	for shard := range s.shards {
		size += s.shards[shard].memoryBytes()
	}
	return size
}

// Evict implements DiskTable. It gives up, in this order, keys that have not been written since
// the last fold, resident shards, keys that the last batch did not write, and all the rest.
func (s *Keyed) Evict(keep int64) error {
	if s.disk == nil {
		return nil
	}
	versions, excess := s.disk.Versions(), s.MemoryBytes()-keep
	s.outgrown = s.outgrown || excess > 0
	if s.outgrown && s.layout.keepsMembers {
		s.layout.treesFrom.Lower()
	}
	excess = s.shrink(excess, func(g *stateShard) { g.evict(s.layout, versions.Folded) })
	excess = s.shrink(excess, func(g *stateShard) {
		if g.cache == nil {
			g.release(versions.Committed)
		}
	})
	if excess <= 0 {
		return nil
	}
	if err := s.foldUpTo(versions.Committed); err != nil {
		return err
	}
	// A fold is worth making all the room that it can, so that the next is far off.
	for shard := range s.shards {
		s.shards[shard].evict(s.layout, max(versions.Committed, 1)-1)
	}
	s.shrink(s.MemoryBytes()-keep, func(g *stateShard) { g.evict(s.layout, versions.Committed) })
	return nil
}

// shrink applies a step to one shard after another, until it has freed so many bytes or tried
// them all. It returns how many are still to be freed.
func (s *Keyed) shrink(excess int64, step func(*stateShard)) int64 {
	for tried := 0; tried < Shards && excess > 0; tried++ {
		g := &s.shards[s.nextEvicted]
		before := g.memoryBytes()
		step(g)
		excess, s.nextEvicted = excess-before+g.memoryBytes(), (s.nextEvicted+1)%Shards
	}
	return excess
}

// release turns a resident shard into an empty cache, given the last version that changed it.
func (g *stateShard) release(version uint64) {
	c := newCache(version)
	c.horizon = eventtime.Add(g.oldestWrite(), -1)
	*g = stateShard{cache: c}
}

// evict drops from a cache the keys that were last written at or before a version that is folded.
func (g *stateShard) evict(layout *Layout, version uint64) {
	c := g.cache
	if c == nil {
		return
	}
	c.forgetRemovals(uint32(version))
	ids := slices.DeleteFunc(g.liveIDs(noCutoff), func(id uint32) bool { return !isAfter(g.writtenAt[id], uint32(version)) })
	if len(ids) == g.table.Len() {
		return
	}
	c.horizon = min(c.horizon, eventtime.Add(g.oldestInMemory(), -1))
	c.capacity = max(g.table.Len()/2, leastCapacity)
	*g = g.pick(layout, ids)
}

func (c *cache) forgetRemovals(version uint32) {
	var ids, versions []uint32
	for id, at := range c.removedAt {
		if isAfter(at, version) {
			ids, versions = append(ids, uint32(id)), append(versions, at)
		}
	}
	if len(ids) < len(c.removedAt) {
		var kept hashtable.Table
		kept.Intern(c.removed.Keys(), ids, make([]uint32, len(ids)))
		c.removed, c.removedAt = kept, versions
	}
}

// memoryBytes counts the shard at twice its size if a change like the last would make it
// double, since all shards tend to do that in the same batch.
func (g *stateShard) memoryBytes() int64 {
	size := g.table.MemoryBytes() + g.meter.measure(g.values, g.table.Len()) + 4*cap(g.writtenAt)
	if g.ages != nil {
		size += g.ages.memoryBytes()
	}
	if g.meter.growth > g.table.Room() {
		size *= 2
	}
	if g.cache != nil {
		size += g.cache.removed.MemoryBytes() + 4*cap(g.cache.removedAt)
	}
	return int64(size)
}
