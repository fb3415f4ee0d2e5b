package plugins

import "tridentctl/plugins/tuple"

// AggregateType is a function such as sum, to be called in an operation's `aggregate`.
type AggregateType struct {
	Name  string
	Usage string // such as "quantile(x, q)"
	Doc   string
	// CountsValues is set if it counts false as it does true, so that a condition as its
	// argument is a likely mistake.
	CountsValues bool
	// Bind checks the arguments of one call. An error says what is wrong with them.
	Bind func([]Argument) (Aggregate, error)
}

// Argument is what is known of an aggregate's argument before the run.
type Argument struct {
	Type     tuple.Type
	Constant *tuple.Vector // one row if the argument is a constant, else nil
}

// Aggregate is a checked call of an AggregateType.
type Aggregate struct {
	Result tuple.Type
	// Reducer is set if the result depends on the order of tuples, ties aside.
	// The planner then puts no partial aggregation before a repartition.
	Reducer bool
	// New returns an accumulator with no groups.
	New func() Accumulator
	// Updating is New for an updating stream, or nil if the aggregate cannot take
	// withdrawals. Its Update gets one more, last argument: an Int vector that is 1 where
	// a row is added and -1 where one is withdrawn. A batch's own accumulator may see the
	// withdrawal of a row that an earlier batch added, so it holds signed amounts; Result
	// is asked only of the merger of all batches. That result must depend on the current
	// rows alone.
	Updating func() Accumulator
}

// Accumulator holds one aggregate's running values for groups numbered from 0.
// One goroutine changes it at a time. Result, Encode and being merged from change
// nothing, and may overlap.
//
// The engine cuts input wherever it likes, accumulates the parts apart, and merges
// them in input order. The result must not depend on the cuts, float rounding aside.
// It logs each batch's own accumulator and merges these again on recovery, so a
// commit costs what the batch added, however large the value has grown.
type Accumulator interface {
	// Grow adds empty groups until there are n.
	Grow(n int)
	// Reset drops every group, keeping memory for reuse.
	Reset()
	// Update adds row i of the arguments to groups[i], for each i in order.
	Update(groups []uint32, args []*tuple.Vector)
	// Merge adds group sources[i] of later to groups[i], for each i in order. Later
	// came from the same Aggregate and saw later tuples. Nothing of it is kept.
	Merge(groups []uint32, later Accumulator, sources []uint32)
	// Result appends the value of each given group to out.
	Result(out *tuple.Vector, groups []uint32)
	// Encode appends every group to dst. The bytes are stored, so later versions
	// of the plugin must still read them.
	Encode(dst []byte) []byte
	// Decode adds n groups from the start of src, and returns the rest of it.
	Decode(src []byte, n int) ([]byte, error)
}

// Overflower is an Accumulator whose values can leave their type's range.
type Overflower interface {
	// Overflowed returns the first of the given groups whose value is now out of
	// range. Leaving the range and coming back is no overflow, so the answer does not
	// depend on the cuts. The engine asks before it commits or reads results.
	Overflowed(groups []uint32) (group uint32, found bool)
}
