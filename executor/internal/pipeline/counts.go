package pipeline

import (
	"sync/atomic"
	"time"
)

// Counts says what became of a batch's input.
type Counts struct{ Rows, Rejected, Late int64 }

// NodeCounts is what one node did with a batch.
type NodeCounts struct {
	Emitted, Late int64 // tuples
	// Busy is summed over the workers. It is 0 unless the run is timed.
	Busy time.Duration
}

type nodeCounts struct{ emitted, late, busy atomic.Int64 }

// Counts returns the batch's counts.
func (r *Run) Counts() Counts {
	var total Counts
	for _, counts := range r.rejects.counts {
		total.Rows += counts.Rows
		total.Rejected += counts.Rejected
	}
	for i := range r.counts {
		total.Late += r.counts[i].late.Load()
	}
	return total
}

// NodeCounts returns the counts of the group's node number i.
func (r *Run) NodeCounts(i int) NodeCounts {
	c := &r.counts[i]
	return NodeCounts{c.emitted.Load(), c.late.Load(), time.Duration(c.busy.Load())}
}

// CountLate notes tuples that came to a node after their watermark.
func (r *Run) CountLate(n *Node, tuples int) { r.counts[n.index].late.Add(int64(tuples)) }
