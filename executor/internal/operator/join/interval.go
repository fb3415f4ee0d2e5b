package join

import (
	"errors"
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/operator/lateness"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/sorted"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// intervalJoin joins two inputs across batches. A pair is given out in the batch of
// whichever tuple comes second, and a tuple with no match once the other side's
// watermark rules one out.
//
// Apply only works out which sorted runs must be matched with which. Those never change, so all
// instances then do the matching at once, as they give out the results.
type intervalJoin struct {
	pipeline.Base
	run    *pipeline.Run
	node   *pipeline.Node
	step   *topology.JoinWithin
	inputs [2]*lateness.SortedInput

	probeTasks []probeTask
}

// probeTask is some of one side's tuples, to be looked up among the other's.
type probeTask struct {
	side      int
	probes    sorted.Rows
	among     sorted.Rows
	low, high int64
	unmatched bool // give out the probes that have no match, not the pairs
}

// DefineInterval returns the operator of a join with a time interval.
func DefineInterval(n *pipeline.Node, step *topology.JoinWithin) pipeline.Definition {
	warnings := new(lateness.Warnings)
	return pipeline.Definition{
		NewState: func() state.Table { return newIntervalState(n, step) },
		New: func(r *pipeline.Run) pipeline.Operator {
			j := &intervalJoin{run: r, node: n, step: step}
			for side := range j.inputs {
				late := lateness.NewTracker(r, n, side, step.Times[side].Timeline, step.Late[side], warnings)
				j.inputs[side] = lateness.NewSortedInput(late, sideLayout(n, step, side), nil)
			}
			return j
		},
	}
}

func (j *intervalJoin) Open(inst *pipeline.Instance, side int) pipeline.Consumer {
	return j.inputs[side].Open(inst, side)
}

func (j *intervalJoin) Reset() {
	j.probeTasks = nil
	for _, input := range j.inputs {
		input.Reset()
	}
}

func (j *intervalJoin) Seal() error {
	if err := errors.Join(j.inputs[0].Seal(), j.inputs[1].Seal()); err != nil {
		return err
	}
	// An index is better made now than in Apply, where other batches wait.
	return j.run.Each(len(j.inputs), func(side int) error {
		j.inputs[side].Tuples().IndexFor(j.inputs[1-side].Tuples().Len())
		return nil
	})
}

func (j *intervalJoin) Apply() (err error) {
	m := j.run.OperatorState(j.node).(*intervalState)
	var fresh [2]sorted.Run
	var open [2]sorted.Rows // tuples that have not been given out as unmatched
	for side := range m.sides {
		s := &m.sides[side]
		if fresh[side], err = j.inputs[side].InTime(s.Frontier); err != nil {
			return err
		}
		if s.keepsUnmatched {
			if open[side], err = s.From(m.firstUnchecked(side)); err != nil {
				return err
			}
		}
	}
	// The second side's new tuples meet the first's; the first's meet only older ones.
	for side := range m.sides {
		if err := j.planProbes(m, side, sorted.RowsOf(fresh[side]), false); err != nil {
			return err
		}
		m.sides[side].Add(fresh[side])
	}
	ended := j.advance(m)
	closed := [2]int64{m.firstOpen(0), m.firstOpen(1)} // the tuples before these times are done with
	for side := range m.sides {
		s := &m.sides[side]
		if !s.keepsUnmatched {
			continue
		}
		if m.mayHaveBacklog(side) && !j.node.FeedsBatchScope() {
			if closed[side], err = s.Limit(closed[side], 2*fresh[side].Len(), j.run.BufferBytes()); err != nil {
				return err
			}
		}
		for _, rows := range []sorted.Rows{open[side], sorted.RowsOf(fresh[side])} {
			if err := j.planProbes(m, side, rows.Before(closed[side]), true); err != nil {
				return err
			}
		}
	}
	if err := m.dropUnneeded(closed); err != nil {
		return err
	}
	if m.hasBacklog() {
		j.run.PostponeEnd()
	}
	return j.announce(m, closed, ended && !m.hasBacklog())
}

// planProbes plans to look a side's tuples up among those that the other holds now.
func (j *intervalJoin) planProbes(m *intervalState, side int, probes sorted.Rows, unmatched bool) error {
	shares := probes.Shares()
	if len(shares) == 0 {
		return nil
	}
	s := &m.sides[side]
	among, err := m.sides[1-side].From(eventtime.Min)
	for _, share := range shares {
		j.probeTasks = append(j.probeTasks, probeTask{side, share, among, s.low, s.high, unmatched})
	}
	return err
}

// advance moves both frontiers on, and reports whether both inputs have ended.
func (j *intervalJoin) advance(m *intervalState) (ended bool) {
	ended = true
	for side := range m.sides {
		w, other := j.run.InputWatermark(j.node, side, j.step.Times[side].Timeline, &m.sides[side].Frontier), &m.sides[1-side]
		m.sides[side].Frontier.Advance(w, other.closing(other.Latest()))
		ended = ended && w.Ended
	}
	return ended
}

// announce gives the output's watermarks, and says what the join waits for.
func (j *intervalJoin) announce(m *intervalState, closed [2]int64, ended bool) error {
	least := int64(eventtime.Max)
	for side := range m.sides {
		s := &m.sides[side]
		at := min(s.Frontier.At, closed[side])
		j.run.SetWatermark(j.step.Outputs[side], eventtime.Watermark{At: at, Ended: ended})
		least = min(least, at)
		open, holds, err := s.Earliest(m.firstOpen(side))
		if err != nil {
			return err
		}
		if holds {
			j.run.Await(j.step.Times[1-side].Timeline, s.closing(open))
		}
	}
	j.run.SetWatermark(j.step.Outputs[2], eventtime.Watermark{At: least, Ended: ended})
	return nil
}

// Finish lets go of tuples that the buffers may drop or copy before this run is next used.
func (j *intervalJoin) Finish() {
	j.probeTasks = nil
	for _, input := range j.inputs {
		input.Finish()
	}
}

func (j *intervalJoin) Parts() int { return len(j.probeTasks) }
func (j *intervalJoin) Cost(part int) int {
	return pipeline.KeyCost * j.probeTasks[part].probes.EstimateLen()
}

func (j *intervalJoin) Emitter(inst *pipeline.Instance) func(int) error {
	p := &joinPairs{node: j.node, sides: j.step.Sides, next: inst.Output(j.node)}
	for side, input := range j.node.Inputs {
		p.absent[side] = tuple.NewChunk(input.Schema)
		p.absent[side].AppendNilRow()
	}
	return func(part int) error {
		m := &j.probeTasks[part]
		defer p.forget()
		p.matcher.Low, p.matcher.High = m.low, m.high
		return m.probes.Each(func(probes sorted.Run) error {
			if m.unmatched {
				return p.emitUnmatched(m, probes)
			}
			return p.emitMatches(m, probes)
		})
	}
}

// joinPairs makes one instance's joined tuples.
type joinPairs struct {
	node   *pipeline.Node
	sides  []topology.JoinSide
	absent [2]*tuple.Chunk // a row of nils
	next   pipeline.Consumer

	matcher sorted.Matcher
	pairs   pipeline.Pairs
	matched []bool
	out     pipeline.View
	tasks   pipeline.TaskColumn
}

func (p *joinPairs) emitMatches(m *probeTask, probes sorted.Run) error {
	return m.among.Near(probes, m.low, m.high, func(among sorted.Run) error {
		p.start(m, probes, among.Segment())
		p.matcher.Match(probes, among, func(probe uint32, matches []uint32) {
			for _, match := range matches {
				p.pairs.Add(probe, match)
			}
		})
		return p.pairs.Finish()
	})
}

func (p *joinPairs) emitUnmatched(m *probeTask, probes sorted.Run) error {
	p.matched = slices.Grow(p.matched[:0], probes.Len())[:probes.Len()]
	clear(p.matched)
	err := m.among.Near(probes, m.low, m.high, func(among sorted.Run) error {
		p.matcher.Match(probes, among, func(probe uint32, _ []uint32) { p.matched[probe] = true })
		return nil
	})
	if err != nil {
		return err
	}
	p.start(m, probes, p.absent[1-m.side])
	for probe, matched := range p.matched {
		if !matched {
			p.pairs.Add(uint32(probe), 0)
		}
	}
	return p.pairs.Finish()
}

// forget drops what refers to the tuples of a probe task, as that would keep their whole segments.
func (p *joinPairs) forget() {
	p.pairs.Emit = nil
	p.out.Release()
}

// start readies p.pairs for pairs of a probe and a row of others.
func (p *joinPairs) start(m *probeTask, probes sorted.Run, others *tuple.Chunk) {
	p.pairs.Start(func(probeRows, otherRows []uint32) error {
		var chunks [2]*tuple.Chunk
		var rows [2][]uint32
		chunks[m.side], chunks[1-m.side], rows[m.side], rows[1-m.side] = probes.Chunk(), others, probeRows, otherRows
		n, key := p.node, p.sides[m.side].Key
		p.out.Start(n.Columns(), len(probeRows))
		place := 0
		show := func(side int, fields []int) {
			for _, field := range fields {
				if n.Live[place] || place < len(key) {
					p.out.Show(place, chunks[side].Columns[field], rows[side])
				}
				place++
			}
		}
		show(m.side, key)
		show(0, p.sides[0].Others)
		show(1, p.sides[1].Others)
		out := &p.out.Chunk
		if n.TracksTask() {
			out.Columns[n.TaskColumn()] = p.tasks.ByKey(out.Columns[:len(key)], out.Len, n.Tasks)
		}
		return p.next(out)
	})
}
