package state

import "tridentctl/plugins/hashtable"

// stateShard is one shard of a state. The zero value is empty.
type stateShard struct {
	groups
	ages *ages // nil unless the last change was made under a ttl

	cache     *cache   // nil while the shard is resident
	writtenAt []uint32 // in a cache, by id, the version of the key's last write
	meter     meter

	// One key's value can be large, so a shard with ages or counts is copied only when the
	// writes and removals since the last copy have paid for the bytes that it moved.
	writes, copiedBytes int
}

const (
	bytesPerWrite = 64
	spareTicks    = 64
)

// dead returns the number of ids whose keys were removed or have expired.
func (g *stateShard) dead() int {
	if g.ages == nil {
		return g.table.Removed()
	}
	return g.table.Removed() + g.ages.expired
}

func (g *stateShard) live() int { return g.table.Len() - g.dead() }

// liveIDs returns the ids of the keys that were last written after cutoff.
func (g *stateShard) liveIDs(cutoff int64) []uint32 {
	ids := make([]uint32, 0, g.live())
	for id := range uint32(g.table.Len()) {
		if !g.table.IsRemoved(id) {
			ids = append(ids, id)
		}
	}
	g.hideExpired(ids, cutoff)
	return withoutMissing(ids)
}

func withoutMissing(ids []uint32) []uint32 {
	kept := ids[:0]
	for _, id := range ids {
		if id != hashtable.Missing {
			kept = append(kept, id)
		}
	}
	return kept
}

// hideExpired replaces with Missing the ids of keys last written at or before cutoff.
func (g *stateShard) hideExpired(ids []uint32, cutoff int64) {
	if g.ages == nil {
		return
	}
	first := uint32(g.ages.firstAfter(cutoff))
	for i, id := range ids {
		if id != hashtable.Missing && g.ages.tickOf[id] < first {
			ids[i] = hashtable.Missing
		}
	}
}

// begin readies the shard for a change with the given timing. It may renumber keys.
func (g *stateShard) begin(layout *Layout, t *timing) {
	if g.cache != nil {
		g.cache.noteChange(t)
	}
	switch {
	case t == nil && g.ages == nil:
		return
	case t == nil:
		*g = g.compacted(layout)
		g.ages = nil
		return
	case g.ages == nil:
		g.ages = newAges(&g.groups, t.times[0])
	}
	g.ages.expire(t.cutoff)
	g.freeDead(layout)
	if len(g.ages.ticks) > 2*g.table.Len()+spareTicks {
		g.ages.squeeze()
	}
}

// admit sets ids[i] to the id of key rows[i], which are distinct, and records the
// write. An expired key gets a new id, and so starts from nothing.
func (g *stateShard) admit(layout *Layout, keys *hashtable.Keys, rows, ids []uint32, t *timing) {
	if g.ages != nil && g.ages.expired > 0 {
		g.table.Find(keys, rows, ids)
		for _, id := range ids {
			if id != hashtable.Missing && int(g.ages.tickOf[id]) < g.ages.first {
				g.drop(id)
			}
		}
	}
	g.intern(layout, keys, rows, ids)
	g.noteWrites(ids)
	if t != nil && len(ids) > 0 {
		g.stamp(ids, t)
	}
}

func (g *stateShard) stamp(ids []uint32, t *timing) {
	g.writes += len(ids)
	if g.cache != nil {
		g.cache.noteTimes(t)
	}
	if len(t.times) == 1 {
		tick := g.ages.tickAt(t.times[0])
		for _, id := range ids {
			g.ages.stamp(id, tick)
		}
		return
	}
	ticks := make([]uint32, len(t.times))
	for i, at := range t.times {
		ticks[i] = g.ages.tickAt(at)
	}
	for i, id := range ids {
		g.ages.stamp(id, ticks[t.timeOf[i]])
	}
}

func (g *stateShard) drop(id uint32) {
	if g.ages != nil && !g.table.IsRemoved(id) {
		g.ages.forget(id)
	}
	g.table.Remove(id)
}

// remove drops the keys at some places in a list of keys and their ids. If there are any, it
// may renumber the rest.
func (g *stateShard) remove(layout *Layout, keys *hashtable.Keys, ids, places []uint32) {
	if len(places) == 0 {
		return
	}
	for _, place := range places {
		g.drop(ids[place])
	}
	if g.cache != nil {
		g.cache.noteRemovals(keys, places)
	}
	g.freeDead(layout)
}

// freeDead frees the space of dead keys once they outnumber the others.
func (g *stateShard) freeDead(layout *Layout) {
	if g.dead() <= g.live() || g.live() > 0 && (g.writes+g.dead())*bytesPerWrite < g.copiedBytes {
		return
	}
	*g = g.compacted(layout)
	if g.ages != nil || layout.Counted {
		for _, value := range g.values {
			g.copiedBytes += copiedBytesOf(value)
		}
	}
}

// compacted returns a copy of the shard without its dead keys.
func (g *stateShard) compacted(layout *Layout) stateShard { return g.pick(layout, g.liveIDs(noCutoff)) }

// pick returns a copy of the shard with only some of its live keys.
func (g *stateShard) pick(layout *Layout, ids []uint32) stateShard {
	kept := stateShard{cache: g.cache}
	if len(ids) > 0 {
		kept.absorb(layout, g.table.Keys(), g.values, ids, make([]uint32, len(ids)))
	}
	if g.ages != nil {
		kept.ages = g.ages.pick(ids)
	}
	if g.cache != nil {
		kept.writtenAt = make([]uint32, len(ids))
		for i, id := range ids {
			kept.writtenAt[i] = g.writtenAt[id]
		}
	}
	return kept
}
