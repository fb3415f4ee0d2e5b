package operator

// The memory of an over in event order is stored in parts of three kinds, told apart by
// their first byte. Tuples are laid out as in timeline/encoding.go.
//
//	below 0x80  without within: running aggregates, as in keyed/encoding.go
//	0x80        with within: released tuples that are still in reach, each key's in
//	            order, with the key's fields, the time, then the aggregates' arguments
//	0x81        the frontier (watermark.go), then tuples that wait for it, with the input's
//	            fields, then the arguments. Those that waited up to the frontier are gone.

import (
	"slices"

	"tridentctl/executor/internal/keyed"
	"tridentctl/executor/internal/timeline"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

const (
	historyPart = 0x80
	waitingPart = 0x81
)

// overMemory has either totals or frames.
type overMemory struct {
	frontier frontier
	waiting  timeline.Timeline
	totals   *keyMemory
	frames   *keyed.Frames

	history   timeline.Shape
	layout    *keyed.Layout
	arguments []tuple.Schema
	loading   *keyed.Trace
}

func waitingShape(n *node, step *topology.Over) *timeline.Shape {
	return &timeline.Shape{Fields: slices.Concat(n.inputs[0].Schema, slices.Concat(argumentFields(step.Calls)...)), Time: step.Time.Field}
}

func newOverMemory(n *node, step *topology.Over) *overMemory {
	m := &overMemory{frontier: newFrontier(), layout: overLayout(n, step), arguments: argumentFields(step.Calls)}
	m.waiting.Shape = waitingShape(n, step)
	m.history = timeline.Shape{Fields: slices.Concat(m.layout.Key, tuple.Schema{{Type: tuple.Time}}, slices.Concat(m.arguments...)), Time: len(step.Key)}
	if step.Within == nil {
		m.totals = newKeyMemory(m.layout)
	} else {
		m.frames = keyed.NewFrames(*step.Within)
	}
	return m
}

// firstWaiting returns the least time that is not yet released. A tuple at the frontier
// can go: any other of that time would come after it.
func (m *overMemory) firstWaiting() int64 { return shifted(m.frontier.at, 1) }

// trim frees what the frontier has left behind.
func (m *overMemory) trim() {
	m.waiting.DropBefore(m.firstWaiting())
	if m.frames != nil {
		m.frames.Advance(m.frontier.at)
	}
}

// strandOf fills a strand with tuples that have the fields of m.history.
func (m *overMemory) strandOf(s *keyed.Strand, rows *tuple.Chunk) []*keyed.Strand {
	s.Reset()
	s.Add(rows.Columns[:m.history.Time], rows.Len)
	s.Times, s.Arguments = rows.Columns[m.history.Time].Ints, rows.Columns[m.history.Time+1:]
	return []*keyed.Strand{s}
}

func encodeHistory(rows *tuple.Chunk) []byte { return timeline.Encode([]byte{historyPart}, rows) }

func (m *overMemory) encodeWaiting(rows *tuple.Chunk) []byte {
	return timeline.Encode(m.frontier.encode([]byte{waitingPart}), rows)
}

func (m *overMemory) Snapshot() (parts [][]byte) {
	if m.frames == nil {
		parts = m.totals.Snapshot()
	} else {
		m.frames.Scan(m.layout.Key, m.frontier.at, func(rows *tuple.Chunk) { parts = append(parts, encodeHistory(rows)) })
	}
	parts = append(parts, m.encodeWaiting(new(tuple.Chunk)))
	for _, run := range m.waiting.Runs() {
		parts = append(parts, m.encodeWaiting(run.Chunk()))
	}
	return parts
}

func (m *overMemory) Load(stored []byte) error {
	switch {
	case len(stored) == 0:
	case stored[0] == waitingPart:
		return m.loadWaiting(stored[1:])
	case m.frames == nil:
		return m.totals.Load(stored)
	case stored[0] == historyPart:
		return m.loadHistory(stored[1:])
	}
	return tuple.ErrMalformed
}

func (m *overMemory) loadWaiting(src []byte) error {
	src, err := m.frontier.decode(src)
	if err != nil {
		return err
	}
	run, err := m.waiting.Shape.Decode(src)
	m.waiting.Add(run)
	m.trim()
	return err
}

func (m *overMemory) loadHistory(src []byte) error {
	run, err := m.history.Decode(src)
	if err != nil {
		return err
	}
	if m.loading == nil {
		m.loading = keyed.NewTrace(m.layout, m.arguments)
	}
	strands := m.strandOf(new(keyed.Strand), run.Chunk())
	for shard := range keyed.Shards {
		m.loading.Gather(shard, strands)
		m.loading.Restore(m.frames, shard)
	}
	return nil
}

func (m *overMemory) EstimateBytes() int64 {
	size := m.waiting.EstimateBytes()
	if m.frames == nil {
		return size + m.totals.EstimateBytes()
	}
	m.frames.Scan(m.layout.Key, m.frontier.at, func(rows *tuple.Chunk) { size += timeline.Bytes(rows) })
	return size
}

func (*overMemory) Due() int64 { return 0 }

func (m *overMemory) Waiting() bool {
	_, holds := m.waiting.Latest()
	return holds
}
