package executor

import (
	"math"
	"time"

	"tridentctl/executor/internal/operator/read"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// laggardPatience is how long a spout that is ready, yet gives nothing, still holds others back.
const laggardPatience = time.Second

// pacer keeps a group's inputs abreast in event time, since windows and joins hold
// all that one is ahead by. It leaves an input alone until that has a batch's worth
// of bytes to answer for, so small and live inputs are read as they are listed.
type pacer struct {
	slack   int                        // in bytes
	spouts  map[*topology.Spout]*paced // those with partitions, and a watermark that something waits for
	reaches map[*topology.Spout]read.Watermark
	recent  []*batch // the last ones started, whose reaches are not yet in use
}

// paced is what a pacer knows of one spout.
type paced struct {
	ready       bool
	barrenSince time.Time      // zero if it gave input when it last could
	lead        int            // bytes given since it was last ahead of no other
	streaks     map[string]int // bytes given by each partition since it last had no more
}

func newPacer(slack int) *pacer { return &pacer{slack: slack, spouts: map[*topology.Spout]*paced{}} }

func (p *pacer) add(spout *topology.Spout, executor spoutExecutor) {
	reader, hasPartitions := executor.(interface{ orderBy(func(string) int64) })
	if hasPartitions && spout.Watermark != nil && spout.Watermark.Timeline.Used {
		p.spouts[spout] = &paced{streaks: map[string]int{}}
		reader.orderBy(func(partition string) int64 { return p.rank(spout, partition) })
	}
}

func (p *pacer) rewind(committed map[*topology.Spout]read.Watermark) {
	p.reaches, p.recent = committed, nil
}

func (p *pacer) started(b *batch) {
	if len(p.spouts) > 0 {
		p.recent = append(p.recent, b)
	}
}

// advance comes before an offer, and takes up the reaches of the last batch that is
// sure to be applied by then. Later ones would make the cut of batches depend on timing.
func (p *pacer) advance() {
	if len(p.recent) < maxUnapplied {
		return
	}
	if <-p.recent[0].applied; p.recent[0].logged {
		p.reaches = p.recent[0].reaches
	}
	p.recent = p.recent[1:]
}

// rank puts the partition that is furthest behind first. Before it come those that
// have not had their slack: they hold the watermark back until they are started.
func (p *pacer) rank(spout *topology.Spout, partition string) int64 {
	if p.spouts[spout].streaks[partition] < p.slack {
		return math.MinInt64
	}
	if at, known := p.reaches[spout].Partitions[partition]; known && at > math.MinInt64 {
		return at
	}
	return math.MinInt64 + 1
}

// holdsBack reports whether a spout is to give a batch no new input. In a replay
// none does, since one that has nothing recorded may have been held back before.
func (p *pacer) holdsBack(spout *topology.Spout, replay bool) bool {
	s := p.spouts[spout]
	return s != nil && len(p.spouts) > 1 && (replay || s.lead >= p.slack && p.isAhead(spout))
}

// isAhead reports whether another spout is behind, and has input to catch up with.
// That is never so for the hindmost of those, which therefore always goes on.
func (p *pacer) isAhead(spout *topology.Spout) bool {
	for other, s := range p.spouts {
		moving := s.ready && (s.barrenSince.IsZero() || time.Since(s.barrenSince) < laggardPatience)
		if moving && p.reaches[other].At < p.reaches[spout].At {
			return true
		}
	}
	return false
}

// gave takes note of a spout's share.
func (p *pacer) gave(spout *topology.Spout, given *share, heldBack bool) {
	s := p.spouts[spout]
	if s == nil {
		return
	}
	s.ready = progress(given.source) == plugins.Ready
	if len(given.pieces) > 0 || !s.ready {
		s.barrenSince = time.Time{}
	} else if !heldBack && s.barrenSince.IsZero() {
		s.barrenSince = time.Now()
	}
	if s.lead += given.bytes; !p.isAhead(spout) {
		s.lead = 0
	}
	for _, piece := range given.pieces {
		s.streaks[piece.Partition] += piece.Size()
	}
	streaks := make(map[string]int, len(s.streaks))
	for _, partition := range given.source.Partitions {
		if bytes := s.streaks[partition.ID]; bytes > 0 && partition.Progress == plugins.Ready {
			streaks[partition.ID] = bytes
		}
	}
	s.streaks = streaks
}

// reaches reads the group's watermarks between two batches.
func (g *group) reaches() map[*topology.Spout]read.Watermark {
	g.engine.mu.RLock()
	defer g.engine.mu.RUnlock()
	return read.Watermarks(g.program, g.engine.contents)
}
