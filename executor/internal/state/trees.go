package state

// A cache may hold a large value as the roots of trees on disk. See package large.

import (
	"slices"

	"tridentctl/executor/internal/state/large"
	"tridentctl/plugins"
)

// treeFolds is for how many folds a shard may keep trees, and with them files that merges have replaced.
const treeFolds = 8

func (values accumulators) hasTrees() bool {
	return slices.ContainsFunc(values, func(value plugins.Accumulator) bool {
		a, can := value.(*large.Accumulator)
		return can && a.HasTrees()
	})
}

func (values accumulators) loadTrees() error {
	for _, value := range values {
		if err := large.Load(value); err != nil {
			return err
		}
	}
	return nil
}

// evictOldTrees empties the shards that have trees once in a while, so that their files can be freed.
// That takes a fold, so all go together. One at a time, each would make the next one due.
func (s *Keyed) evictOldTrees() error {
	if s.disk == nil || s.disk.Versions().Folded == s.lastFolded {
		return nil
	}
	versions := s.disk.Versions()
	s.lastFolded, s.treeAge = versions.Folded, s.treeAge+1
	if s.treeAge < treeFolds {
		return nil
	}
	s.treeAge = 0
	for shard := range s.shards {
		g := &s.shards[shard]
		if g.cache == nil || !g.values.hasTrees() {
			continue
		}
		if err := s.foldUpTo(versions.Committed); err != nil {
			return err
		}
		g.evict(s.layout, versions.Committed)
	}
	return nil
}

// loadedRatio returns about the memory that values take for each byte on disk.
func (l *Layout) loadedRatio() int64 {
	const ofPlainValues, ofMembers = 2, 5
	if l.keepsMembers {
		return ofMembers
	}
	return ofPlainValues
}

// copiedBytesOf returns about the cost of copying all of an accumulator's groups.
func copiedBytesOf(value plugins.Accumulator) int {
	if a, can := value.(*large.Accumulator); can {
		return a.MemoryBytes()
	}
	return len(value.Encode(nil))
}
