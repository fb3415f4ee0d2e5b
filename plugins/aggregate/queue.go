package aggregate

import (
	"math/rand/v2"

	"tridentctl/plugins"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Queue is like a plugins.Accumulator, but can give up each group's oldest tuples.
// Their memory stays in use until Reset.
type Queue interface {
	Grow(n int)
	Reset()
	Update(groups []uint32, args []*tuple.Vector)
	// Retract undoes Update for tuples that are the oldest left in their groups.
	Retract(groups []uint32, args []*tuple.Vector)
	Result(out *tuple.Vector, groups []uint32)
}

// NewQueue returns an empty queue if the aggregate is a built-in whose value is too
// large to merge for every tuple, and otherwise nil. Its results are exact.
func NewQueue(a plugins.Aggregate) Queue {
	switch accumulator := a.New().(type) {
	case *collector:
		return collectQueue{accumulator}
	case *distinctCounter, *distinctEstimator:
		return new(distinctQueue)
	case *quantiles:
		return &quantileQueue{q: accumulator.q, nodes: make([]rankNode, 1)}
	}
	return nil
}

type collectQueue struct{ *collector }

func (a collectQueue) Retract(groups []uint32, args []*tuple.Vector) {
	for i, g := range groups {
		if !args[0].IsNil(i) {
			a.groups[g].length-- // a chain is read from its end
		}
	}
}

// distinctQueue counts the tuples of each pair of a group and a value.
type distinctQueue struct {
	counter
	pairs  hashtable.Table
	tuples []int64 // by pair

	owners tuple.Vector
	keys   hashtable.Keys
	ids    []uint32
}

func (a *distinctQueue) Reset() {
	a.counter.Reset()
	a.pairs.Reset()
	a.tuples = a.tuples[:0]
}

func (a *distinctQueue) Update(groups []uint32, args []*tuple.Vector)  { a.add(groups, args[0], 1) }
func (a *distinctQueue) Retract(groups []uint32, args []*tuple.Vector) { a.add(groups, args[0], -1) }

func (a *distinctQueue) add(groups []uint32, values *tuple.Vector, step int64) {
	a.owners.Type, a.owners.Ints = tuple.Int, a.owners.Ints[:0]
	for _, g := range groups {
		a.owners.AppendInt(int64(g))
	}
	a.keys.Reset()
	a.keys.Append([]*tuple.Vector{&a.owners, values}, len(groups))
	a.ids = grow(a.ids[:0], len(groups))
	a.pairs.Intern(&a.keys, tuple.Sequence(len(groups)), a.ids)
	a.tuples = grow(a.tuples, a.pairs.Len())
	for i, pair := range a.ids {
		if !values.IsNil(i) {
			a.counts[groups[i]] += min(a.tuples[pair]+step, 1) - min(a.tuples[pair], 1)
			a.tuples[pair] += step
		}
	}
}

// quantileQueue keeps each group's values in a treap that counts them.
type quantileQueue struct {
	q     float64
	roots []uint32   // by group
	nodes []rankNode // node 0 stands for none
}

type rankNode struct {
	value    float64
	total    int64 // the tuples here and below
	children [2]uint32
	priority uint32
}

func (a *quantileQueue) Grow(n int) { a.roots = grow(a.roots, n) }
func (a *quantileQueue) Reset()     { a.roots, a.nodes = a.roots[:0], a.nodes[:1] }

func (a *quantileQueue) Update(groups []uint32, args []*tuple.Vector)  { a.add(groups, args[0], 1) }
func (a *quantileQueue) Retract(groups []uint32, args []*tuple.Vector) { a.add(groups, args[0], -1) }

func (a *quantileQueue) add(groups []uint32, values *tuple.Vector, step int64) {
	for i, g := range groups {
		if !values.IsNil(i) {
			a.roots[g] = a.count(a.roots[g], floatOf(values, i), step)
		}
	}
}

// count adds step to the tuples of a value, and returns the tree's new root.
func (a *quantileQueue) count(root uint32, value float64, step int64) uint32 {
	if root == 0 {
		a.nodes = append(a.nodes, rankNode{value: value, total: step, priority: rand.Uint32()})
		return uint32(len(a.nodes) - 1)
	}
	a.nodes[root].total += step
	if value == a.nodes[root].value {
		return root
	}
	side := 0
	if value > a.nodes[root].value {
		side = 1
	}
	child := a.count(a.nodes[root].children[side], value, step)
	above, below := &a.nodes[root], &a.nodes[child]
	if below.priority <= above.priority {
		above.children[side] = child
		return root
	}
	inner := below.children[1-side]
	above.children[side], below.children[1-side] = inner, root
	above.total, below.total = above.total-below.total+a.nodes[inner].total, above.total
	return child
}

func (a *quantileQueue) Result(out *tuple.Vector, groups []uint32) {
	for _, g := range groups {
		if root := &a.nodes[a.roots[g]]; root.total == 0 {
			out.AppendNil()
		} else {
			out.AppendFloat(a.valueAt(root, rankOf(a.q, root.total)))
		}
	}
}

func (a *quantileQueue) valueAt(n *rankNode, rank int64) float64 {
	for {
		left, right := &a.nodes[n.children[0]], &a.nodes[n.children[1]]
		switch notRight := n.total - right.total; {
		case rank < left.total:
			n = left
		case rank < notRight:
			return n.value
		default:
			n, rank = right, rank-notRight
		}
	}
}
