package kafka

import (
	"context"
	"fmt"
	"slices"

	"tridentctl/plugins"
)

// startMode is the `start` under which a partition was first read. Its values are stored.
type startMode uint8

const (
	startUnknown startMode = iota // a position of version 1 does not say
	startEarliest
	startLatest
	startLatestPastRecords // startLatest, in a partition that was not empty
)

// isOutdated reports whether a position is no more than the start that another `start` chose.
func (p position) isOutdated(start startMode) bool {
	return p.records == 0 && p.start != startUnknown && (p.start == startEarliest) != (start == startEarliest)
}

// startAtEnds passes over the topics that no run has read. A partition that is added
// to a topic later is read from its start, since all that it holds is new.
func (s *source) startAtEnds(ctx context.Context, positions map[string]plugins.Position) error {
	var unread []address
	s.mu.Lock()
	isRead := map[string]bool{}
	for _, p := range s.partitions {
		if stored := positions[p.id]; stored != nil {
			at, err := decodePosition(stored)
			isRead[p.topic] = isRead[p.topic] || err != nil || !at.isOutdated(s.start)
		}
	}
	for _, p := range s.partitions {
		if !isRead[p.topic] {
			unread = append(unread, p.address)
		}
	}
	s.mu.Unlock()
	ends, err := listOffsets(ctx, s.client, stableEnd, unread...)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, a := range unread {
		origin := position{cursor: cursor{topicID: a.topicID, offset: ends[i], epoch: noEpoch}, start: startLatest}
		if origin.offset > 0 {
			origin.start = startLatestPastRecords
		}
		if p := s.byID[partitionID(a.topic, a.number)]; p != nil {
			p.origin = &origin
		}
	}
	return nil
}

// checkStarts handles a `start` that was changed after the positions were stored. A topic of
// which no record was read starts anew; any other goes on from its positions. The lock is held.
func (s *source) checkStarts() error {
	for rest := s.partitions; len(rest) > 0; {
		count := slices.IndexFunc(rest, func(p *partition) bool { return p.topic != rest[0].topic })
		if count < 0 {
			count = len(rest)
		}
		if err := s.checkTopicStart(rest[:count]); err != nil {
			return err
		}
		rest = rest[count:]
	}
	return nil
}

func (s *source) checkTopicStart(partitions []*partition) error {
	startedUnder := func(mode startMode) bool {
		return slices.ContainsFunc(partitions, func(p *partition) bool { return p.at.start == mode })
	}
	isRead := slices.ContainsFunc(partitions, func(p *partition) bool { return p.emitted != nil && !p.at.isOutdated(s.start) })
	for _, p := range partitions {
		p.isRestarting = !isRead && p.emitted != nil
	}
	switch topic := partitions[0].topic; {
	case !isRead || s.hasListed:
	case s.start == startEarliest && startedUnder(startLatestPastRecords):
		return stopWithWays(fmt.Sprintf("topic %q was first read under `start: latest`, so `start: earliest` cannot bring back the records that were passed over", topic),
			"put `start: latest` back, to go on from the last record read",
			"run `tridentctl state reset` to forget all state and read what the topics hold now, which loses the results of any input that is gone")
	case s.start == startLatest && startedUnder(startEarliest):
		s.log.Warn(fmt.Sprintf("topic %q was first read under `start: earliest`, so `start: latest` passes over nothing; it goes on from the last record read", topic))
	}
	return nil
}
