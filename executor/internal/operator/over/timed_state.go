package over

// The memory of an over in event order is stored in parts of three kinds, told apart by
// their first byte. Tuples are laid out as in bytime/encoding.go.
//
//	below 0x80  without within: running aggregates, as in keyed/encoding.go
//	0x80        with within: released tuples that are still in reach, each key's in
//	            order, with the key's fields, the time, then the aggregates' arguments
//	0x81        tuples that wait for the watermark, as in retained.go, with the input's
//	            fields, the arguments, then the origin (origin.go) as a string

import (
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/sorted"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

const (
	historyPart = 0x80
	waitingPart = 0x81
)

// timedState has either totals or frames.
type timedState struct {
	waiting sorted.Retained
	totals  *state.KeyedOperator
	frames  *state.Frames

	history   sorted.Layout
	layout    *state.Layout
	arguments []tuple.Schema
	loading   *state.Running
}

func waitingLayout(n *pipeline.Node, step *topology.Over) *sorted.Layout {
	fields := slices.Concat(n.Inputs[0].Schema, slices.Concat(pipeline.ArgumentFields(step.Calls)...), tuple.Schema{{Type: tuple.String}})
	return &sorted.Layout{Fields: fields, Time: step.Time.Field, BreaksTies: true}
}

func newTimedState(n *pipeline.Node, step *topology.Over) *timedState {
	m := &timedState{layout: overLayout(n, step), arguments: pipeline.ArgumentFields(step.Calls)}
	m.waiting = sorted.NewRetained(waitingLayout(n, step))
	m.history = sorted.Layout{Fields: slices.Concat(m.layout.Key, tuple.Schema{{Type: tuple.Time}}, slices.Concat(m.arguments...)), Time: len(step.Key)}
	if step.Within == nil {
		m.totals = state.NewKeyedOperator(m.layout)
	} else {
		m.frames = state.NewFrames(*step.Within)
	}
	return m
}

// forget frees the released tuples that no later one can reach.
func (m *timedState) forget() {
	if m.frames != nil {
		m.frames.Advance(m.waiting.Frontier.At)
	}
}

// partitionOf fills a strand with tuples that have the fields of m.history.
func (m *timedState) partitionOf(s *state.Partition, rows *tuple.Chunk) []*state.Partition {
	s.Reset()
	s.Add(rows.Columns[:m.history.Time], rows.Len)
	s.Times, s.Arguments = rows.Columns[m.history.Time].Ints, rows.Columns[m.history.Time+1:]
	return []*state.Partition{s}
}

func encodeHistory(rows *tuple.Chunk) []byte { return sorted.Encode([]byte{historyPart}, rows) }

func (m *timedState) Snapshot() (parts [][]byte) {
	if m.frames == nil {
		parts = m.totals.Snapshot()
	} else {
		m.frames.Scan(m.layout.Key, m.waiting.Frontier.At, func(rows *tuple.Chunk) { parts = append(parts, encodeHistory(rows)) })
	}
	return m.waiting.Snapshot(parts, waitingPart)
}

func (m *timedState) Load(stored []byte) error {
	switch {
	case len(stored) == 0:
	case stored[0] == waitingPart:
		err := m.waiting.Load(stored[1:])
		m.forget()
		return err
	case m.frames == nil:
		return m.totals.Load(stored)
	case stored[0] == historyPart:
		return m.loadHistory(stored[1:])
	}
	return tuple.ErrMalformed
}

func (m *timedState) loadHistory(src []byte) error {
	run, err := m.history.Decode(src)
	if err != nil {
		return err
	}
	if m.loading == nil {
		m.loading = state.NewRunning(m.layout, m.arguments)
	}
	partitions := m.partitionOf(new(state.Partition), run.Chunk())
	for shard := range state.Shards {
		m.loading.Gather(shard, partitions)
		m.loading.Restore(m.frames, shard)
	}
	return nil
}

func (m *timedState) EstimateBytes() int64 {
	size := m.waiting.EstimateBytes()
	if m.frames == nil {
		return size + m.totals.EstimateBytes()
	}
	m.frames.Scan(m.layout.Key, m.waiting.Frontier.At, func(rows *tuple.Chunk) { size += sorted.Bytes(rows) })
	return size
}

func (*timedState) Due() int64 { return 0 }

func (m *timedState) Waiting() bool { return len(m.waiting.Runs()) > 0 }
