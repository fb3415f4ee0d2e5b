package kafka

import (
	"bytes"
	"time"

	"tridentctl/plugins"
)

const (
	// trustFor is how long an answer vouches for a partition's end. A broker that has
	// gone silent takes longer than this to time out.
	trustFor = 6 * longPoll
	// barrenAnswers in a row show that compaction left nothing between an offset and the end.
	barrenAnswers = 3
	unknownEnd    = -1
)

// partition is what a source knows of one partition. The source's lock guards it.
type partition struct {
	address  // its leader is noLeader after trouble, until the brokers are asked again
	id, name string
	decoding *decoding

	isPlaced bool             // the engine has said where it is
	origin   *cursor          // where it starts without a position; nil until that is known
	at       position         // after what has been emitted
	emitted  plugins.Position // the same, as the engine has it

	queue   []batch
	queued  int    // bytes
	fetched cursor // after the queue
	failure error  // stops the run once the queue is empty
	tail

	isDue bool // it had records in the last listing, and was not asked for them
}

// tail is what the last answers told of a partition's end.
type tail struct {
	heard   time.Time // zero after trouble
	stable  int64     // where the first open transaction starts, or else end
	end     int64
	drainTo int64     // end, when it was first heard of
	moved   time.Time // when an answer last had something
	barren  int       // answers in a row with nothing, though there was room and the end was further on
	heldAt  time.Time // when an open transaction began to hold up a drain
}

// seek makes a partition go on from a position, unless it is there already.
func (p *partition) seek(to plugins.Position) (err error) {
	if p.isPlaced && bytes.Equal(to, p.emitted) {
		return nil
	}
	at := position{cursor: cursor{topicID: p.topicID, epoch: noEpoch}}
	if to != nil {
		if at, err = decodePosition(to); err != nil {
			return err
		}
	} else if p.origin != nil {
		at.cursor = *p.origin
	}
	p.isPlaced, p.at, p.emitted, p.queue, p.queued, p.failure = true, at, to, nil, 0, nil
	p.jump(at.cursor)
	return nil
}

// jump sets where the next fetch starts.
func (p *partition) jump(to cursor) {
	p.fetched, p.heard, p.barren = to, time.Time{}, 0
}

// isAdrift reports whether the partition is still looking for its earliest offset.
func (p *partition) isAdrift() bool { return p.emitted == nil && p.origin == nil }

// accept takes an answer with no error. If others had records, this one may have been left no room.
func (p *partition) accept(a answer, batches []batch, next cursor, othersHadRecords bool) {
	if p.isAdrift() {
		p.origin, p.at.cursor = new(p.fetched), p.fetched
	}
	wasStable := p.stable
	p.heard, p.stable, p.end = time.Now(), a.LastStableOffset, a.HighWatermark
	if p.stable < 0 {
		p.stable = p.end
	}
	if p.drainTo == unknownEnd {
		p.drainTo = p.end
	}
	switch {
	case next != p.fetched:
		p.moved, p.barren = p.heard, 0
	case next.offset >= p.stable || p.stable != wasStable:
		p.barren = 0
	case !othersHadRecords:
		p.barren++
	}
	for _, b := range batches {
		p.queued += len(b.raw)
	}
	p.queue, p.fetched = append(p.queue, batches...), next
}

// hasFetchedAll reports whether no committed record was left at the last answer.
func (p *partition) hasFetchedAll() bool {
	return p.fetched.offset >= p.stable || p.barren >= barrenAnswers
}

// isHeld reports whether an open transaction keeps the partition from moving. One that
// is open only in passing, as a busy producer's always is, does not count.
func (p *partition) isHeld() bool { return p.stable < p.end && time.Since(p.moved) > longPoll }

// hasDrained reports whether all that was there when the run began has been fetched.
func (p *partition) hasDrained() bool {
	return p.drainTo != unknownEnd && p.fetched.offset >= p.drainTo
}

func (p *partition) hasNews() bool {
	return len(p.queue) > 0 || p.at.cursor != p.fetched || p.emitted == nil && p.origin != nil
}

func (p *partition) progress(drain bool) plugins.Progress {
	isAtEnd := p.hasDrained()
	if !drain {
		isAtEnd = time.Since(p.heard) < trustFor && p.hasFetchedAll() && !p.isHeld()
	}
	if isAtEnd && !p.hasNews() && p.failure == nil {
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
