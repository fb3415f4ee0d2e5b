package aggregate

import (
	"math/rand/v2"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

func (a *quantiles) NewQueue() plugins.Queue {
	return &quantileQueue{q: a.q, nodes: make([]rankNode, 1)}
}

// quantileQueue is the plugins.Queue of quantile. It keeps each group's values in a
// treap that counts them, so its results are exact.
type quantileQueue struct {
	q       float64
	roots   []uint32   // by group
	nodes   []rankNode // node 0 stands for none
	entries []uint32   // scratch
}

type rankNode struct {
	value    float64
	total    int64 // the tuples here and below
	children [2]uint32
	priority uint32
}

func (a *quantileQueue) Grow(n int) { a.roots = grow(a.roots, n) }
func (a *quantileQueue) Reset()     { a.roots, a.nodes = a.roots[:0], a.nodes[:1] }

func (a *quantileQueue) Push(g uint32, parts plugins.Accumulator, part uint32) bool {
	from := parts.(*quantiles)
	if _, isSketch := from.sketchOf(part); isSketch {
		return false
	}
	a.add(g, from, part, 1)
	return true
}

func (a *quantileQueue) Pop(g uint32, parts plugins.Accumulator, part uint32) {
	a.add(g, parts.(*quantiles), part, -1)
}

func (a *quantileQueue) add(g uint32, from *quantiles, part uint32, step int64) {
	a.entries = from.entries(a.entries, part)
	for _, entry := range a.entries {
		a.roots[g] = a.count(a.roots[g], from.values[entry], step)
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
