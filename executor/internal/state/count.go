package state

import (
	"tridentctl/executor/internal/state/layers"
	"tridentctl/executor/internal/store/sstable"
)

// Len returns the number of keys in memory, which are all that a resident state has.
func (s *Keyed) Len() int {
	n, cutoff := 0, s.cutoff()
	for shard := range s.shards {
		n += s.shards[shard].liveAfter(cutoff)
	}
	return n
}

func (g *stateShard) liveAfter(cutoff int64) int {
	if g.ages == nil {
		return g.live()
	}
	return g.live() - g.ages.due(cutoff)
}

// CountShard returns the number of keys in a shard. It reads all of one that is not resident.
func (s *Keyed) CountShard(shard int) (n int, err error) {
	cutoff := s.cutoff()
	err = s.scanDisk(shard, cutoff, func(_ *layers.Entries, rows []uint32) error {
		n += len(rows)
		return nil
	})
	return n + s.shards[shard].liveAfter(cutoff), err
}

// sampledKeys is enough for an estimate to be within about 1%.
const sampledKeys = 40_000

// EstimateLen returns about the number of keys, from a sample of the shards that are not resident.
func (s *Keyed) EstimateLen() (n int, exact bool, err error) {
	if s.Resident() {
		return s.Len(), true, nil
	}
	var shards float64
	cutoff := s.cutoff()
	for shard := 0; shard < Shards && n < sampledKeys; shard++ {
		keys, share, err := s.sampleShard(shard, cutoff)
		if err != nil {
			return 0, false, err
		}
		n, shards = n+keys, shards+share
	}
	return int(float64(n) * Shards / shards), shards == Shards, nil
}

// sampleShard counts the keys in a share of a shard.
func (s *Keyed) sampleShard(shard int, cutoff int64) (keys int, share float64, err error) {
	g := &s.shards[shard]
	if g.cache == nil {
		return g.liveAfter(cutoff), 1, nil
	}
	err = s.withRuns(shard, true, func(runs []*sstable.Run) error {
		return s.merger.sample(shard, runs, g.cache.effect.Then(layers.Hiding(cutoff)), func(stack *layers.Stack, sampled float64) {
			keys, share = int(sampled*float64(g.liveAfter(cutoff))), sampled
			_ = g.eachUncached(stack, func(_ *layers.Entries, rows []uint32) error { // which has no error of its own
				keys += len(rows)
				return nil
			})
		})
	})
	return keys, share, err
}
