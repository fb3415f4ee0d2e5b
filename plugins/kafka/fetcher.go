package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"tridentctl/plugins"
)

const (
	// readAheadBytes bounds all queues together, but for one answer from each broker.
	readAheadBytes = 32 << 20
	longPoll       = 500 * time.Millisecond
	shortPoll      = 50 * time.Millisecond
	// drainTransactionWait is how long a drain waits for a transaction that was open when it began.
	drainTransactionWait = 5 * time.Second
)

// fetcher reads the partitions that one broker leads.
type fetcher struct {
	*source
	broker int32
	signal chan struct{}
	turn   int
}

// request is one round of a fetcher.
type request struct {
	partitions []*partition
	wants      []want
	wait       time.Duration
}

func (r *request) add(p *partition, w want) {
	r.partitions, r.wants = append(r.partitions, p), append(r.wants, w)
}

func (r *request) addresses() []address {
	addresses := make([]address, len(r.wants))
	for i, w := range r.wants {
		addresses[i] = w.address
	}
	return addresses
}

func (f *fetcher) run() {
	for f.background.Err() == nil {
		r := f.plan()
		if len(r.wants) == 0 {
			pause(f.background, refreshEvery, f.signal)
			continue
		}
		if err := f.findDrainEnds(r); err != nil {
			f.fail(r, err)
			continue
		}
		began := time.Now()
		answers, err := fetch(f.background, f.client, fetchOptions{wait: r.wait, isolation: readCommitted}, r.wants...)
		if err != nil {
			f.fail(r, err)
			continue
		}
		hadRecords := slices.ContainsFunc(answers, func(a answer) bool { return a != nil && len(a.RecordBatches) > 0 })
		var outOfRange request
		for i, a := range answers {
			if a == nil {
				continue
			}
			if err := f.apply(r.partitions[i], r.wants[i], a, hadRecords); err != nil {
				outOfRange.add(r.partitions[i], r.wants[i])
			}
		}
		f.explainEmptyFetches(r)
		if len(outOfRange.wants) > 0 {
			f.findGaps(outOfRange)
		} else if !hadRecords {
			pause(f.background, shortPoll-time.Since(began), f.signal)
		}
	}
}

// plan picks the partitions that have room.
func (f *fetcher) plan() request {
	f.mu.Lock()
	defer f.mu.Unlock()
	queued := 0
	for _, p := range f.partitions {
		queued += p.queued
	}
	r, all := request{wait: longPoll}, f.partitions
	room := min(readAheadBytes, cmp.Or(f.env.BufferBytes, readAheadBytes))
	if queued >= room || f.failure != nil {
		return r
	}
	// A broker fills its answer in the order asked, so each partition gets to be first.
	f.turn++
	emptyFetches := 0
	for i := range all {
		switch p := all[(i+f.turn)%len(all)]; {
		case p.leader != f.broker || !p.isPositioned || p.failure != nil || f.env.Drain && p.hasDrained():
		case p.queued >= max(minPartitionBytes, room/len(all)):
			r.wait = 0 // a long poll of the others would keep this one waiting
		default:
			r.add(p, want{p.address, p.fetched})
			if !p.isCompactedToEnd {
				emptyFetches = max(emptyFetches, p.emptyFetches)
			}
			if p.answeredAt.IsZero() {
				r.wait = 0
			}
		}
	}
	if emptyFetches > 0 {
		r.wait = pollAfter(emptyFetches)
	}
	return r
}

// findDrainEnds learns where a drain ends in the partitions that are new to it. A fetch tells
// that too, but a new leader may put it too early there, while it refuses ListOffsets until it is sure.
func (f *fetcher) findDrainEnds(r request) error {
	var unknown request
	f.mu.Lock()
	for i, p := range r.partitions {
		if f.env.Drain && p.drainTo == unknownEnd {
			unknown.add(p, r.wants[i])
		}
	}
	f.mu.Unlock()
	ends, err := listOffsets(f.background, f.client, logEnd, unknown.addresses()...)
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, end := range ends {
		unknown.partitions[i].drainTo = end
	}
	return err
}

func (f *fetcher) fail(r request, cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range r.partitions {
		p.leader, p.answeredAt = noLeader, time.Time{}
	}
	f.report(fmt.Errorf("broker %d: %w", f.broker, cause))
}

// apply takes one partition's answer. It returns an error only if the offset is out of range.
func (f *fetcher) apply(p *partition, w want, a answer, othersHadRecords bool) error {
	var batches []batch
	var next cursor
	err := errorOf(a)
	if err == nil {
		batches, next, err = committedBatches(a, w.from)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case p.fetched != w.from: // the engine went back meanwhile
	case errors.Is(err, kerr.OffsetOutOfRange):
		return err
	case errors.Is(err, errDiverged):
		f.handleTruncation(p, min(a.DivergingEpoch.EndOffset, w.from.offset))
	case err != nil:
		f.suspend(p, err)
	default:
		was := p.progress(f.env.Drain)
		f.answers++
		p.accept(a, batches, next, othersHadRecords)
		f.limitDrain(p)
		if p.hasUnemitted() || was == plugins.Ready && p.progress(f.env.Drain) == plugins.CaughtUp {
			f.env.Wake()
		}
	}
	return nil
}

// limitDrain ends a drain at a transaction that stays open, or where compaction left nothing more.
func (f *fetcher) limitDrain(p *partition) {
	if !f.env.Drain || p.drainTo == unknownEnd || p.hasDrained() || !p.hasFetchedAll() {
		return
	}
	if p.blockedAt.IsZero() {
		p.blockedAt = time.Now()
	}
	switch {
	case p.stable >= p.drainTo:
		p.drainTo = p.fetched.offset
	case p.stable < p.end && time.Since(p.blockedAt) >= drainTransactionWait:
		p.drainTo = p.fetched.offset
		f.log.Warn(fmt.Sprintf("%s: a transaction is still open at offset %d, so what follows is left for a later run", p.address, p.stable))
	}
}

// findGaps asks where the logs of partitions with offsets out of range start and end.
func (f *fetcher) findGaps(r request) {
	addresses := r.addresses()
	var ends []int64
	starts, err := listOffsets(f.background, f.client, logStart, addresses...)
	if err == nil {
		ends, err = listOffsets(f.background, f.client, logEnd, addresses...)
	}
	if err != nil {
		f.fail(r, err)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	var deletedStarts []*partition
	for i, p := range r.partitions {
		switch at := r.wants[i].from; {
		case p.fetched != at:
		case at.offset < starts[i]:
			if p.isFindingStart() {
				deletedStarts = append(deletedStarts, p)
			}
			f.handleDeletion(p, starts[i])
		case at.offset > ends[i] || at.epoch > p.leaderEpoch && p.leaderEpoch != noEpoch:
			f.handleTruncation(p, min(ends[i], at.offset))
		default:
			f.suspend(p, kerr.OffsetOutOfRange)
		}
	}
	f.warnOfDeletedStarts(deletedStarts)
}
