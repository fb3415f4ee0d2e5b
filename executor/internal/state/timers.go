package state

import "math/bits"

// Timer is a time at which the thing with some id is due.
type Timer struct {
	At int64
	ID uint32
}

// before returns 1 if a is due before b, and otherwise 0. It has no branch, since the way
// through a heap cannot be predicted.
func (a Timer) before(b Timer) int {
	const sign = 1 << 63
	_, borrow := bits.Sub64(uint64(a.ID), uint64(b.ID), 0)
	_, borrow = bits.Sub64(uint64(a.At)^sign, uint64(b.At)^sign, borrow)
	return int(borrow)
}

// Timers is a binary heap with the earliest entry first. Package container/heap would
// allocate for each entry.
type Timers []Timer

// Push adds a timer.
func (q *Timers) Push(entry Timer) {
	*q = append(*q, entry)
	q.siftUp(len(*q)-1, entry)
}

// Pop removes and returns the earliest timer. Of those that tie, it is the one with the least id.
func (q *Timers) Pop() Timer {
	heap := *q
	first, last := heap[0], len(heap)-1
	*q = heap[:last]
	if last > 0 {
		q.ReplaceFirst(heap[last])
	}
	return first
}

// ReplaceFirst is Pop and then Push. Most timers belong near the bottom, so it moves the gap
// all the way down before it looks for the new one's place.
func (q *Timers) ReplaceFirst(entry Timer) {
	heap, i := *q, 0
	for child := 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) {
			child += heap[child+1].before(heap[child])
		}
		heap[i] = heap[child]
	}
	q.siftUp(i, entry)
}

// siftUp puts a timer in the gap at i, or above it.
func (q *Timers) siftUp(i int, entry Timer) {
	heap := *q
	for ; i > 0 && entry.before(heap[(i-1)/2]) == 1; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = entry
}
