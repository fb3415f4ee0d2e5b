package kafka

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"tridentctl/plugins"
	"tridentctl/plugins/internal/replay"
)

// committedTopics reads topics again up to their committed positions. A position has the number of
// records that were read before it, so any that are gone show in the count.
type committedTopics struct {
	*spout
	env      plugins.ReplayEnv
	client   *kgo.Client
	replayed replay.Source
	buffered []*committedLog // those with a queue, the least recently read first
}

// committedLog is the part of a partition that committed batches have read.
type committedLog struct {
	partition
	topics     *committedTopics
	first, end position
}

func (s *spout) OpenReplay(ctx context.Context, env plugins.ReplayEnv) (plugins.OpaqueSource, error) {
	client, err := s.cluster.newClient()
	if err != nil {
		return nil, err
	}
	background, cancel := context.WithCancel(context.WithoutCancel(ctx))
	t := &committedTopics{spout: s, env: env, client: client}
	t.replayed.OnClose = func() {
		cancel()
		client.Close()
	}
	shared := decoding{input: s.input, meta: s.meta, background: background, log: cmp.Or(env.Log, slog.New(slog.DiscardHandler)), needed: env.Needed}
	if err := t.addAll(ctx, shared); err != nil {
		return nil, errors.Join(s.cluster.explain(err), t.replayed.Close())
	}
	return &t.replayed, nil
}

