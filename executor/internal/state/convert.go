package state

import (
	"tridentctl/executor/internal/state/layers"
	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/sstable"
)

// Reading returns the layout for a state that is still stored under an earlier one. It is only
// for NewKeyedReader.
func (l *Layout) Reading(earlier *Layout, sources []layers.Source) *Layout {
	reading := *l
	reading.earlier = &layers.Earlier{Aggregates: earlier.Aggregates, Sources: sources}
	return &reading
}

// RewriteFrom returns what puts a state that is stored under an earlier layout under this one.
func (l *Layout) RewriteFrom(earlier *Layout, sources []layers.Source) store.Rewrite {
	reader := newMerger(l.Reading(earlier, sources))
	return store.Rewrite{
		Merger: newMerger(l),
		Convert: func(shard int, runs []*sstable.Run, out *sstable.Writer) error {
			return reader.Merge(shard, runs, true, out)
		},
	}
}
