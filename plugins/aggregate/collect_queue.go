package aggregate

import (
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// collectQueue is the plugins.Queue of collect.
type collectQueue struct {
	lists  collector
	popped []uint32 // by group, the number of values that have left
}

func (a *collector) NewQueue() plugins.Queue {
	return &collectQueue{lists: collector{values: emptyVector(a.values.Type)}}
}

func (q *collectQueue) Grow(n int) {
	q.lists.Grow(n)
	q.popped = grow(q.popped, n)
}

func (q *collectQueue) Reset() {
	q.lists.Reset()
	q.popped = q.popped[:0]
}

func (q *collectQueue) Push(g uint32, parts plugins.Accumulator, part uint32) bool {
	q.lists.appendGroup(g, parts.(*collector), part)
	return true
}

func (q *collectQueue) Pop(g uint32, parts plugins.Accumulator, part uint32) {
	n := parts.(*collector).groups[part].length
	q.lists.dropOldest(g, n)
	q.popped[g] += n
}

func (q *collectQueue) Result(out *tuple.Vector, groups []uint32) { q.lists.Result(out, groups) }

func (q *collectQueue) DeferResult(groups []uint32) {
	for _, g := range groups {
		q.lists.deferResult(g, q.popped[g])
	}
}

func (q *collectQueue) FlushResults(out *tuple.Vector) { q.lists.FlushResults(out) }

// deferredList is a group's value at one time: a range of all that it has ever collected.
type deferredList struct {
	group uint32
	chain
	start uint32
}

func (a *collector) DeferResult(groups []uint32) {
	for _, g := range groups {
		a.deferResult(g, 0)
	}
}

func (a *collector) deferResult(g, start uint32) {
	a.deferred = append(a.deferred, deferredList{g, a.groups[g], start})
}

// FlushResults copies each group's values once, and makes its results ranges of them.
func (a *collector) FlushResults(out *tuple.Vector) {
	first := addRows(out, len(a.deferred))
	order := make([]uint64, len(a.deferred)) // each result's group, then its place
	for i, list := range a.deferred {
		order[i] = uint64(list.group)<<32 | uint64(i)
	}
	slices.Sort(order)
	for len(order) > 0 {
		count := 1
		for count < len(order) && order[count]>>32 == order[0]>>32 {
			count++
		}
		earliest, latest := a.deferred[uint32(order[0])], a.deferred[uint32(order[count-1])]
		a.rows = a.walk(a.rows, chain{latest.last, latest.start + latest.length - earliest.start})
		base := uint32(out.Elems.Len())
		out.Elems.AppendRows(&a.values, a.rows)
		for _, entry := range order[:count] {
			list := a.deferred[uint32(entry)]
			start := base + list.start - earliest.start
			out.Spans[first+int(uint32(entry))] = tuple.Span{Start: start, End: start + list.length}
		}
		order = order[count:]
	}
	a.deferred = nil
}
