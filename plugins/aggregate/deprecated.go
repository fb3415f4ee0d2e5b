package aggregate

import (
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// Queue is like a plugins.Accumulator, but can give up each group's oldest tuples.
// Their memory stays in use until Reset.
//
// Deprecated: Use plugins.Queue.
type Queue interface {
	Grow(n int)
	Reset()
	Update(groups []uint32, args []*tuple.Vector)
	// Retract undoes Update for tuples that are the oldest left in their groups.
	Retract(groups []uint32, args []*tuple.Vector)
	Result(out *tuple.Vector, groups []uint32)
}

// NewQueue returns an empty queue, or nil unless the aggregate is plugins.Slidable.
//
// Deprecated: Use plugins.Slidable.
func NewQueue(a plugins.Aggregate) Queue {
	parts := a.New()
	if slidable, ok := parts.(plugins.Slidable); ok {
		return tupleQueue{slidable.NewQueue(), parts}
	}
	return nil
}

// tupleQueue makes each tuple a part.
type tupleQueue struct {
	plugins.Queue
	parts plugins.Accumulator
}

func (q tupleQueue) setParts(n int, args []*tuple.Vector) {
	q.parts.Reset()
	q.parts.Grow(n)
	q.parts.Update(tuple.Sequence(n), args)
}

func (q tupleQueue) Update(groups []uint32, args []*tuple.Vector) {
	q.setParts(len(groups), args)
	for i, g := range groups {
		q.Push(g, q.parts, uint32(i))
	}
}

func (q tupleQueue) Retract(groups []uint32, args []*tuple.Vector) {
	q.setParts(len(groups), args)
	for i, g := range groups {
		q.Pop(g, q.parts, uint32(i))
	}
}

// Tally is count_distinct over parts that come and go, as in a sliding window.
//
// Deprecated: Use plugins.Queue.
type Tally struct{ queue distinctQueue }

// NewTally returns a tally with no groups, or nil unless a is count_distinct.
//
// Deprecated: Use plugins.Slidable.
func NewTally(a plugins.Aggregate) *Tally {
	if _, counts := a.New().(*distinctCounter); !counts {
		return nil
	}
	return new(Tally)
}

// Reset drops every group.
func (t *Tally) Reset() { t.queue.Reset() }

// Add puts a group of one of the aggregate's accumulators into group g.
func (t *Tally) Add(g uint32, parts plugins.Accumulator, part uint32) {
	t.queue.Grow(int(g) + 1)
	t.queue.Push(g, parts, part)
}

// Remove undoes an Add. The part must not have changed since.
func (t *Tally) Remove(g uint32, parts plugins.Accumulator, part uint32) { t.queue.Pop(g, parts, part) }

// Count returns the number of different values in a group that something was added to.
func (t *Tally) Count(g uint32) int64 { return t.queue.sizes[g] }
