package sliding

import (
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// twoStacks serves any aggregate, with a few merges for each part. Each of a queue's older
// parts has the aggregate of itself and the older parts after it, and the newer parts share
// one. When the older ones run out, the stacks flip, and all parts become older.
type twoStacks struct {
	*stackPlan
	isShared bool // an earlier aggregate makes the plan

	parts, stacks, scratch plugins.Accumulator
}

// stackPlan is the merges that give some keys' results. They are the same for any aggregate.
type stackPlan struct {
	queues *queues
	byKey  []keyStacks
	groups int // in the stacks

	isFresh          bool // the stacks start again from nothing
	adds, lone, ends merges
	flips            []tuple.Span // of groups whose merging with the next ones is still to plan
	steps            merges       // within the stacks
	stepEnds         []int        // each step needs the result of the one before
}

// keyStacks is one key's groups in the stacks.
type keyStacks struct {
	version uint32 // of the queue, or 0
	// newer is the group of the parts from position split on. Those before it have the
	// groups just before newer.
	newer, split uint32
	pushed, tail uint32 // as in the queue, when last asked
}

// merges is the arguments of a call to Merge.
type merges struct{ groups, sources []uint32 }

func (m *merges) add(group, source uint32) {
	m.groups, m.sources = append(m.groups, group), append(m.sources, source)
}

func (m *merges) run(into, from plugins.Accumulator) {
	if len(m.groups) > 0 {
		into.Merge(m.groups, from, m.sources)
	}
}

func (m *merges) clear() { m.groups, m.sources = m.groups[:0], m.sources[:0] }

func newTwoStacks(queues *queues, a plugins.Aggregate, parts plugins.Accumulator) *twoStacks {
	return &twoStacks{stackPlan: &stackPlan{queues: queues}, parts: parts, stacks: a.New(), scratch: a.New()}
}

func (s *twoStacks) reset() {
	s.byKey, s.groups = s.byKey[:0], 0
	s.stacks.Reset()
}

func (s *twoStacks) flush(*tuple.Vector) {}

func (s *twoStacks) results(keys []uint32, out *tuple.Vector, overflowed []int) []int {
	if !s.isShared {
		s.plan(keys)
	}
	if s.isFresh {
		s.stacks.Reset()
	}
	s.stacks.Grow(s.groups)
	s.adds.run(s.stacks, s.parts)
	start := 0
	for _, end := range s.stepEnds {
		// An accumulator cannot merge from itself.
		rows := s.clearScratch(end - start)
		s.scratch.Merge(rows, s.stacks, s.steps.sources[start:end])
		s.stacks.Merge(s.steps.groups[start:end], s.scratch, rows)
		start = end
	}

	rows := s.clearScratch(len(keys))
	s.lone.run(s.scratch, s.parts)
	s.ends.run(s.scratch, s.stacks)
	if out != nil {
		s.scratch.Result(out, rows)
	}
	if overflower, ok := s.scratch.(plugins.Overflower); ok {
		return AppendOverflowed(overflowed, overflower, rows)
	}
	return overflowed
}

func (s *stackPlan) plan(keys []uint32) {
	s.isFresh = s.queues.isWasteful(s.groups)
	if s.isFresh {
		s.byKey, s.groups = s.byKey[:0], 0
	}
	s.adds.clear()
	s.lone.clear()
	s.ends.clear()
	s.byKey = extend(s.byKey, len(s.queues.byKey))
	for row, key := range keys {
		switch q := &s.queues.byKey[key]; q.len() {
		case 0:
		case 1:
			s.lone.add(uint32(row), q.head)
		default:
			s.planResult(uint32(row), q, &s.byKey[key])
		}
	}
	s.planSteps()
}

// planResult lists the merges that bring a key's stacks up to date and give its result.
func (s *stackPlan) planResult(row uint32, q *queue, k *keyStacks) {
	if k.version != q.version || q.popped > k.split {
		s.flip(q, k)
	}
	for ; k.pushed < q.pushed; k.pushed++ {
		k.tail = s.queues.next[k.tail]
		s.adds.add(k.newer, k.tail)
	}
	if q.popped < k.split {
		s.ends.add(row, k.newer-(k.split-q.popped))
	}
	if k.split < q.pushed {
		s.ends.add(row, k.newer)
	}
}

func (s *stackPlan) flip(q *queue, k *keyStacks) {
	older := tuple.Span{Start: uint32(s.groups), End: uint32(s.groups) + q.len()}
	s.groups += older.Len() + 1
	for group, part := older.Start, q.head; group < older.End; group++ {
		s.adds.add(group, part)
		part = s.queues.next[part]
	}
	s.flips = append(s.flips, older)
	*k = keyStacks{version: q.version, newer: older.End, split: q.pushed, pushed: q.pushed, tail: q.tail}
}

// planSteps merges each older group into the one before it, from the last backwards,
// taking one step in every flipped queue at a time.
func (s *stackPlan) planSteps() {
	s.steps.clear()
	s.stepEnds = s.stepEnds[:0]
	for len(s.flips) > 0 {
		unfinished := s.flips[:0]
		for _, older := range s.flips {
			older.End--
			s.steps.add(older.End-1, older.End)
			if older.Len() > 1 {
				unfinished = append(unfinished, older)
			}
		}
		s.flips, s.stepEnds = unfinished, append(s.stepEnds, len(s.steps.groups))
	}
}

// clearScratch gives the scratch accumulator n empty groups, and returns them.
func (s *twoStacks) clearScratch(n int) []uint32 {
	s.scratch.Reset()
	s.scratch.Grow(n)
	return tuple.Sequence(n)
}
