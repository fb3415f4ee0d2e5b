package operator

import (
	"slices"

	"tridentctl/executor/internal/bytime"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// joinWithin joins two inputs across batches. A pair is given out in the batch of
// whichever tuple comes second, and a tuple with no match once the other side's
// watermark rules one out.
//
// Apply only works out which stretches of tuples meet which. Those never change, so all
// lanes then do the matching at once, as they give out the results.
type joinWithin struct {
	run    *Run
	node   *node
	step   *topology.JoinWithin
	inputs [2]*arrivals

	meetings []meeting
	change   [][]byte
}

// meeting is a chunk's worth of one side's tuples, to be looked up among the other's.
type meeting struct {
	side      int
	probes    bytime.Stretch
	among     []bytime.Stretch
	low, high int64
	unmatched bool // give out the probes that have no match, not the pairs
}

func newJoinWithin(r *Run, n *node, step *topology.JoinWithin) operator {
	j := &joinWithin{run: r, node: n, step: step}
	for side := range j.inputs {
		j.inputs[side] = newArrivals(r, n, side, joinShape(n, step, side), step.Times[side], step.Late[side])
	}
	return j
}

func (j *joinWithin) open(l *lane, side int) consumer { return j.inputs[side].open(l, side) }

func (j *joinWithin) reset() {
	j.meetings, j.change = nil, nil
	for _, input := range j.inputs {
		input.reset()
	}
}

func (j *joinWithin) seal() error {
	return j.run.each(len(j.inputs), func(side int) error { return j.inputs[side].seal() })
}

func (j *joinWithin) apply() (err error) {
	m := j.run.states.Memory(j.node.holding).(*joinMemory)
	var before [2]frontier
	var fresh [2]bytime.Stretch
	var closing [2][]bytime.Stretch // tuples that could find a new match until this batch
	for side := range m.sides {
		s := &m.sides[side]
		before[side] = s.frontier
		if fresh[side], err = j.inputs[side].inTime(s.frontier); err != nil {
			return err
		}
		for _, stretch := range s.Stretches() {
			_, open := stretch.Cut(m.firstOpen(side))
			closing[side] = append(closing[side], open)
		}
	}
	// The second side's new tuples meet the first's; the first's meet only older ones.
	for side := range m.sides {
		j.meet(m, side, fresh[side], false)
		m.sides[side].Add(fresh[side])
	}
	ended := j.advance(m)
	for side := range m.sides {
		for _, stretch := range append(closing[side], fresh[side]) {
			if closed, _ := stretch.Cut(m.firstOpen(side)); m.sides[side].keepsUnmatched {
				j.meet(m, side, closed, true)
			}
		}
	}
	for side := range m.sides {
		j.trim(m, side, fresh[side], before[0] != m.sides[0].frontier || before[1] != m.sides[1].frontier)
	}
	j.announce(m, ended)
	return nil
}

// meet plans to look a side's tuples up among those that the other holds now.
func (j *joinWithin) meet(m *joinMemory, side int, probes bytime.Stretch, unmatched bool) {
	s, among := &m.sides[side], m.sides[1-side].Stretches()
	for start := 0; start < probes.Len(); start += tuple.ChunkRows {
		chunk := probes.Slice(start, min(start+tuple.ChunkRows, probes.Len()))
		j.meetings = append(j.meetings, meeting{side, chunk, among, s.low, s.high, unmatched})
	}
}

// advance moves both frontiers on, and reports whether both inputs have ended.
func (j *joinWithin) advance(m *joinMemory) (ended bool) {
	ended = true
	for side := range m.sides {
		w, other := j.run.watermarkOf(j.step.Times[side].Timeline), &m.sides[1-side]
		m.sides[side].frontier.advance(w, other.closing(other.Latest()))
		ended = ended && w.ended
	}
	return ended
}

// trim frees the tuples that a side no longer needs, and notes its change.
func (j *joinWithin) trim(m *joinMemory, side int, fresh bytime.Stretch, advanced bool) {
	floor := m.floor(side)
	m.sides[side].DropBefore(floor)
	if j.run.options.Stored && (advanced || fresh.Len() > 0) {
		j.change = append(j.change, m.sides[side].encodeChange(byte(side), fresh, floor))
	}
}

// announce gives the output's watermarks, and says what the join waits for.
func (j *joinWithin) announce(m *joinMemory, ended bool) {
	least := int64(never)
	for side := range m.sides {
		s := &m.sides[side]
		at := min(s.frontier.at, m.firstOpen(side))
		j.run.setWatermark(j.step.Outputs[side], watermark{at, ended})
		least = min(least, at)
		if open, holds := s.Earliest(m.firstOpen(side)); holds {
			j.run.await(j.step.Times[1-side].Timeline, s.closing(open))
		}
	}
	j.run.setWatermark(j.step.Outputs[2], watermark{least, ended})
}

// conclude lets go of tuples that the memory may drop or copy before this run is next used.
func (j *joinWithin) conclude() {
	j.meetings = nil
	for _, input := range j.inputs {
		input.reset()
	}
}

func (j *joinWithin) memoryChange() [][]byte { return j.change }

func (j *joinWithin) parts() int          { return len(j.meetings) }
func (j *joinWithin) weight(part int) int { return keyWeight * j.meetings[part].probes.Len() }

func (j *joinWithin) emitter(l *lane) func(int) error {
	p := &joinPairs{node: j.node, sides: j.step.Sides, next: l.output(j.node)}
	for side, input := range j.node.inputs {
		p.absent[side] = tuple.NewChunk(input.Schema)
		p.absent[side].AppendNilRow()
	}
	return func(part int) error {
		m := &j.meetings[part]
		defer p.forget()
		if p.matcher.Low, p.matcher.High = m.low, m.high; m.unmatched {
			return p.emitUnmatched(m)
		}
		return p.emitMatches(m)
	}
}

// joinPairs makes one lane's joined tuples.
type joinPairs struct {
	node   *node
	sides  []topology.JoinSide
	absent [2]*tuple.Chunk // a row of nils
	next   consumer

	matcher bytime.Matcher
	pairs   pairs
	matched []bool
	out     view
	tasks   taskColumn
}

func (p *joinPairs) emitMatches(m *meeting) error {
	for _, among := range m.among {
		p.start(m, among.Segment())
		p.matcher.Match(m.probes, among, func(probe uint32, matches []uint32) {
			for _, match := range matches {
				p.pairs.add(probe, match)
			}
		})
		if err := p.pairs.finish(); err != nil {
			return err
		}
	}
	return nil
}

func (p *joinPairs) emitUnmatched(m *meeting) error {
	p.matched = slices.Grow(p.matched[:0], m.probes.Len())[:m.probes.Len()]
	clear(p.matched)
	for _, among := range m.among {
		p.matcher.Match(m.probes, among, func(probe uint32, _ []uint32) { p.matched[probe] = true })
	}
	p.start(m, p.absent[1-m.side])
	for probe, matched := range p.matched {
		if !matched {
			p.pairs.add(uint32(probe), 0)
		}
	}
	return p.pairs.finish()
}

// forget drops what refers to the tuples of a meeting, as that would keep their whole segments.
func (p *joinPairs) forget() {
	p.pairs.emit = nil
	p.out.release()
}

// start readies p.pairs for pairs of a probe and a row of others.
func (p *joinPairs) start(m *meeting, others *tuple.Chunk) {
	p.pairs.start(func(probeRows, otherRows []uint32) error {
		var chunks [2]*tuple.Chunk
		var rows [2][]uint32
		chunks[m.side], chunks[1-m.side], rows[m.side], rows[1-m.side] = m.probes.Chunk(), others, probeRows, otherRows
		n, key := p.node, p.sides[m.side].Key
		p.out.start(n.width()+1, len(probeRows))
		place := 0
		show := func(side int, fields []int) {
			for _, field := range fields {
				if n.live[place] || place < len(key) {
					p.out.show(place, chunks[side].Columns[field], rows[side])
				}
				place++
			}
		}
		show(m.side, key)
		show(0, p.sides[0].Others)
		show(1, p.sides[1].Others)
		out := &p.out.chunk
		if n.tracksTask() {
			out.Columns[n.width()] = p.tasks.byKey(out.Columns[:len(key)], out.Len, n.Tasks)
		}
		return p.next(out)
	})
}
