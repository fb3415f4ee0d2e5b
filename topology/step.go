package topology

import (
	"tridentctl/plugins"
	"tridentctl/topology/expr"
)

// Step is what a node does to tuples. Positions of fields refer to the node's input
// unless a comment says otherwise.
//
// Where Trident spreads an operation over several nodes, the last one carries the
// whole step and the processors before it Pass. The engine then splits the work by
// core, not by task, which gives the same tuples.
type Step interface {
	// reads marks the fields of input number side that the step needs, given which of
	// its output fields are needed.
	reads(side int, output, input []bool)
}

// Read is the step of a spout's node, DRPC or not.
type Read struct{ Spout *Spout }

// Pass hands tuples on unchanged.
type Pass struct{}

// Repartition chooses the task that gets each tuple.
type Repartition struct {
	Grouping Grouping
	Fields   []int
}

// Each computes fields in order. Each expression sees the input as the earlier ones left it.
type Each struct{ Fields []Assignment }

// Assignment gives a field its value.
type Assignment struct {
	Target int // a position in the output
	Value  *expr.Program
}

// Map computes every output field from the input.
type Map struct{ Fields []*expr.Program }

// Project keeps some fields.
type Project struct{ Fields []int }

// Filter keeps the tuples for which a bool expression is true.
type Filter struct{ Condition *expr.Program }

// Explode gives a tuple for each element of a list.
type Explode struct{ Assignment }

// Peek logs tuples.
type Peek struct{ Label string }

// Call is one aggregate with its arguments.
type Call struct {
	Aggregate plugins.Aggregate
	Arguments []*expr.Program
	// Signature is the same for two calls that differ only in spelling, as in
	// "sum(cents)". Stored state is refused under another signature.
	Signature string
}

// Aggregate aggregates a batch. Its output is the key's fields, then the results.
type Aggregate struct {
	Key     []int
	Calls   []Call
	PerTask bool // partition_aggregate
}

// PersistentAggregate aggregates into a state, and outputs the state's row for each
// key in the batch.
type PersistentAggregate struct {
	State *State
	Key   []int
	Calls []Call
}

// PartitionPersist upserts tuples into a state, and passes them on.
type PartitionPersist struct {
	State  *State
	Key    []int
	Values []int
	Delete *expr.Program // or nil
}

// Lookup adds the value fields of a state's rows for a key to each tuple.
type Lookup struct {
	State  *State
	Key    []*expr.Program // of exactly the types of the state's key
	Fields []Fetch
}

// Scan joins each tuple with every row of a state.
type Scan struct {
	State  *State
	Fields []Fetch
}

// Fetch copies a field of a state's row into a tuple, adding or replacing a field.
type Fetch struct {
	Source int // a position in the state's key followed by its values
	Target int // a position in the output
}

// FirstN keeps the first tuples of a batch, or of each group.
type FirstN struct {
	Key        []int
	N          int
	SortBy     int // or -1 for input order
	Descending bool
	Ties       bool
}

// Merge passes on the tuples of all its inputs.
type Merge struct {
	// Fields has, for each input, the position of each output field in it.
	Fields [][]int
}

// Join joins two or more inputs within a batch. Its output is the key, then each
// side's other fields.
type Join struct{ Sides []JoinSide }

// JoinSide is one input of a join.
type JoinSide struct {
	Key      []int
	Others   []int
	Optional bool // a key that this side lacks still gives tuples, with nil for its fields
}

// Write sends tuples to a sink, and passes them on.
type Write struct {
	Sink   *Sink
	Encode plugins.Encoder
	Key    []int         // set for a keyed sink
	Delete *expr.Program // or nil
	// EncodeDeletions takes the tuples for which Delete holds, unless the sink is a report.
	EncodeDeletions plugins.Encoder
}

// Reply ends a DRPC batch group. The tuples of its last input are the answer.
type Reply struct{}
