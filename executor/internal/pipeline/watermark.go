package pipeline

import (
	"slices"
	"time"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/topology"
)

// WarningSpacing is the least clock time between two warnings of one kind.
const WarningSpacing = int64(time.Minute)

// timelineState is what one batch has found out about a timeline.
type timelineState struct {
	eventtime.Watermark
	// awaited is the least watermark that would release something held.
	awaited int64
}

// WatermarkOf returns the watermark of a timeline upstream of the caller, during Apply.
func (r *Run) WatermarkOf(t *topology.Timeline) eventtime.Watermark { return r.timeline(t).Watermark }

func (r *Run) timeline(t *topology.Timeline) *timelineState {
	if r.timelines[t] == nil {
		r.SetWatermark(t, r.leastOf(t.Inputs))
	}
	return r.timelines[t]
}

// leastOf returns the watermark of a confluence. An input that has ended holds nothing back.
func (r *Run) leastOf(inputs []*topology.Timeline) eventtime.Watermark {
	least := eventtime.Watermark{At: eventtime.Max, Ended: true}
	for _, in := range inputs {
		switch w := r.WatermarkOf(in); {
		case w.Ended == least.Ended:
			least.At = min(least.At, w.At)
		case least.Ended:
			least = w
		}
	}
	return least
}

// SetWatermark gives a value to a timeline of the caller's output. No tuple that the
// node gives out in a later batch may have an earlier time.
func (r *Run) SetWatermark(t *topology.Timeline, w eventtime.Watermark) {
	r.timelines[t] = &timelineState{w, eventtime.Max}
}

// Await says that the caller holds something until a timeline reaches a time. Idle
// spouts then wake the group in time, and quiet partitions are reported.
func (r *Run) Await(t *topology.Timeline, at int64) {
	state := r.timeline(t)
	if state.Ended || at >= state.awaited {
		return
	}
	state.awaited = at
	for _, in := range t.Inputs {
		if t.Holder != nil || r.WatermarkOf(in).At < at {
			r.Await(in, at)
		}
	}
}

// PostponeEnd says, during Apply, that the caller has tuples left for a later batch even if
// the input has ended. The nodes after it then wait for that batch to act on the end.
func (r *Run) PostponeEnd() { r.endPostponed = true }

// InputEnded reports whether every spout upstream of a node has ended.
func (r *Run) InputEnded(n *Node) bool {
	return !r.endPostponed && !slices.ContainsFunc(n.spouts, func(s *topology.Spout) bool { return !r.Batch.Sources[s].Ended })
}

// Awaited returns the least watermark that a later node waits for, in Operator.Finish.
func (r *Run) Awaited(t *topology.Timeline) int64 { return r.timeline(t).awaited }

// Watermarks returns, after Apply, the watermark of each spout that has one.
func (r *Run) Watermarks() map[*topology.Spout]int64 {
	watermarks := map[*topology.Spout]int64{}
	for timeline, state := range r.timelines {
		if timeline.Spout != nil && state.At != eventtime.Min {
			watermarks[timeline.Spout] = state.At
		}
	}
	return watermarks
}
