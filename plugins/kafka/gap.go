package kafka

import (
	"fmt"
	"strings"

	"tridentctl/plugins"
)

// A gap is a break between a position and what a partition holds now. Everything in
// this file is called with the source's lock held.

// warnOfDeletedStarts says that a first read of some partitions misses their oldest records.
// After `state reset`, that makes the results smaller than they were.
func (s *source) warnOfDeletedStarts(partitions []*partition) {
	if len(partitions) == 0 {
		return
	}
	others := ""
	if len(partitions) > 1 {
		others = fmt.Sprintf(", and %d more partitions start after 0 too", len(partitions)-1)
	}
	s.log.Warn(fmt.Sprintf("%s starts at offset %d%s; the earlier records were deleted, as by retention, so the results leave them out",
		partitions[0].address, partitions[0].fetched.offset, others))
}

func (s *source) handleDeletion(p *partition, start int64) {
	s.handleGap(p, start, fmt.Sprintf("offsets %d to %d were deleted before they were read, as by retention", p.fetched.offset, start-1),
		fmt.Sprintf("go on without them from offset %d", start))
}

func (s *source) handleTruncation(p *partition, end int64) {
	s.handleGap(p, end, fmt.Sprintf("it was read up to offset %d, but its log has since been cut back to %d or before, as when a broker loses data",
		p.fetched.offset, end), fmt.Sprintf("keep what was read and go on from offset %d", end))
}

// checkIdentity notices a topic that is not the one that was read under its name.
func (s *source) checkIdentity(p *partition) {
	if p.isPositioned && p.failure == nil && p.fetched.topicID.contradicts(p.topicID) {
		s.handleGap(p, 0, fmt.Sprintf("it was read up to offset %d, but the topic has since been deleted and created again, or this is another cluster",
			p.fetched.offset), "keep what was read and go on from the start of the new topic")
	}
}

// handleGap moves a partition to an offset if `on_gap` allows that, and otherwise stops the run.
func (s *source) handleGap(p *partition, to int64, problem, way string) {
	problem = fmt.Sprintf("%s: %s", p.address, problem)
	switch {
	case p.isFindingStart(): // nothing was read yet, so there is no gap
	case s.skipsGaps:
		s.log.Warn(fmt.Sprintf("%s; `on_gap: skip` says to %s", problem, way))
		p.drainTo = unknownEnd
	default:
		p.failure = stopWithWays(problem, "set `on_gap: skip` on the spout for one run, to "+way,
			"run `tridentctl state reset` to forget all state and start again from what the topics hold now. "+
				"That loses the results of every record that is gone, also in a sink whose rows are then replaced")
		s.env.Wake()
		return
	}
	p.jump(cursor{topicID: p.topicID, offset: to, epoch: noEpoch})
	if p.isFindingStart() {
		p.at.cursor = p.fetched
	}
}

// deletedPartitions returns the positions in partitions that a topic lost when it was created again.
func (s *source) deletedPartitions(positions map[string]plugins.Position) []string {
	var ids []string
	for id, stored := range positions {
		if s.byID[id] != nil || !s.skipsGaps {
			continue
		}
		topic, _, _ := strings.Cut(id, "/")
		at, err := decodePosition(stored)
		if first := s.byID[partitionID(topic, 0)]; err == nil && first != nil && at.topicID.contradicts(first.topicID) {
			ids = append(ids, id)
		}
	}
	return ids
}
