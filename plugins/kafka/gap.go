package kafka

import (
	"fmt"
	"strings"

	"tridentctl/plugins"
)

// A gap is a break between a position and what a partition holds now. Everything in
// this file is called with the source's lock held.

func (s *source) crossDeletion(p *partition, start int64) {
	s.cross(p, start, fmt.Sprintf("offsets %d to %d were deleted before they were read, as by retention", p.fetched.offset, start-1),
		fmt.Sprintf("go on without them from offset %d", start))
}

func (s *source) crossTruncation(p *partition, end int64) {
	s.cross(p, end, fmt.Sprintf("it was read up to offset %d, but its log has since been cut back to %d or before, as when a broker loses data",
		p.fetched.offset, end), fmt.Sprintf("keep what was read and go on from offset %d", end))
}

// checkIdentity notices a topic that is not the one that was read under its name.
func (s *source) checkIdentity(p *partition) {
	if p.isPlaced && p.failure == nil && p.fetched.topicID.contradicts(p.topicID) {
		s.cross(p, 0, fmt.Sprintf("it was read up to offset %d, but the topic has since been deleted and created again, or this is another cluster",
			p.fetched.offset), "keep what was read and go on from the start of the new topic")
	}
}

func (s *source) cross(p *partition, to int64, problem, way string) {
	problem = fmt.Sprintf("%s: %s", p.address, problem)
	switch {
	case p.isAdrift():
	case s.skipsGaps:
		s.log.Warn(fmt.Sprintf("%s; `on_gap: skip` says to %s", problem, way))
		p.drainTo = unknownEnd
	default:
		p.failure = stopWithWays(problem, "set `on_gap: skip` on the spout for one run, to "+way,
			"run `tridentctl state reset` to forget all state and start again from what the topic holds now")
		s.env.Wake()
		return
	}
	p.jump(cursor{topicID: p.topicID, offset: to, epoch: noEpoch})
	if p.isAdrift() {
		p.at.cursor = p.fetched
	}
}

// vanished returns the positions in partitions that a topic lost when it was created again.
func (s *source) vanished(positions map[string]plugins.Position) []string {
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
