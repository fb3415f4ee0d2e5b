package state

import (
	"cmp"
	"slices"
	"time"

	"tridentctl/executor/internal/eventtime"
)

// ages says when each key of a shard was last written. Keys written together share
// a tick, which counts them, so expiry costs nothing for each key.
type ages struct {
	ticks   []tick
	tickOf  []uint32 // by id
	first   int      // the ticks before this one have expired; the rest rise
	expired int      // the keys of those ticks
}

type tick struct {
	at   int64
	keys int
}

// newAges counts every key of g as written at the given time.
func newAges(g *groups, at int64) *ages {
	return &ages{ticks: []tick{{at, g.table.Len() - g.table.Removed()}}, tickOf: make([]uint32, g.table.Len())}
}

// firstAfter returns the first tick that has not expired and is later than cutoff.
func (a *ages) firstAfter(cutoff int64) int {
	i, found := slices.BinarySearchFunc(a.ticks[a.first:], cutoff, func(t tick, at int64) int { return cmp.Compare(t.at, at) })
	if found {
		i++
	}
	return a.first + i
}

// due returns how many keys expire would add to those that have expired.
func (a *ages) due(cutoff int64) (keys int) {
	for _, t := range a.ticks[a.first:a.firstAfter(cutoff)] {
		keys += t.keys
	}
	return keys
}

// expire gives up the keys that were last written at or before cutoff.
func (a *ages) expire(cutoff int64) {
	a.expired += a.due(cutoff)
	a.first = a.firstAfter(cutoff)
}

// tickAt returns the tick for a write. If the clock was set back it is the latest.
func (a *ages) tickAt(at int64) uint32 {
	if last := len(a.ticks) - 1; last < a.first || a.ticks[last].at < at {
		a.ticks = append(a.ticks, tick{at: at})
	}
	return uint32(len(a.ticks) - 1)
}

// stamp records a write. New ids must come in rising order.
func (a *ages) stamp(id, tick uint32) {
	if int(id) < len(a.tickOf) {
		a.forget(id)
		a.tickOf[id] = tick
	} else {
		a.tickOf = append(a.tickOf, tick)
	}
	a.ticks[tick].keys++
}

// forget takes a key out of its tick.
func (a *ages) forget(id uint32) {
	a.ticks[a.tickOf[id]].keys--
	if int(a.tickOf[id]) < a.first {
		a.expired--
	}
}

// squeeze drops the ticks that no key has any more.
func (a *ages) squeeze() {
	moved := make([]uint32, len(a.ticks))
	var kept []tick
	first := 0
	for i, t := range a.ticks {
		if t.keys > 0 {
			moved[i], kept = uint32(len(kept)), append(kept, t)
		}
		if i < a.first {
			first = len(kept)
		}
	}
	for id, tick := range a.tickOf {
		a.tickOf[id] = moved[tick]
	}
	a.ticks, a.first = kept, first
}

// pick returns the ages of the given keys, none of which has expired.
func (a *ages) pick(ids []uint32) *ages {
	picked := &ages{ticks: slices.Clone(a.ticks[a.first:]), tickOf: make([]uint32, len(ids))}
	for i := range picked.ticks {
		picked.ticks[i].keys = 0
	}
	for i, id := range ids {
		picked.tickOf[i] = a.tickOf[id] - uint32(a.first)
		picked.ticks[picked.tickOf[i]].keys++
	}
	picked.squeeze()
	return picked
}

// agesOf returns the ages of keys that were written at the given times.
func agesOf(times []int64) *ages {
	distinct := slices.Clone(times)
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)
	a := &ages{ticks: make([]tick, len(distinct)), tickOf: make([]uint32, len(times))}
	for id, at := range times {
		i, _ := slices.BinarySearch(distinct, at)
		a.tickOf[id], a.ticks[i] = uint32(i), tick{at, a.ticks[i].keys + 1}
	}
	return a
}

func (a *ages) memoryBytes() int { return 16*cap(a.ticks) + 4*cap(a.tickOf) }

// expiring returns the ids that expire would give up, and perhaps some of removed keys.
func (a *ages) expiring(cutoff int64) (ids []uint32) {
	first, end := uint32(a.first), uint32(a.firstAfter(cutoff))
	for id, tick := range a.tickOf {
		if first <= tick && tick < end {
			ids = append(ids, uint32(id))
		}
	}
	return ids
}

// oldestWrite returns a time no later than the last write of any key, or eventtime.Max if
// there is no key. Keys written before there was a ttl count as older than any.
func (g *stateShard) oldestWrite() int64 {
	if g.cache != nil {
		return min(g.oldestInMemory(), eventtime.Add(g.cache.horizon, 1))
	}
	return g.oldestInMemory()
}

func (g *stateShard) oldestInMemory() int64 {
	switch {
	case g.live() == 0:
		return eventtime.Max
	case g.ages == nil:
		return eventtime.Min
	}
	return g.ages.ticks[g.ages.first].at
}

// asStamped returns the timing with which a change's keys are really stamped. If the clock was
// set back, that has the shard's latest time.
func (g *stateShard) asStamped(t *timing) *timing {
	if t == nil || g.ages == nil || g.ages.first == len(g.ages.ticks) {
		return t
	}
	if latest := g.ages.ticks[len(g.ages.ticks)-1].at; latest > t.times[0] {
		return &timing{cutoff: t.cutoff, times: []int64{latest}}
	}
	return t
}

// diskExpirySteps is how many times in a ttl a shard that gets no writes tells the disk what has expired.
const diskExpirySteps = 8

// needsExpiry reports whether a change that writes nothing would drop keys, or start their clocks.
func (g *stateShard) needsExpiry(layout *Layout, t *timing) bool {
	if g.live() > 0 && (g.ages == nil || g.ages.due(t.cutoff) > 0) {
		return true
	}
	if g.cache == nil {
		return false
	}
	told := g.cache.effect.Cutoff()
	return told == noCutoff || told < g.cache.newest && t.cutoff-told >= int64(layout.TTL)/diskExpirySteps
}

// expiryStep spaces the batches that are made only to expire keys.
const expiryStep = int64(100 * time.Millisecond)

// Due implements Table. A batch is due when a key of a layout that ExpiresInBatches may have expired.
func (s *Keyed) Due() int64 {
	if s.layout.TTL == 0 || !s.layout.ExpiresInBatches {
		return 0
	}
	oldest := int64(eventtime.Max)
	for shard := range s.shards {
		oldest = min(oldest, s.shards[shard].oldestWrite())
	}
	due := eventtime.Add(eventtime.Add(oldest, int64(s.layout.TTL)), expiryStep-1)
	if due == eventtime.Max {
		return 0
	}
	return max(due/expiryStep*expiryStep, 1)
}

// Waiting implements Table.
func (*Keyed) Waiting() bool { return false }
