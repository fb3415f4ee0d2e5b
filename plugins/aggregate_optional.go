package plugins

import "tridentctl/plugins/tuple"

// The interfaces in this file are optional. An Accumulator works in every operation
// without them, and has them to be cheaper in windows and in `over`.

// Slidable is an Accumulator whose values grow with their input. Sliding windows and
// `over` with `within` otherwise merge whole values a few times for each result.
type Slidable interface {
	// NewQueue returns a queue with no groups.
	NewQueue() Queue
}

// Queue holds, for groups numbered from 0, the aggregate of parts that leave in the order
// in which they came. A part is a group of one of the aggregate's accumulators, holding
// one tuple or one pane. A queue is never stored, and what has left may take up memory
// until Reset. It may also be an Overflower or a Deferrer.
type Queue interface {
	// Grow adds empty groups until there are n.
	Grow(n int)
	// Reset drops every group, keeping memory for reuse.
	Reset()
	// Push adds a part to a group. It returns false for a part that Pop could not take
	// out again, such as a sketch; the engine then merges parts until that one has left.
	Push(group uint32, parts Accumulator, part uint32) bool
	// Pop takes out a group's oldest part, given one with the same contents.
	Pop(group uint32, parts Accumulator, part uint32)
	// Result appends the value of each given group to out.
	Result(out *tuple.Vector, groups []uint32)
}

// Deferrer is an Accumulator or a Queue whose successive results overlap, as a growing
// list's do. `over` asks for a result for every tuple, and made together these can share
// their memory. Between the two calls, groups may grow and change but are not reset.
type Deferrer interface {
	// DeferResult notes the present value of each given group.
	DeferResult(groups []uint32)
	// FlushResults appends the noted values to out, in order, and forgets them.
	FlushResults(out *tuple.Vector)
}

// Numberable is an Accumulator whose result depends on the order of tuples, if only for
// ties. Sliding and session windows merge parts out of that order, so without this they
// keep every tuple of a Reducer, and may break another aggregate's ties either way.
type Numberable interface {
	// Numbered returns a form of the aggregate whose parts may be merged in any order, or
	// false if there is none. Its Update gets one more, last, argument: an int that grows
	// with input order. Its bytes are stored in place of the plain form's, so adding this
	// method to an aggregate makes its open windows unreadable.
	Numbered() (Aggregate, bool)
}

// Sizer is an Accumulator that can tell how much memory it holds, for the memory budget.
// Without this, the engine now and then guesses from the length of its stored form.
type Sizer interface {
	// MemoryBytes returns about the bytes held, spare capacity included. It may visit each
	// group, but should not visit each value that a group has seen. It changes nothing.
	MemoryBytes() int
}

// Bounded is an Overflower that can tell how far it is from overflowing. A state that is larger
// than memory is then written without being read, for as long as no overflow is possible.
type Bounded interface {
	// RangeUsed returns the greatest size of any group's value, as a share of the size that
	// overflows. Merging two groups must give no more than the sum of their shares.
	RangeUsed() float64
}
