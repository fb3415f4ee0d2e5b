// Package logical holds the logical plan: a typed graph with one node for each spout and
// operation of a topology. It says what is computed and stored, but not in which bolts.
package logical

import (
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// Plan is a topology's graph.
type Plan struct {
	// Nodes has each node after its inputs, and after the writer of a state that it queries.
	Nodes []*Node
	// Uncertain is set if a mistake may have made the graph differ from what the user meant.
	Uncertain bool
}

// Kind says which tuples a node must see together, which is all that its layout depends on.
type Kind uint8

// The kinds of node.
const (
	Local          Kind = iota // takes tuples where they are, unless an edge is grouped
	Gathering                  // needs each group in one task, or all tuples if its edge is not grouped
	TaskAggregate              // aggregates each task's part of a batch
	BatchAggregate             // aggregates a batch
	StateAggregate             // aggregates into a state
	BatchSort                  // picks the first tuples of a batch
	Repartition                // only moves tuples between tasks
	Spout
	DRPCSpout
	ReadOnlyState // has no edges, but gives the state's queries a bolt
)

// Grouping says which task gets a tuple.
type Grouping string

// The groupings.
const (
	ByFields       Grouping = "fields"
	Shuffle        Grouping = "shuffle"
	LocalOrShuffle Grouping = "local_or_shuffle"
	Global         Grouping = "global"
	BatchGlobal    Grouping = "batch_global"
	Broadcast      Grouping = "broadcast"
	Identity       Grouping = "identity"
)

// Node is a spout, an operation or a read-only state.
type Node struct {
	Index  int // in the plan's Nodes
	ID     ID
	Span   config.Entry // its key and value in the file
	Label  string       // what a rendered plan calls it
	Name   string       // from the operation `name`, for bolt ids
	Kind   Kind
	Inputs []Edge
	Output
	Stored *Stored // nil if it keeps nothing from batch to batch

	Combiner bool // its aggregates may be computed in parts before a repartition
	Commits  bool
	State    *State       // that it writes, holds or queries
	StateAt  config.Value // the state's name in a query

	Parallelism, MaxParallelism config.Value // as the user wrote them; either may be unset
}

// Edge is an input of a node. It carries the Output of the node that it comes from.
type Edge struct {
	From     *Node
	Name     string   // as for Node, at the end of the stream that is read
	Grouping Grouping // empty unless the user asked for one, as with group_by
	Fields   []int    // of ByFields
}

// Output describes the tuples that leave a node.
type Output struct {
	Schema tuple.Schema
	// Updating is set if rows can be withdrawn. Otherwise the output is append-only.
	Updating bool
	// Versions is set if the output is append-only, but holds each successive version of
	// the rows of a state. It is the node that writes that state.
	Versions *Node
	// Key tells the current rows apart. It is nil if no such fields are known.
	Key *Key
}

// State is a named state.
type State struct {
	Name       string
	Partitions config.Value
	Node       *Node // its writer, or its ReadOnlyState node
}

// Add appends a node, whose output takes its mode from its inputs.
func (p *Plan) Add(n *Node) {
	n.Index, p.Nodes = len(p.Nodes), append(p.Nodes, n)
	for _, in := range n.Inputs {
		n.Updating = n.Updating || in.From.Updating
		if n.Versions == nil {
			n.Versions = in.From.Versions
		}
	}
	if n.Updating {
		n.Versions = nil
	}
}
