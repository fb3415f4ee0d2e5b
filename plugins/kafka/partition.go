package kafka

import (
	"bytes"
	"time"

	"tridentctl/plugins"
)

const (
	// answerLifetime is how long a fetch that reached the end counts as being caught up. A broker that has
	// gone silent takes longer than this to time out.
	answerLifetime = 6 * longPoll
	// emptyFetchLimit is how many empty fetches in a row, below the log's end, call for an explanation.
	emptyFetchLimit = 3
	unknownEnd      = -1
)

// partition is what a source knows of one partition. The source's lock guards it.
type partition struct {
	address  // its leader is noLeader after an error, until the brokers are asked again
	id, name string
	decoding *decoding

	isPositioned bool             // the engine has said where it is
	origin       *position        // where it starts without a position; nil until that is known
	at           position         // after what has been emitted
	emitted      plugins.Position // the same, as the engine has it

	queue   []batch
	queued  int    // bytes
	fetched cursor // after the queue
	failure error  // stops the run once the queue is empty
	fetchStatus

	listed offsetRange // as last measured for Backlog

	isUnserved   bool // it had records in the last listing, but the batch was full before its turn
	isRestarting bool // the last listing told the engine to forget its position
}

// fetchStatus is what the last fetches told of a partition's end.
type fetchStatus struct {
	hasAnswer  bool      // since the last jump
	answeredAt time.Time // zero after an error
	advancedAt time.Time // when a fetch last moved the offset
	blockedAt  time.Time // when an open transaction began to hold up a drain
	stable     int64     // the last stable offset: where the first open transaction starts, or else end
	end        int64     // the high watermark
	drainTo    int64     // the high watermark when the run began

	// emptyFetches counts those in a row that had room for a record and gave none, below the stable offset.
	emptyFetches int
	// isCompactedToEnd is set once compaction is known to explain the empty fetches.
	isCompactedToEnd bool
	warnedAt         time.Time // of empty fetches
}

// seek makes a partition go on from a position, unless it is there already.
func (p *partition) seek(to plugins.Position, start start) (err error) {
	if p.isPositioned && bytes.Equal(to, p.emitted) {
		return nil
	}
	at := position{cursor: cursor{topicID: p.topicID, epoch: noEpoch}, start: start}
	if to != nil {
		if at, err = decodePosition(to); err != nil {
			return err
		}
	} else if p.origin != nil {
		at = *p.origin
	}
	p.isPositioned, p.at, p.emitted, p.queue, p.queued, p.failure = true, at, to, nil, 0, nil
	p.jump(at.cursor)
	return nil
}

// jump sets where the next fetch starts.
func (p *partition) jump(to cursor) {
	p.fetched, p.hasAnswer, p.answeredAt = to, false, time.Time{}
	p.emptyFetches, p.isCompactedToEnd = 0, false
}

// isFindingStart reports whether the partition is still looking for its earliest offset.
func (p *partition) isFindingStart() bool { return p.emitted == nil && p.origin == nil }

// accept takes an answer with no error. If others had records, this one may have been left no room.
func (p *partition) accept(a answer, batches []batch, next cursor, othersHadRecords bool) {
	if p.isFindingStart() {
		p.at.cursor = p.fetched
		p.origin = new(p.at)
	}
	previousStable := p.stable
	p.hasAnswer, p.answeredAt, p.stable, p.end = true, time.Now(), a.LastStableOffset, a.HighWatermark
	if p.stable < 0 {
		p.stable = p.end
	}
	if next != p.fetched {
		p.advancedAt = p.answeredAt
	}
	switch {
	case next != p.fetched || next.offset >= p.stable:
		p.emptyFetches, p.isCompactedToEnd = 0, false
	case p.isCompactedToEnd && p.stable != previousStable: // there are new records
		p.emptyFetches, p.isCompactedToEnd = 0, false
	case !othersHadRecords:
		p.emptyFetches++
	}
	for _, b := range batches {
		p.queued += len(b.raw)
	}
	p.queue, p.fetched = append(p.queue, batches...), next
}

// hasFetchedAll reports whether no committed record was left at the last answer.
func (p *partition) hasFetchedAll() bool {
	return p.fetched.offset >= p.stable || p.isCompactedToEnd
}

// isBlocked reports whether an open transaction keeps the partition from moving. One that
// is open only in passing, as a busy producer's always is, does not count.
func (p *partition) isBlocked() bool { return p.stable < p.end && time.Since(p.advancedAt) > longPoll }

// hasDrained reports whether all that was there when the run began has been fetched. It takes
// an answer to a fetch, since only that shows whether the position is still in the log.
func (p *partition) hasDrained() bool {
	return p.drainTo != unknownEnd && p.fetched.offset >= p.drainTo && p.hasAnswer
}

// hasUnemitted reports whether an emission would give records or move the position.
func (p *partition) hasUnemitted() bool {
	return len(p.queue) > 0 || p.at.cursor != p.fetched || p.emitted == nil && p.origin != nil
}

func (p *partition) progress(drain bool) plugins.Progress {
	isAtEnd := p.hasDrained()
	if !drain {
		isAtEnd = time.Since(p.answeredAt) < answerLifetime && p.hasFetchedAll() && !p.isBlocked()
	}
	if isAtEnd && !p.hasUnemitted() && p.failure == nil && !p.isRestarting {
		return plugins.CaughtUp
	}
	return plugins.Ready
}

// take removes what one emission holds from the queue, and moves the position past it.
func (p *partition) take(limit plugins.Limit) ([]batch, error) {
	var taken []batch
	size, rows := 0, 0
	for len(p.queue) > 0 && (size == 0 || size < limit.Bytes) && (limit.Rows == 0 || rows < limit.Rows) {
		b := p.queue[0]
		if limit.Rows > 0 && rows+b.records > limit.Rows {
			var err error
			if b, p.queue[0], err = b.cut(limit.Rows - rows); err != nil {
				return nil, err
			}
		} else {
			p.queue[0], p.queue, p.queued = batch{}, p.queue[1:], p.queued-len(b.raw)
		}
		taken, size, rows, p.at.cursor = append(taken, b), size+b.size, rows+b.records, b.to
	}
	if p.at.records += int64(rows); len(p.queue) == 0 {
		p.at.cursor = p.fetched
	}
	return taken, nil
}
