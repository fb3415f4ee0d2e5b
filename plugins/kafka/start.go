package kafka

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/timefmt"
)

// startMode is the `start` under which a partition was first read. Its values are stored.
type startMode uint8

const (
	startUnknown startMode = iota // a position of version 1 does not say
	startEarliest
	startLatest
	startLatestPastRecords // startLatest, in a partition that was not empty
	startAtTime
)

// start is a value of `start`.
type start struct {
	mode startMode
	ms   int64 // of startAtTime, since 1970
}

func readStart(v config.Value) start {
	switch v.Text() {
	case "earliest":
		return start{mode: startEarliest}
	case "latest":
		return start{mode: startLatest}
	}
	iso, _ := timefmt.New("", "") // the default format is valid
	ns, err := iso.Parse([]byte(v.Text()))
	if (err != nil || ns < 0) && v.IsValid() {
		v.Errorf("`start` is earliest, latest, or a time from 1970 on such as 2026-01-01T00:00:00Z%s", config.Suggest(v.Text(), []string{"earliest", "latest"}))
	}
	return start{startAtTime, (ns + 999_999) / 1e6}
}

func (s start) String() string {
	switch s.mode {
	case startEarliest:
		return "start: earliest"
	case startAtTime:
		return "start: " + time.UnixMilli(s.ms).UTC().Format(time.RFC3339Nano)
	default:
		return "start: latest"
	}
}

// isFrom reports whether a stored start may have been made under a setting.
func (s start) isFrom(setting start) bool {
	return s == setting || s.mode == startUnknown || s.mode == startLatestPastRecords && setting.mode == startLatest
}

// passedOver reports whether a stored start may have left out records that a setting asks for.
func (s start) passedOver(setting start) bool {
	if s.mode == startAtTime {
		return setting.mode == startEarliest || setting.mode == startAtTime && setting.ms < s.ms
	}
	return s.mode == startLatestPastRecords && setting.mode != startLatest
}

// isOutdated reports whether a position is no more than the start that another `start` chose.
func (p position) isOutdated(setting start) bool { return p.records == 0 && !p.start.isFrom(setting) }

// startOffsets returns where partitions start under `latest` or a time.
func (s *source) startOffsets(ctx context.Context, partitions []address) ([]int64, error) {
	// The ends come first, so that a record which arrives between the two requests is not passed over.
	offsets, err := listOffsets(ctx, s.client, stableEnd, partitions...)
	if err != nil || s.start.mode != startAtTime {
		return offsets, err
	}
	if len(partitions) > 0 && s.start.ms > time.Now().UnixMilli() {
		return nil, stopf("`%s` is in the future, so no offset has that time yet; use `start: latest`, and filter by a field with `meta: time`", s.start)
	}
	timed, err := listOffsets(ctx, s.client, bound{timestamp: s.start.ms, isolation: readCommitted}, partitions...)
	for i, offset := range timed {
		if offset >= 0 {
			offsets[i] = offset
		}
	}
	return offsets, err
}

// findStarts sets where the topics that no run has read start. A partition that is added
// to a topic later is read from its first record, since all that it holds is new.
func (s *source) findStarts(ctx context.Context, positions map[string]plugins.Position) error {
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
	offsets, err := s.startOffsets(ctx, unread)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, a := range unread {
		origin := position{cursor: cursor{topicID: a.topicID, offset: offsets[i], epoch: noEpoch}, start: s.start}
		if origin.offset > 0 && s.start.mode == startLatest {
			origin.start.mode = startLatestPastRecords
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
	isRead := slices.ContainsFunc(partitions, func(p *partition) bool { return p.emitted != nil && !p.at.isOutdated(s.start) })
	for _, p := range partitions {
		p.isRestarting = !isRead && p.emitted != nil
	}
	if !isRead || s.hasListed {
		return nil
	}
	topic := partitions[0].topic
	if i := slices.IndexFunc(partitions, func(p *partition) bool { return p.at.start.passedOver(s.start) }); i >= 0 {
		first := partitions[i].at.start
		return stopWithWays(fmt.Sprintf("topic %q was first read under `%s`, so `%s` cannot bring back the records that were passed over", topic, first, s.start),
			fmt.Sprintf("put `%s` back, to go on from the last record read", first),
			"run `tridentctl state reset` to forget all state and read what the topics hold now, which loses the results of any input that is gone")
	}
	if i := slices.IndexFunc(partitions, func(p *partition) bool { return !p.at.start.isFrom(s.start) }); i >= 0 && s.start.mode != startEarliest {
		s.log.Warn(fmt.Sprintf("topic %q was first read under `%s`, so `%s` passes over nothing; it goes on from the last record read", topic, partitions[i].at.start, s.start))
	}
	return nil
}
