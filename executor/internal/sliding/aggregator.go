// Package sliding aggregates, for each key, a queue of parts that come at one end and
// leave at the other, at a cost that does not depend on the queue's length. A part is a
// group of an accumulator: a pane of a sliding window, or one tuple of an `over`.
//
// All that it holds can be worked out again from the parts, so none of it is stored.
package sliding

import (
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// None is the number of no part.
const None = ^uint32(0)

// Aggregator holds the queues of keys numbered from 0. A part is in one queue, once.
type Aggregator struct {
	queues     queues
	algorithms []algorithm // by aggregate
}

// algorithm computes one aggregate over the queues. It catches up with a key's queue only
// when asked for the key's result, so that it can work on many keys at once.
type algorithm interface {
	// results appends each key's value to out, unless that is nil, and to overflowed the
	// places in keys of those that are out of range.
	results(keys []uint32, out *tuple.Vector, overflowed []int) []int
	flush(out *tuple.Vector)
	reset()
}

// queues links each key's parts. A part that has left keeps its link, for the algorithms
// that have yet to catch up.
type queues struct {
	byKey []queue
	next  []uint32 // by part
}

// queue is one key's parts. Positions count them from 0 as they come: those from popped up
// to pushed are in the queue.
type queue struct {
	head, tail     uint32 // parts
	popped, pushed uint32
	// version rises from 1 with each change other than a push or a pop.
	version uint32
}

func (q *queue) len() uint32 { return q.pushed - q.popped }

func (qs *queues) of(key uint32) *queue {
	for int(key) >= len(qs.byKey) {
		qs.byKey = append(qs.byKey, queue{version: 1})
	}
	return &qs.byKey[key]
}

// isWasteful reports whether an algorithm that has made so many groups or copies of parts
// should drop them all, since most are of no more use.
func (qs *queues) isWasteful(made int) bool { return made > 4*len(qs.next)+tuple.ChunkRows }

// New returns an aggregator with empty queues. parts has an accumulator for each aggregate.
func New(aggregates []plugins.Aggregate, parts []plugins.Accumulator) *Aggregator {
	a, shared := new(Aggregator), (*stackPlan)(nil)
	for i, aggregate := range aggregates {
		stacks := newTwoStacks(&a.queues, aggregate, parts[i])
		if slidable, ok := parts[i].(plugins.Slidable); ok {
			a.algorithms = append(a.algorithms, newSubtractOnEvict(slidable.NewQueue(), stacks))
			continue
		}
		if shared != nil {
			stacks.stackPlan, stacks.isShared = shared, true
		}
		a.algorithms, shared = append(a.algorithms, stacks), stacks.stackPlan
	}
	return a
}

// EstimateBytes returns about the memory of an aggregator, given how many keys, parts and
// aggregates it has, and the memory of the parts' values, each of which it may copy.
func EstimateBytes(keys, parts, aggregates, values int) int {
	return values + 4*parts + (20+32*aggregates)*keys
}

// Reset empties every queue, so that keys and parts can be numbered anew.
func (a *Aggregator) Reset() {
	a.queues.byKey, a.queues.next = a.queues.byKey[:0], a.queues.next[:0]
	for _, algorithm := range a.algorithms {
		algorithm.reset()
	}
}

// Oldest returns the first part of a key's queue, or None.
func (a *Aggregator) Oldest(key uint32) uint32 {
	if q := a.queues.of(key); q.len() > 0 {
		return q.head
	}
	return None
}

// Newest returns the last part of a key's queue, or None.
func (a *Aggregator) Newest(key uint32) uint32 {
	if q := a.queues.of(key); q.len() > 0 {
		return q.tail
	}
	return None
}

// Push adds a part at the end of a key's queue.
func (a *Aggregator) Push(key, part uint32) {
	a.makeRoom(part)
	q := a.queues.of(key)
	if q.len() == 0 {
		q.head = part
	}
	if q.pushed > 0 {
		a.queues.next[q.tail] = part
	}
	q.tail = part
	q.pushed++
}

// Insert adds a part to a key's queue, after those for which isEarlier holds. Anywhere but
// at the end, that makes the key's next result cost the whole queue.
func (a *Aggregator) Insert(key, part uint32, isEarlier func(other uint32) bool) {
	q := a.queues.of(key)
	if q.len() == 0 || isEarlier(q.tail) {
		a.Push(key, part)
		return
	}
	a.makeRoom(part)
	link := &q.head
	for isEarlier(*link) {
		link = &a.queues.next[*link]
	}
	a.queues.next[part], *link = *link, part
	q.pushed++
	q.version++
}

func (a *Aggregator) makeRoom(part uint32) {
	for int(part) >= len(a.queues.next) {
		a.queues.next = append(a.queues.next, None)
	}
}

// Changed says that a part in a key's queue has taken more tuples.
func (a *Aggregator) Changed(key uint32) { a.queues.of(key).version++ }

// Pop takes the first part off a key's queue. The part must not change afterwards.
func (a *Aggregator) Pop(key uint32) {
	q := &a.queues.byKey[key]
	q.head = a.queues.next[q.head]
	q.popped++
}

// PopBefore takes off a key's queue the first parts whose times are before a given one.
func (a *Aggregator) PopBefore(key uint32, times []int64, oldest int64) {
	if int(key) >= len(a.queues.byKey) {
		return
	}
	for q := &a.queues.byKey[key]; q.len() > 0 && times[q.head] < oldest; q.popped++ {
		q.head = a.queues.next[q.head]
	}
}

// Overflow is a result that is out of its type's range.
type Overflow struct {
	Aggregate int
	Row       int // a place among the keys that were asked for
}

// Results appends the aggregates of each key's queue to those columns that are not nil.
// Some may be held back until Flush, so as to share memory with later ones.
func (a *Aggregator) Results(keys []uint32, columns []*tuple.Vector) (overflows []Overflow) {
	if len(keys) == 0 {
		return nil
	}
	a.queues.of(slices.Max(keys))
	for i, algorithm := range a.algorithms {
		for _, row := range algorithm.results(keys, columns[i], nil) {
			overflows = append(overflows, Overflow{i, row})
		}
	}
	return overflows
}

// Flush completes the columns that Results was given.
func (a *Aggregator) Flush(columns []*tuple.Vector) {
	for i, algorithm := range a.algorithms {
		algorithm.flush(columns[i])
	}
}

// AppendOverflowed appends the places in groups of the values that are out of range.
func AppendOverflowed(places []int, values plugins.Overflower, groups []uint32) []int {
	for at := 0; at < len(groups); at++ {
		group, found := values.Overflowed(groups[at:])
		if !found {
			break
		}
		at += slices.Index(groups[at:], group)
		places = append(places, at)
	}
	return places
}

// extend returns s with zeros added, if it has fewer than n elements.
func extend[T any](s []T, n int) []T { return append(s, make([]T, max(0, n-len(s)))...) }
