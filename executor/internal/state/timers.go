package state

// Timer is a time at which the thing with some id is due.
type Timer struct {
	At int64
	ID uint32
}

func (a Timer) before(b Timer) bool { return a.At < b.At || a.At == b.At && a.ID < b.ID }

// Timers is a binary heap with the earliest entry first. Package container/heap would
// allocate for each entry.
type Timers []Timer

// Push adds a timer.
func (q *Timers) Push(entry Timer) {
	*q = append(*q, entry)
	heap, i := *q, len(*q)-1
	for ; i > 0 && entry.before(heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = entry
}

// Pop removes and returns the earliest timer. Of those that tie, it is the one with the least id.
func (q *Timers) Pop() Timer {
	heap := *q
	first, last := heap[0], heap[len(heap)-1]
	*q = heap[:len(heap)-1]
	i := 0
	for child := 1; child < len(*q); i, child = child, 2*child+1 {
		if child+1 < len(*q) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(last) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i] = last
	return first
}
