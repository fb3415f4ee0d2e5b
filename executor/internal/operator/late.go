package operator

import (
	"fmt"
	"time"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// lateness writes, counts and warns of the late tuples of one input of a node. One
// goroutine uses it at a time, during Apply.
type lateness struct {
	run      *Run
	node     *node
	timeline *topology.Timeline
	lane     *lane
	sink     *topology.Write // or nil
	writer   operator
	encode   consumer
	rows     view

	late, partly shortfall
}

// shortfall sums up some tuples that came after the frontier had passed.
type shortfall struct {
	tuples int64
	by     int64 // the most that the frontier would have had to stay back
	ended  bool  // the end of an earlier run's input had passed one
}

func (s *shortfall) add(other shortfall) {
	s.tuples, s.by, s.ended = s.tuples+other.tuples, max(s.by, other.by), s.ended || other.ended
}

// lateLog is what a node's runs share, to keep warnings apart.
type lateLog struct {
	untold shortfall
	told   int64 // the clock time of the last warning
	delay  time.Duration
}

// newLateness is for an operator's constructor. The sink may be nil.
func newLateness(r *Run, n *node, side int, timeline *topology.Timeline, sink *topology.Write) *lateness {
	l := &lateness{run: r, node: n, timeline: timeline, sink: sink}
	l.lane = &lane{run: r, order: (len(r.program.nodes) + len(r.lates)) * r.options.Workers.count()}
	r.rejects.open(l.lane)
	r.lates = append(r.lates, l)
	if sink != nil {
		end := &node{Node: n.inputs[side].Node, live: n.inputs[side].live, inputs: n.inputs[side : side+1]}
		l.lane.outputs = map[*node]consumer{end: func(*tuple.Chunk) error { return nil }}
		l.writer = newWrite(r, end, sink)
		l.encode = l.writer.open(l.lane, 0)
	}
	return l
}

// count notes tuples that are late, given the frontier before their batch. They would
// have been in time while it was below deadline.
func (l *lateness) count(tuples int, f frontier, deadline int64) {
	l.lane.counts.Late += int64(tuples)
	l.late.add(f.shortfall(tuples, deadline))
}

// countPartly is count for tuples that missed some of their windows, and are not late.
func (l *lateness) countPartly(tuples int, f frontier, deadline int64) {
	l.partly.add(f.shortfall(tuples, deadline))
}

func (f *frontier) shortfall(tuples int, deadline int64) shortfall {
	if deadline <= f.endedAt {
		return shortfall{tuples: int64(tuples), ended: true}
	}
	return shortfall{tuples: int64(tuples), by: shifted(distance(deadline, f.at), 1)}
}

// write sends rows of a chunk of the input to the sink, if there is one.
func (l *lateness) write(in *tuple.Chunk, rows []uint32) error {
	if l.sink == nil || len(rows) == 0 {
		return nil
	}
	return l.encode(l.rows.of(in, rows, nil))
}

func (l *lateness) reset() {
	l.late, l.partly = shortfall{}, shortfall{}
	if g, gathers := l.writer.(gatherer); gathers {
		g.reset()
	}
}

// warn tells of the first late tuples at once, and then of more when they need a longer
// delay, a minute has passed, or the input ends.
func (l *lateness) warn() {
	fate := "dropped, as no late: SINK is set"
	if l.sink != nil {
		fate = fmt.Sprintf("written to sink %q", l.sink.Sink.Name)
	}
	l.tell(&l.node.lateLog, l.late, "late", fate)
	l.tell(&l.node.partlyLog, l.partly, "partly late", "counted only in the windows still open")
}

func (l *lateness) tell(log *lateLog, batch shortfall, kind, fate string) {
	if log.untold.add(batch); log.untold.tuples == 0 {
		return
	}
	now, s := l.run.batch.Now, log.untold
	delay := roundedUp(shifted(int64(delayOf(l.timeline, map[*topology.Timeline]bool{})), s.by))
	if log.told != 0 && now < log.told+warningSpacing && delay <= log.delay && !l.run.inputEnded(l.node) {
		return
	}
	*log = lateLog{told: now, delay: max(delay, log.delay)}
	rows, them := "rows", "them"
	if s.tuples == 1 {
		rows, them = "row", "it"
	}
	message := fmt.Sprintf("%s: %d %s %s %s", l.node.Where, s.tuples, kind, rows, fate)
	if s.by > 0 {
		message += fmt.Sprintf("; a watermark with delay: %s would have kept %s", spellDuration(delay), them)
	}
	if s.ended {
		message += "; the end of an earlier run's input had closed that time, which run --drain leaves open"
	}
	l.run.log().Warn(message)
}

// delayOf returns the longest delay among the spouts that a timeline waits for.
func delayOf(t *topology.Timeline, seen map[*topology.Timeline]bool) (delay time.Duration) {
	if t == nil || seen[t] {
		return 0
	}
	seen[t] = true
	if t.Spout != nil {
		return t.Spout.Watermark.Delay
	}
	for _, in := range t.Inputs {
		delay = max(delay, delayOf(in, seen))
	}
	return delay
}

// roundedUp returns a duration that people would write, and that is at least ns.
func roundedUp(ns int64) time.Duration {
	d, unit := time.Duration(min(ns, never-int64(time.Hour))), time.Millisecond
	switch {
	case d > 24*time.Hour:
		unit = time.Hour
	case d > 10*time.Minute:
		unit = time.Minute
	case d > time.Second:
		unit = time.Second
	}
	return (d + unit - 1).Truncate(unit)
}
