package executor

import (
	"maps"
	"slices"

	"tridentctl/executor/internal/operator/read"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// sources says how far each spout of a group has been read.
type sources map[*topology.Spout]pipeline.Source

// storedSources has the partitions that the spouts' watermarks remember.
func storedSources(spouts []*topology.Spout, reaches map[*topology.Spout]read.Watermark) sources {
	stored := sources{}
	for _, spout := range spouts {
		var source pipeline.Source
		for _, id := range slices.Sorted(maps.Keys(reaches[spout].Partitions)) {
			source.Partitions = append(source.Partitions, plugins.Partition{ID: id})
		}
		stored[spout] = unread(source)
	}
	return stored
}

// after returns the sources as a batch leaves them.
func (all sources) after(shares map[*topology.Spout]*share, drain bool) sources {
	after := sources{}
	for spout, last := range all {
		var source pipeline.Source
		if s := shares[spout]; s == nil {
			source = unread(last)
		} else {
			source = s.source
			source.Ended = progress(source) == plugins.Finished && !drain
		}
		after[spout] = source
	}
	return after
}

// unread stands in for a listing that was not made: each partition known to be
// unfinished may have input, and so may one unknown. A watermark would forget
// the partitions that were left out.
func unread(known ...pipeline.Source) pipeline.Source {
	guess := pipeline.Source{Partitions: []plugins.Partition{{Progress: plugins.Ready}}, Endless: true}
	seen := map[string]bool{"": true}
	for _, source := range known {
		for _, partition := range source.Partitions {
			if partition.Progress != plugins.Finished && !seen[partition.ID] {
				partition.Progress, seen[partition.ID] = plugins.Ready, true
				guess.Partitions = append(guess.Partitions, partition)
			}
		}
	}
	return guess
}

func (all sources) progress() plugins.Progress {
	least := plugins.Finished
	for _, source := range all {
		least = min(least, progress(source))
	}
	return least
}

// owesInput reports whether a spout has input that it could be expected to give. A
// rich spout is also ready while a drain waits for its end.
func (all sources) owesInput() bool {
	for spout, source := range all {
		if spout.Kind != topology.RichSpout && progress(source) == plugins.Ready {
			return true
		}
	}
	return false
}

func (all sources) equal(others sources) bool {
	return maps.EqualFunc(all, others, func(a, b pipeline.Source) bool {
		return a.Ended == b.Ended && a.Endless == b.Endless && slices.Equal(a.Partitions, b.Partitions)
	})
}

// progress sums up a source's partitions.
func progress(source pipeline.Source) plugins.Progress {
	least := plugins.Finished
	if source.Endless {
		least = plugins.CaughtUp
	}
	for _, partition := range source.Partitions {
		least = min(least, partition.Progress)
	}
	return least
}

// undivided is the source of a spout that has no partitions.
func undivided(p plugins.Progress) pipeline.Source {
	return pipeline.Source{Partitions: []plugins.Partition{{Progress: p}}}
}
