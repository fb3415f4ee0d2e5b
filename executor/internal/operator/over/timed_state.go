package over

import (
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/sorted"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// The tags of the stored tables. Those below these belong to the totals.
const (
	historyTag = 0x80
	waitingTag = 0x81
)

// timedState is the state of an over in event order. It has either totals or a history.
type timedState struct {
	state.Tables
	waiting *sorted.Buffer  // the tuples that the watermark has not passed
	totals  *state.Keyed    // without within
	history *sorted.History // with within
}

// waitingLayout has the input's fields, the aggregates' arguments, then the tuple's origin.
func waitingLayout(n *pipeline.Node, step *topology.Over) *sorted.Layout {
	fields := slices.Concat(n.Inputs[0].Schema, slices.Concat(pipeline.ArgumentFields(step.Calls)...), tuple.Schema{{Type: tuple.String}})
	return &sorted.Layout{Fields: fields, Time: step.Time.Field, BreaksTies: true, Scanned: true}
}

func newTimedState(n *pipeline.Node, step *topology.Over) *timedState {
	s := &timedState{waiting: sorted.NewBuffer(waitingLayout(n, step), waitingTag)}
	if step.Within == nil {
		s.totals = state.NewKeyedTable(overLayout(n, step))
		s.Tables = state.Tables{s.totals, s.waiting}
	} else {
		s.history = sorted.NewHistory(overLayout(n, step), pipeline.ArgumentFields(step.Calls), *step.Within, s.waiting.Reached, historyTag)
		s.Tables = state.Tables{s.history, s.waiting}
	}
	return s
}

// Frontiers returns that of the one input.
func (s *timedState) Frontiers() []eventtime.Frontier {
	return []eventtime.Frontier{s.waiting.Frontier}
}
