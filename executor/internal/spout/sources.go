package spout

import (
	"maps"
	"slices"

	"tridentctl/executor/internal/operator/read"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Sources says how far each spout of a group has been read.
type Sources map[*topology.Spout]pipeline.Source

// StoredSources has the partitions that the spouts' watermarks remember.
func StoredSources(spouts []*topology.Spout, watermarks map[*topology.Spout]read.Watermark) Sources {
	stored := Sources{}
	for _, spout := range spouts {
		var source pipeline.Source
		for _, id := range slices.Sorted(maps.Keys(watermarks[spout].Partitions)) {
			source.Partitions = append(source.Partitions, plugins.Partition{ID: id})
		}
		stored[spout] = unread(source)
	}
	return stored
}

// After returns the sources as a batch leaves them.
func (all Sources) After(emitted map[*topology.Spout]*Emitted, drain bool) Sources {
	after := Sources{}
	for spout, last := range all {
		var source pipeline.Source
		if e := emitted[spout]; e == nil {
			source = unread(last)
		} else {
			source = e.Source
			source.Ended = Progress(source) == plugins.Finished && !drain
		}
		after[spout] = source
	}
	return after
}

// CompleteReplay adds to a replayed batch's source the partitions that it did not read.
func (all Sources) CompleteReplay(spout *topology.Spout, e *Emitted) {
	if e.Replayed {
		e.Source = unread(e.Source, all[spout])
	}
}

// unread stands in for a listing that was not made. It assumes that every unfinished
// partition has input, and adds a nameless one for those not known. Otherwise the
// watermark would forget the partitions that were left out, and run ahead of them.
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

// Progress is the least of any spout.
func (all Sources) Progress() plugins.Progress {
	least := plugins.Finished
	for _, source := range all {
		least = min(least, Progress(source))
	}
	return least
}

// CountUnfinished returns how many spouts may yet have input, and so share the bytes of a batch.
func (all Sources) CountUnfinished() (count int) {
	for _, source := range all {
		if Progress(source) != plugins.Finished {
			count++
		}
	}
	return count
}

// HasInput reports whether a spout has input that it could be expected to give. A
// rich spout is also ready while a drain waits for its end.
func (all Sources) HasInput() bool {
	for spout, source := range all {
		if spout.Kind != topology.RichSpout && Progress(source) == plugins.Ready {
			return true
		}
	}
	return false
}

// Equal reports whether the spouts are as far in both.
func (all Sources) Equal(others Sources) bool {
	return maps.EqualFunc(all, others, func(a, b pipeline.Source) bool {
		return a.Ended == b.Ended && a.Endless == b.Endless && slices.Equal(a.Partitions, b.Partitions)
	})
}

// Progress sums up a source's partitions.
func Progress(source pipeline.Source) plugins.Progress {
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
