// Package lateness deals with tuples that arrive out of order, for operators that work in event time.
package lateness

import (
	"fmt"
	"time"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/operator/write"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Tracker writes, counts and warns of the late tuples of one input of a node. One
// goroutine uses it at a time, during Apply.
type Tracker struct {
	run         *pipeline.Run
	node, input *pipeline.Node
	timeline    *topology.Timeline
	instance    *pipeline.Instance
	sink        *topology.Write // or nil
	warnings    *Warnings
	encode      pipeline.Consumer
	rows        pipeline.View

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

// lateLog is the state of one kind of warning.
type lateLog struct {
	untold shortfall
	told   int64 // the clock time of the last warning
	delay  time.Duration
}

// Warnings is what the trackers of one node share, to keep warnings apart. Only Apply changes it.
type Warnings struct{ late, partly lateLog }

// NewTracker is for an operator's constructor. The sink may be nil.
func NewTracker(r *pipeline.Run, n *pipeline.Node, side int, timeline *topology.Timeline, sink *topology.Write, warnings *Warnings) *Tracker {
	t := &Tracker{run: r, node: n, input: n.Inputs[side], timeline: timeline, instance: r.NewSideOutput(), sink: sink, warnings: warnings}
	if sink != nil {
		t.encode = write.NewEncoder(t.instance, t.input, sink, t.instance.OutputBuffer(n, sink.Sink), pipeline.Discard)
	}
	return t
}

// Count notes tuples that are late, given the frontier before their batch. They would
// have been in time while it was below deadline.
func (t *Tracker) Count(tuples int, f eventtime.Frontier, deadline int64) {
	t.run.CountLate(t.node, tuples)
	t.late.add(shortfallOf(f, tuples, deadline))
}

// CountPartly is count for tuples that missed some of their windows, and are not late.
func (t *Tracker) CountPartly(tuples int, f eventtime.Frontier, deadline int64) {
	t.partly.add(shortfallOf(f, tuples, deadline))
}

func shortfallOf(f eventtime.Frontier, tuples int, deadline int64) shortfall {
	if deadline <= f.EndedAt {
		return shortfall{tuples: int64(tuples), ended: true}
	}
	return shortfall{tuples: int64(tuples), by: eventtime.Add(eventtime.Distance(deadline, f.At), 1)}
}

// Write sends rows of a chunk of the input to the sink, if there is one.
func (t *Tracker) Write(in *tuple.Chunk, rows []uint32) error {
	if t.sink == nil || len(rows) == 0 {
		return nil
	}
	return t.encode(t.rows.Of(in, rows, nil))
}

// Reset readies the tracker for another batch.
func (t *Tracker) Reset() { t.late, t.partly = shortfall{}, shortfall{} }

// Warn tells of the first late tuples at once, and then of more when they need a longer
// delay, a minute has passed, or the input ends.
func (t *Tracker) Warn() {
	fate := "dropped, as no late: SINK is set"
	if t.run.IsReplay() {
		fate = "left out of the rebuild"
	} else if t.sink != nil {
		fate = fmt.Sprintf("written to sink %q", t.sink.Sink.Name)
	}
	t.tell(&t.warnings.late, t.late, "late", fate)
	t.tell(&t.warnings.partly, t.partly, "partly late", "counted only in the windows still open")
}

func (t *Tracker) tell(log *lateLog, batch shortfall, kind, fate string) {
	log.untold.add(batch)
	if log.untold.tuples == 0 {
		return
	}
	now, s := t.run.Batch.Now, log.untold
	delay := roundedUp(eventtime.Add(int64(delayOf(t.timeline, map[*topology.Timeline]bool{})), s.by))
	if log.told != 0 && now < log.told+pipeline.WarningSpacing && delay <= log.delay && !t.run.InputEnded(t.node) {
		return
	}
	*log = lateLog{told: now, delay: max(delay, log.delay)}
	rows, them := "rows", "them"
	if s.tuples == 1 {
		rows, them = "row", "it"
	}
	message := fmt.Sprintf("%s: %d %s %s %s", t.node.Where, s.tuples, kind, rows, fate)
	if s.by > 0 {
		message += fmt.Sprintf("; a watermark with delay: %s would have kept %s", eventtime.FormatDuration(delay), them)
	}
	if s.ended {
		message += "; the end of an earlier run's input had closed that time, which run --drain leaves open"
	}
	t.run.Log().Warn(message)
}

// delayOf returns the longest delay among the watermarks that a timeline waits for.
func delayOf(t *topology.Timeline, seen map[*topology.Timeline]bool) (delay time.Duration) {
	if t == nil || seen[t] {
		return 0
	}
	seen[t] = true
	if t.Spout != nil {
		return t.Spout.Watermark.Delay
	}
	if t.Holder != nil {
		if step, assigns := t.Holder.Step.(*topology.AssignWatermark); assigns {
			return step.Delay
		}
	}
	for _, in := range t.Inputs {
		delay = max(delay, delayOf(in, seen))
	}
	return delay
}

// roundedUp returns a duration that people would write, and that is at least ns.
func roundedUp(ns int64) time.Duration {
	d, unit := time.Duration(min(ns, eventtime.Max-int64(time.Hour))), time.Millisecond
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
