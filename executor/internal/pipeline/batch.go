package pipeline

import (
	"context"

	"tridentctl/executor/internal/state/static"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Batch is the input of one run of a program.
type Batch struct {
	// Context ends when the batch is given up.
	Context context.Context
	Txid    uint64
	Now     int64 // in Unix nanoseconds; it never moves back within a run
	Input   map[*topology.Spout][]Piece
	Tables  map[*topology.State]static.Table
	// Fetch is set in a request if another engine writes the states. It returns a table with at
	// least the rows of some keys, or with all rows if keys is nil.
	Fetch func(s *topology.State, keys *tuple.Chunk) (static.Table, error)
	// Stale is nil unless the batch works out updating streams again after an edit. It has
	// the nodes whose stored rows are replaced.
	Stale map[*topology.Node]bool
	// Sources has each spout of the group as this batch leaves it.
	Sources map[*topology.Spout]Source
	// Turn, if set, is closed once the batch before has been applied or given up.
	Turn <-chan struct{}
	// Recomputed has the nodes that give out all their current rows in this batch, as
	// additions, in place of their changes.
	Recomputed map[*topology.Node]bool
	// Only, if set, limits the batch to some nodes.
	Only *Subgraph
	// Replay is set in the batches of a rebuild, and EndsReplay in those that leave no input unread.
	Replay     *Replay
	EndsReplay bool
	// BeforeCall, if set, is called during Apply before a node calls out, so that the locks on
	// states can be given up. No node uses a state from then until the call has returned.
	BeforeCall func()
}

// Recomputes reports whether a node must give out all its current rows in this batch.
func (r *Run) Recomputes(n *Node) bool { return r.Batch.Recomputed[n.Node] }

// Source is how far a spout has been read.
type Source struct {
	// Partitions has every partition listed now, unread ones included. A spout
	// that has no partitions has one, with an empty id.
	Partitions []plugins.Partition
	// Endless is set if partitions may be added during this run.
	Endless bool
	// Ended is set once finite input is used up, unless the run is draining.
	Ended bool
}

// Piece is a piece of input and the spout task that emitted it.
type Piece struct {
	plugins.Piece
	Task      int
	Partition string
}
