package operator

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

	"tridentctl/executor/internal/bytime"
	"tridentctl/executor/internal/keyed"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

const (
	historyPart = 0x80
	waitingPart = 0x81
)

// overMemory has either totals or frames.
type overMemory struct {
	waiting retained
	totals  *keyMemory
	frames  *keyed.Frames

	history   bytime.Shape
	layout    *keyed.Layout
	arguments []tuple.Schema
	loading   *keyed.Trace
}

func waitingShape(n *node, step *topology.Over) *bytime.Shape {
	fields := slices.Concat(n.inputs[0].Schema, slices.Concat(argumentFields(step.Calls)...), tuple.Schema{{Type: tuple.String}})
	return &bytime.Shape{Fields: fields, Time: step.Time.Field, BreaksTies: true}
}

func newOverMemory(n *node, step *topology.Over) *overMemory {
	m := &overMemory{layout: overLayout(n, step), arguments: argumentFields(step.Calls)}
	m.waiting = newRetained(waitingShape(n, step))
	m.history = bytime.Shape{Fields: slices.Concat(m.layout.Key, tuple.Schema{{Type: tuple.Time}}, slices.Concat(m.arguments...)), Time: len(step.Key)}
	if step.Within == nil {
		m.totals = newKeyMemory(m.layout)
	} else {
		m.frames = keyed.NewFrames(*step.Within)
	}
	return m
}

// forget frees the released tuples that no later one can reach.
func (m *overMemory) forget() {
	if m.frames != nil {
		m.frames.Advance(m.waiting.frontier.at)
	}
}

// strandOf fills a strand with tuples that have the fields of m.history.
func (m *overMemory) strandOf(s *keyed.Strand, rows *tuple.Chunk) []*keyed.Strand {
	s.Reset()
	s.Add(rows.Columns[:m.history.Time], rows.Len)
	s.Times, s.Arguments = rows.Columns[m.history.Time].Ints, rows.Columns[m.history.Time+1:]
	return []*keyed.Strand{s}
}

func encodeHistory(rows *tuple.Chunk) []byte { return bytime.Encode([]byte{historyPart}, rows) }

func (m *overMemory) Snapshot() (parts [][]byte) {
	if m.frames == nil {
		parts = m.totals.Snapshot()
	} else {
		m.frames.Scan(m.layout.Key, m.waiting.frontier.at, func(rows *tuple.Chunk) { parts = append(parts, encodeHistory(rows)) })
	}
	return m.waiting.snapshot(parts, waitingPart)
}

func (m *overMemory) Load(stored []byte) error {
	switch {
	case len(stored) == 0:
	case stored[0] == waitingPart:
		err := m.waiting.load(stored[1:])
		m.forget()
		return err
	case m.frames == nil:
		return m.totals.Load(stored)
	case stored[0] == historyPart:
		return m.loadHistory(stored[1:])
	}
	return tuple.ErrMalformed
}

func (m *overMemory) loadHistory(src []byte) error {
	stretch, err := m.history.Decode(src)
	if err != nil {
		return err
	}
	if m.loading == nil {
		m.loading = keyed.NewTrace(m.layout, m.arguments)
	}
	strands := m.strandOf(new(keyed.Strand), stretch.Chunk())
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
	m.frames.Scan(m.layout.Key, m.waiting.frontier.at, func(rows *tuple.Chunk) { size += bytime.Bytes(rows) })
	return size
}

func (*overMemory) Due() int64 { return 0 }

func (m *overMemory) Waiting() bool { return len(m.waiting.Stretches()) > 0 }
