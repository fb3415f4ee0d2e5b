package state

import (
	"cmp"
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state/layers"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/sstable"
)

const (
	// restoredBytes is the most that is loaded at a start, which then takes no time to speak of.
	restoredBytes = 1 << 20
	// A shard is loaded once one of its keys in warmShare has been asked for. Reading those one
	// by one has then cost about as much as loading it does.
	warmShare = 8
	// warmStepBytes bounds the pause of one call of Warm, in bytes of memory loaded.
	warmStepBytes = 64 << 20
)

// NewKeyedReader returns a state that reads a snapshot, and holds none of it in memory. It must
// not be changed, and lasts until the snapshot is closed.
func NewKeyedReader(layout *Layout, snapshot *store.TableSnapshot) *Keyed {
	s := NewKeyed(layout)
	s.snapshot = snapshot
	for shard := range s.shards {
		s.shards[shard].cache = newCache(snapshot.Version)
	}
	return s
}

// Resident implements DiskTable.
func (s *Keyed) Resident() bool {
	return !slices.ContainsFunc(s.shards[:], func(g stateShard) bool { return g.cache != nil })
}

// Restore implements DiskTable. It loads a small state, and leaves any other on the disk.
func (s *Keyed) Restore(disk store.Disk) error {
	s.disk = disk
	snapshot, err := disk.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	small := snapshot.Bytes() <= restoredBytes
	for shard := range s.shards {
		if !small {
			s.shards[shard].cache = newCache(snapshot.Version)
		} else if err := s.restoreShard(shard, snapshot); err != nil {
			return err
		}
	}
	return nil
}

func (s *Keyed) restoreShard(shard int, snapshot *store.TableSnapshot) error {
	return s.merger.withStack(func(stack *layers.Stack) error {
		for _, run := range snapshot.Runs(shard) {
			if err := stack.PushRun(run); err != nil {
				return err
			}
		}
		if err := snapshot.Parts(shard, func(part []byte) error { return pushPart(stack, part) }); err != nil {
			return err
		}
		stack.Resolve(true)
		load := s.shards[shard].beginLoad(s.layout)
		defer load.finish()
		return cmp.Or(load.add(stack), s.shards[shard].values.loadTrees())
	})
}

// Warm implements Warmer.
func (s *Keyed) Warm(room int64) error {
	if err := s.evictOldTrees(); err != nil {
		return err
	}
	for shard, loaded := 0, int64(0); shard < Shards && loaded < warmStepBytes && !s.outgrown; shard++ {
		c := s.shards[shard].cache
		if c == nil || c.demand.Load() == 0 {
			continue
		}
		folded := s.disk.Runs()
		wanted := s.isWorthLoading(c, folded.Runs(shard), room-loaded)
		folded.Close()
		if !wanted {
			continue
		}
		err := s.withRuns(shard, false, func(runs []*sstable.Run) error {
			if !s.isWorthLoading(c, runs, room-loaded) { // the log had much more
				return nil
			}
			return s.makeResident(shard, runs)
		})
		if err != nil {
			return err
		}
		loaded += s.shards[shard].memoryBytes()
	}
	return nil
}

// isWorthLoading reports whether a shard is in demand, and all that are on disk would fit.
func (s *Keyed) isWorthLoading(c *cache, runs []*sstable.Run, room int64) bool {
	const keyBytes, valueBytes = 32, 8
	var entries, size int64
	for _, run := range runs {
		entries, size = entries+run.Entries, size+run.Bytes
	}
	needed := entries*int64(keyBytes+valueBytes*len(s.layout.Aggregates)) + s.layout.loadedRatio()*size
	return warmShare*c.demand.Load()+leastCapacity >= entries && needed*int64(s.cachedShards()) <= room
}

func (s *Keyed) cachedShards() (n int) {
	for shard := range s.shards {
		if s.shards[shard].cache != nil {
			n++
		}
	}
	return n
}

func (s *Keyed) makeResident(shard int, runs []*sstable.Run) error {
	g := &s.shards[shard]
	load := g.beginLoad(s.layout)
	err := s.merger.scan(runs, g.cache.effect, load.add)
	err = cmp.Or(err, g.values.loadTrees())
	load.finish()
	if err == nil {
		g.cache, g.writtenAt = nil, nil
	}
	return err
}

// fetchExpiring reads the keys that a change with this timing drops, so that something can be
// told of each. That takes a pass over the shard, so it also reads some of the next to expire.
func (s *Keyed) fetchExpiring(shard int, runs []*sstable.Run, t *timing) error {
	g := &s.shards[shard]
	c := g.cache
	oldest, err := oldestIn(runs)
	if oldest > t.cutoff || err != nil {
		c.horizon = max(c.horizon, eventtime.Add(oldest, -1))
		return err
	}
	effect, until := c.effect.Then(layers.UnderTTL(noCutoff, t.times[0])), int64(layers.LatestTime)
	err = s.merger.sample(shard, runs, effect, func(stack *layers.Stack, share float64) {
		var times []int64
		for key := range stack.Len() {
			times = append(times, stack.Time(key))
		}
		slices.Sort(times)
		if place := int(share * float64(c.capacity)); place < len(times) {
			until = max(t.cutoff, times[place]-1)
		} else if share < 1 {
			until = t.cutoff
		}
	})
	if err != nil {
		return err
	}
	load, next := g.beginLoad(s.layout), int64(eventtime.Max)
	defer load.finish()
	err = s.merger.scan(runs, effect, func(stack *layers.Stack) error {
		stack.Keep(func(key int) bool {
			at := stack.Time(key)
			if at > until {
				next = min(next, at)
			}
			return at <= until
		})
		return load.add(stack)
	})
	c.horizon = eventtime.Add(next, -1)
	return err
}

// oldestIn returns a time no later than any in the runs, or eventtime.Max if they have no key.
func oldestIn(runs []*sstable.Run) (oldest int64, err error) {
	oldest = eventtime.Max
	for _, run := range runs {
		note, err := layers.NoteOf(run)
		if note.Newest == layers.Untimed || err != nil {
			return eventtime.Min, err
		}
		oldest = min(oldest, note.Oldest)
	}
	return oldest, nil
}

// bulkLoad adds keys from the disk to a shard, each with its own time.
type bulkLoad struct {
	layout *Layout
	shard  *stateShard
	timed  bool
	times  []int64 // by id
}

func (g *stateShard) beginLoad(layout *Layout) *bulkLoad {
	if g.dead() > 0 {
		*g = g.compacted(layout)
	}
	load := &bulkLoad{layout: layout, shard: g, timed: g.ages != nil && g.live() > 0}
	if load.timed {
		for _, tick := range g.ages.tickOf {
			load.times = append(load.times, g.ages.ticks[tick].at)
		}
	}
	g.ages = nil
	return load
}

// add takes the keys of a resolved stack that the shard knows nothing of. All of a shard's keys
// have times, or none has.
func (l *bulkLoad) add(stack *layers.Stack) error {
	return l.shard.eachUncached(stack, func(entries *layers.Entries, rows []uint32) error {
		l.shard.take(l.layout, entries, rows)
		l.timed = entries.Mark(0).Time != layers.Untimed
		if l.timed {
			for _, row := range rows {
				l.times = append(l.times, entries.Mark(int(row)).Time)
			}
		}
		return nil
	})
}

func (l *bulkLoad) finish() {
	if l.timed {
		l.shard.ages = agesOf(l.times)
	}
}
