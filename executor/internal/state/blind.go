package state

import (
	"tridentctl/executor/internal/state/layers"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/plugins/hashtable"
)

const (
	// After smallChanges changes in a row that have few keys and few bytes, a shard reads what
	// it writes again. That costs little then, and spares queries from reading the log.
	smallChangeKeys  = 64
	smallChangeBytes = 4 << 10
	smallChanges     = 16
	// safeRange leaves room for the rounding of the shares that are added up.
	safeRange = 0.5
)

// blindWrites is what a cache knows about writing without reading. Such a write is only logged.
type blindWrites struct {
	active bool
	small  int // the latest changes that were small
	// rangeUsed is at least the share of its range that any value on disk uses, once it is measured.
	rangeUsed    float64
	measured     bool
	nearOverflow bool
}

// AllowBlindWrites says that no batch reads the state, so Merge need not fetch keys from the disk.
func (s *Keyed) AllowBlindWrites() { s.allowsBlind = true }

// writeBlind takes a change to a shard without reading it, if that pays and no value can overflow.
func (s *Keyed) writeBlind(shard, keys, loggedBytes int, values accumulators, t *timing) (done bool, err error) {
	g := &s.shards[shard]
	if g.cache == nil || !s.allowsBlind || g.cache.blind.nearOverflow {
		return false, nil
	}
	c, b := g.cache, &g.cache.blind
	b.small++
	if keys >= smallChangeKeys || loggedBytes >= smallChangeBytes {
		b.small = 0
	}
	if b.small >= smallChanges || b.small > 0 && !b.active {
		return false, nil
	}
	added := layers.RangeUsed(values)
	if !b.measured && added > 0 {
		b.rangeUsed, err = s.measureRange(shard)
		b.measured = true
	}
	b.rangeUsed += added
	b.nearOverflow = b.rangeUsed >= safeRange
	if b.nearOverflow || err != nil {
		return false, err
	}
	*g = stateShard{cache: c}
	b.active, c.since, c.removed, c.removedAt = true, s.disk.Versions().Committed+1, hashtable.Table{}, nil
	c.noteChange(t)
	c.noteTimes(t)
	c.demand.Add(int64(keys))
	return true, nil
}

// measureRange returns a bound on the share of its range that any of a shard's values uses.
func (s *Keyed) measureRange(shard int) (used float64, err error) {
	err = s.withRuns(shard, false, func(runs []*sstable.Run) error {
		for _, run := range runs {
			note, err := layers.NoteOf(run)
			if err != nil {
				return err
			}
			used += note.RangeUsed
		}
		return nil
	})
	return max(used, layers.RangeUsed(s.shards[shard].values)), err
}
