package spout

import (
	"math"
	"time"

	"tridentctl/executor/internal/operator/read"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// stallLimit is how long a spout that is ready, yet gives nothing, still holds others back.
const stallLimit = time.Second

// Watermarks has each spout's progress in event time.
type Watermarks = map[*topology.Spout]read.Watermark

// Aligner does watermark alignment: it holds back the spouts and partitions that are ahead
// in event time, since windows and joins must keep all that one input is ahead by. An input
// is only held back after it has given a batch's worth of bytes, so small and live inputs
// are read in the order in which they are listed.
type Aligner struct {
	// Watermarks is what the decisions go by. The batch group keeps it up to date.
	Watermarks Watermarks

	allowance int                          // the bytes that an input may give before it is held back
	spouts    map[*topology.Spout]*aligned // those with partitions, and a watermark that something waits for
}

// aligned is what an Aligner knows of one spout.
type aligned struct {
	ready        bool
	stalledSince time.Time      // zero if it gave input when it last could
	bytesAhead   int            // given since it was last ahead of no other
	bytesRead    map[string]int // given by each partition since it last had no more
}

// NewAligner returns an aligner for batches of the given size.
func NewAligner(batchBytes int) *Aligner {
	return &Aligner{allowance: batchBytes, spouts: map[*topology.Spout]*aligned{}}
}

// Add puts a spout under alignment, if it needs that.
func (a *Aligner) Add(spout *topology.Spout, executor Executor) {
	reader, hasPartitions := executor.(interface{ orderBy(func(string) int64) })
	if hasPartitions && spout.Watermark != nil && spout.Watermark.Timeline.Used {
		a.spouts[spout] = &aligned{bytesRead: map[string]int{}}
		reader.orderBy(func(partition string) int64 { return a.rank(spout, partition) })
	}
}

// IsActive reports whether any spout is under alignment.
func (a *Aligner) IsActive() bool { return len(a.spouts) > 0 }

// rank orders partitions by event time. Those that have not used their allowance come
// first, since a partition that has not been started holds the watermark back.
func (a *Aligner) rank(spout *topology.Spout, partition string) int64 {
	if a.spouts[spout].bytesRead[partition] < a.allowance {
		return math.MinInt64
	}
	if at, known := a.Watermarks[spout].Partitions[partition]; known && at > math.MinInt64 {
		return at
	}
	return math.MinInt64 + 1
}

// HoldsBack reports whether a spout is to give a batch no new input. In a replay all are
// held back, since a spout with no metadata for the txid may have been at the first attempt.
func (a *Aligner) HoldsBack(spout *topology.Spout, replay bool) bool {
	s := a.spouts[spout]
	return s != nil && len(a.spouts) > 1 && (replay || s.bytesAhead >= a.allowance && a.isAhead(spout))
}

// isAhead reports whether another spout is behind, and has input to catch up with.
// The spout that is furthest behind is never ahead, so one always goes on.
func (a *Aligner) isAhead(spout *topology.Spout) bool {
	for other, s := range a.spouts {
		moving := s.ready && (s.stalledSince.IsZero() || time.Since(s.stalledSince) < stallLimit)
		if moving && a.Watermarks[other].At < a.Watermarks[spout].At {
			return true
		}
	}
	return false
}

// Observe takes note of what a spout gave a batch.
func (a *Aligner) Observe(spout *topology.Spout, given *Emitted, heldBack bool) {
	s := a.spouts[spout]
	if s == nil {
		return
	}
	s.ready = Progress(given.Source) == plugins.Ready
	if len(given.Pieces) > 0 || !s.ready {
		s.stalledSince = time.Time{}
	} else if !heldBack && s.stalledSince.IsZero() {
		s.stalledSince = time.Now()
	}
	s.bytesAhead += given.Bytes
	if !a.isAhead(spout) {
		s.bytesAhead = 0
	}
	for _, piece := range given.Pieces {
		s.bytesRead[piece.Partition] += piece.Size()
	}
	stillReady := make(map[string]int, len(s.bytesRead))
	for _, partition := range given.Source.Partitions {
		if bytes := s.bytesRead[partition.ID]; bytes > 0 && partition.Progress == plugins.Ready {
			stillReady[partition.ID] = bytes
		}
	}
	s.bytesRead = stillReady
}