func (t *committedTopics) addAll(ctx context.Context, shared decoding) error {
	unfound := maps.Clone(t.env.Committed)
	for _, topic := range t.topics {
		found, err := locateAtStart(ctx, t.cluster, t.client, topic, false)
		if err != nil {
			return err
		}
		starts, err := listOffsets(ctx, t.client, logStart, found...)
		if err != nil {
			return err
		}
		for i, a := range found {
			delete(unfound, partitionID(a.topic, a.number))
			if err := t.add(ctx, a, starts[i], shared); err != nil {
				return err
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(unfound)) {
		if at, err := decodePosition(unfound[id]); err != nil {
			return stop{err}
		} else if at.records > 0 {
			t.env.Gone(fmt.Sprintf("partition %s no longer exists, or `topics` no longer has it", id))
		}
	}
	return nil
}

func (t *committedTopics) add(ctx context.Context, a address, logStart int64, d decoding) (err error) {
	d.topic, d.partition = a.topic, a.number
	l := &committedLog{partition: partition{address: a, id: partitionID(a.topic, a.number), decoding: &d}, topics: t}
	listed := replay.Partition{ID: l.id, Name: a.String(), AtEnd: plugins.CaughtUp}
	if stored := t.env.Committed[l.id]; stored != nil {
		if l.end, err = decodePosition(stored); err != nil {
			return stop{err}
		}
	}
	switch {
	case l.end.records == 0:
	case l.end.topicID.contradicts(a.topicID):
		t.env.Gone(fmt.Sprintf("%s was read before the topic was deleted and created again, or in another cluster", a))
	default:
		listed.Read, listed.Left, err = l.emit, l.left, l.findFirst(ctx, logStart)
	}
	t.replayed.Add(listed)
	return err
}

func (l *committedLog) reportShort() {
	l.topics.env.Gone(fmt.Sprintf("%s no longer has all the %d records that were read before offset %d, as after retention or compaction",
		l.address, l.end.records, l.end.offset))
}

// findFirst sets where the records that were read begin. A position does not say where
// `start: latest` or a time fell, so that is found by counting back from it.
func (l *committedLog) findFirst(ctx context.Context, logStart int64) error {
	l.first = position{cursor: cursor{topicID: l.topicID, offset: logStart, epoch: noEpoch}}
	mode := cmp.Or(l.end.start.mode, l.topics.start.mode)
	if l.end.offset-logStart < l.end.records {
		l.reportShort()
		return nil
	} else if mode == startEarliest {
		return nil
	}
	wanted, to := l.end.records, l.end.offset
	for width := wanted; to > logStart; width *= 2 {
		from := max(logStart, to-width)
		count, _, err := l.count(ctx, from, to, -1)
		if err != nil {
			return err
		}
		if count >= wanted {
			_, l.first.offset, err = l.count(ctx, from, to, count-wanted)
			return cmp.Or(err, l.checkUncompacted(ctx))
		}
		wanted, to = wanted-count, from
	}
	l.reportShort()
	return nil
}

// checkUncompacted makes sure that no record which was passed over stands in for one that compaction took.
func (l *committedLog) checkUncompacted(ctx context.Context) error {
	if l.end.offset-l.first.offset == l.end.records {
		return nil
	}
	config, err := readTopicConfig(ctx, l.topics.client, l.topic)
	if config.isCompacted {
		l.topics.env.Gone(fmt.Sprintf("%s is compacted and was not read from its earliest record, so it cannot be told which were read", l.address))
	}
	return err
}

// count counts the records between two offsets, and returns the offset that it has reached. It stops
// after most of them, unless that is negative.
func (l *committedLog) count(ctx context.Context, from, to, most int64) (count, reached int64, err error) {
	for at := (cursor{topicID: l.topicID, offset: from, epoch: noEpoch}); at.offset < to && count != most; {
		var batches []batch
		if batches, at, err = l.fetchBefore(ctx, at, to); err != nil {
			return 0, 0, err
		}
		for _, b := range batches {
			if most >= 0 && count+int64(b.records) > most {
				_, rest, err := b.cut(int(most - count))
				return most, rest.from, err
			}
			count += int64(b.records)
		}
		from = at.offset
	}
	return count, from, nil
}

// fetchBefore returns the next batches before an offset, and where to go on. That is the offset if no more can be had.
func (l *committedLog) fetchBefore(ctx context.Context, at cursor, to int64) (before []batch, next cursor, err error) {
	if l.leader == noLeader {
		found, err := locate(ctx, l.topics.client, l.topic, false)
		if err != nil {
			return nil, at, err
		}
		if int(l.number) >= len(found) || found[0].topicID.contradicts(l.topicID) {
			return nil, at, stopf("topic %q was deleted while it was being read again", l.topic)
		}
		l.address = found[l.number]
	}
	a, err := fetchOne(ctx, l.topics.client, readCommitted, want{l.address, at})
	if isAny(err, kerr.OffsetOutOfRange, errDiverged) {
		return nil, at, stopf("%s lost records while it was being read again; try once more", l.address)
	} else if err != nil {
		l.leader = noLeader
		return nil, at, err
	}
	batches, next, err := committedBatches(a, at)
	for _, b := range batches {
		if b, err = b.within(at.offset, to); err != nil {
			break
		} else if b.records > 0 {
			before = append(before, b)
		}
	}
	if next == at || next.offset > to {
		next.offset = to
	}
	return before, next, err
}

func (l *committedLog) left(from plugins.Position) plugins.Backlog {
	at, _ := decodePosition(from) // nil is the only bad one, and has no records
	return plugins.Backlog{Records: max(l.end.records-at.records, 0)}
}

func (l *committedLog) emit(ctx context.Context, from plugins.Position, limit plugins.Limit) (_ plugins.Emission, err error) {
	if !l.isPositioned || !bytes.Equal(from, l.emitted) {
		l.origin, l.isPositioned = &l.first, false
		if err := l.seek(from, start{}); err != nil {
			return plugins.Emission{}, err
		}
	}
	for len(l.queue) == 0 && l.fetched.offset < l.end.offset {
		if l.queue, l.fetched, err = l.fetchBefore(ctx, l.fetched, l.end.offset); err != nil {
			l.isPositioned = false
			return plugins.Emission{}, l.topics.cluster.explain(fmt.Errorf("%s: %w", l.decoding.where(l.at.offset), err))
		}
	}
	batches, err := l.take(limit)
	if err != nil {
		return plugins.Emission{}, fmt.Errorf("%s: %w", l.decoding.where(l.at.offset), err)
	}
	l.topics.limitQueues(l)
	emission := plugins.Emission{Pieces: l.decoding.pieces(batches), To: l.at.encode()}
	if len(l.queue) == 0 && l.at.offset >= l.end.offset {
		// A later leader's records stand where the log was cut back.
		if l.at.records < l.end.records || len(batches) > 0 && l.end.epoch != noEpoch && batches[len(batches)-1].to.epoch > l.end.epoch {
			l.reportShort()
		}
		emission.To, emission.Progress = l.topics.env.Committed[l.id], plugins.CaughtUp
	}
	l.emitted = emission.To
	return emission, nil
}

// limitQueues keeps what has been fetched ahead within the spout's buffer, at the cost of fetching it again.
func (t *committedTopics) limitQueues(latest *committedLog) {
	t.buffered = slices.DeleteFunc(t.buffered, func(l *committedLog) bool { return l == latest || len(l.queue) == 0 })
	if len(t.buffered) > t.env.BufferBytes/maxFetchBytes {
		t.buffered[0].queue, t.buffered[0].isPositioned, t.buffered = nil, false, t.buffered[1:]
	}
	t.buffered = append(t.buffered, latest)
}
