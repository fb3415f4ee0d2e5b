package state

import (
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/tuple"
)

// slider keeps one aggregate over the frames of a shard's keys. It picks its own
// arguments from those of all aggregates.
type slider interface {
	// start begins a block. The shard's rows, dealt into rounds, are of the one before.
	start(g *frameShard, dealt *rounds)
	add(g *frameShard, ids []uint32, arguments []*tuple.Vector)
	// drop takes away rows, which are the oldest of their keys.
	drop(g *frameShard, ids, rows []uint32)
	// result appends each key's value, or returns a key whose value is out of range.
	result(g *frameShard, ids []uint32, out *tuple.Vector) (id uint32, overflowed bool)
}

func newSliders(layout *Layout, arity []int) []slider {
	var sliders []slider
	from := 0
	for i, a := range layout.Aggregates {
		if queue := aggregate.NewQueue(a); queue != nil {
			sliders = append(sliders, &queueSlider{from: from, to: from + arity[i], queue: queue})
		} else {
			sliders = append(sliders, &mergeSlider{from: from, to: from + arity[i], ends: a.New(), starts: a.New(), frames: a.New()})
		}
		from += arity[i]
	}
	return sliders
}

// mergeSlider serves any aggregate, with a few merges for each tuple. As it keeps a
// value for each row, it suits those whose values are small.
type mergeSlider struct {
	from, to int
	ends     plugins.Accumulator // by row of the block before: it and the key's later rows there
	starts   plugins.Accumulator // by key: its rows in the latest block
	frames   plugins.Accumulator // scratch

	groups, sources []uint32
}

func (s *mergeSlider) start(g *frameShard, dealt *rounds) {
	s.starts.Reset()
	s.ends.Reset()
	if g.split == 0 {
		return
	}
	s.ends.Grow(int(g.split))
	s.ends.Update(tuple.Sequence(int(g.split)), g.arguments.Columns[s.from:s.to])
	for round := dealt.count - 2; round >= 0; round-- {
		s.groups, s.sources = s.groups[:0], s.sources[:0]
		for _, row := range dealt.Rows(uint32(round)) {
			if g.next[row] != noRow {
				s.groups, s.sources = append(s.groups, row), append(s.sources, g.next[row])
			}
		}
		// An accumulator cannot merge from itself.
		all := s.clearFrames(len(s.groups))
		s.frames.Merge(all, s.ends, s.sources)
		s.ends.Merge(s.groups, s.frames, all)
	}
}

func (s *mergeSlider) clearFrames(n int) []uint32 {
	s.frames.Reset()
	s.frames.Grow(n)
	return tuple.Sequence(n)
}

func (s *mergeSlider) add(g *frameShard, ids []uint32, arguments []*tuple.Vector) {
	s.starts.Grow(g.table.Len())
	s.starts.Update(ids, arguments[s.from:s.to])
}

func (s *mergeSlider) drop(*frameShard, []uint32, []uint32) {}

func (s *mergeSlider) result(g *frameShard, ids []uint32, out *tuple.Vector) (uint32, bool) {
	s.groups, s.sources = s.groups[:0], s.sources[:0]
	for i, id := range ids {
		if g.head[id] < g.split {
			s.groups, s.sources = append(s.groups, uint32(i)), append(s.sources, g.head[id])
		}
	}
	all := s.clearFrames(len(ids))
	s.starts.Grow(g.table.Len())
	s.frames.Merge(s.groups, s.ends, s.sources)
	s.frames.Merge(all, s.starts, ids)
	if overflower, can := s.frames.(plugins.Overflower); can {
		if i, found := overflower.Overflowed(all); found {
			return ids[i], true
		}
	}
	s.frames.Result(out, all)
	return 0, false
}

// queueSlider serves the aggregates whose values grow with their input.
type queueSlider struct {
	from, to int
	queue    aggregate.Queue
	dropped  selection
}

func (s *queueSlider) start(g *frameShard, _ *rounds) {
	s.queue.Reset()
	s.add(g, g.ids, g.arguments.Columns)
}

func (s *queueSlider) add(g *frameShard, ids []uint32, arguments []*tuple.Vector) {
	s.queue.Grow(g.table.Len())
	s.queue.Update(ids, arguments[s.from:s.to])
}

func (s *queueSlider) drop(g *frameShard, ids, rows []uint32) {
	s.queue.Retract(ids, s.dropped.of(g.arguments.Columns[s.from:s.to], rows))
}

func (s *queueSlider) result(g *frameShard, ids []uint32, out *tuple.Vector) (uint32, bool) {
	s.queue.Grow(g.table.Len())
	s.queue.Result(out, ids)
	return 0, false
}
