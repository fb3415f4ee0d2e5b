package aggregate

import (
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// distinctQueue is the plugins.Queue of count_distinct and approx_distinct. It counts the
// parts that hold each value, so a part costs only its own size.
type distinctQueue struct {
	members sets
	parts   []int32 // by member
	sizes   []int64 // by group
	entries []uint32
}

// setHolder is an accumulator whose groups are sets, unless they have become sketches.
type setHolder interface{ heldSets() *sets }

func (s *sets) heldSets() *sets { return s }

// NewQueue makes both distinct counts plugins.Slidable.
func (s *sets) NewQueue() plugins.Queue { return new(distinctQueue) }

func (q *distinctQueue) Grow(n int) {
	q.members.Grow(n)
	q.sizes = grow(q.sizes, n)
}

func (q *distinctQueue) Reset() {
	q.members.Reset()
	q.parts, q.sizes = q.parts[:0], q.sizes[:0]
}

func (q *distinctQueue) Push(g uint32, parts plugins.Accumulator, part uint32) bool {
	from := parts.(setHolder).heldSets()
	if _, isSketch := from.sketchOf(part); isSketch {
		return false
	}
	q.count(g, from, part, 1)
	return true
}

func (q *distinctQueue) Pop(g uint32, parts plugins.Accumulator, part uint32) {
	q.count(g, parts.(setHolder).heldSets(), part, -1)
}

func (q *distinctQueue) count(g uint32, from *sets, part uint32, step int32) {
	q.entries = from.entries(q.entries, part)
	for _, entry := range q.entries {
		member := q.members.insert(g, from.word(entry), from.key(entry))
		q.parts = grow(q.parts, int(member)+1)
		had := q.parts[member]
		q.parts[member] += step
		if had == 0 || had+step == 0 {
			q.sizes[g] += int64(step)
		}
	}
}

func (q *distinctQueue) Result(out *tuple.Vector, groups []uint32) {
	for _, g := range groups {
		out.AppendInt(q.sizes[g])
	}
}
