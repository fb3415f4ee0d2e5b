package pipeline

import (
	"fmt"
	"reflect"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Node is a node of the plan, with what the pipeline has worked out about it.
type Node struct {
	*topology.Node
	definition Definition
	index      int
	Inputs     []*Node
	readers    []edge
	// Live tells which columns of the output something reads, the task's included.
	Live []bool
	// inApply is set if the node's output is made in Run.Apply, and inputInApply if some input is.
	inApply, inputInApply bool

	Descriptor   *state.Descriptor // of its operator state, or nil
	earlierAlike int
	spouts       []*topology.Spout // upstream
	pools        []interface{ len() int }
	opened       bool // its resource
}

type edge struct {
	reader *Node
	side   int
}

func (n *Node) findSpouts() {
	if step, reads := n.Step.(*topology.Read); reads {
		n.spouts = []*topology.Spout{step.Spout}
	}
	for _, in := range n.Inputs {
		for _, spout := range in.spouts {
			if !slices.Contains(n.spouts, spout) {
				n.spouts = append(n.spouts, spout)
			}
		}
	}
}

// readsTask reports whether the task that a tuple comes from matters to the reader.
func (e edge) readsTask() bool {
	switch step := e.reader.Step.(type) {
	case *topology.Repartition:
		return step.Grouping == topology.Identity && e.reader.TracksTask()
	case *topology.Aggregate:
		return step.PerTask && e.reader.Tasks > 1
	case *topology.Function:
		return step.HasTasks() && e.reader.Tasks > 1 || e.reader.TracksTask()
	case *topology.PersistentAggregate, *topology.Join, *topology.Window:
		return false // the key gives the task
	}
	return e.reader.TracksTask()
}

// Width returns the number of fields, which is also the place of the task's column.
func (n *Node) Width() int { return len(n.Schema) }

// TracksTask reports whether the node must fill in its tuples' tasks.
func (n *Node) TracksTask() bool { return n.Tasks != 1 && n.Live[n.Width()] }

// NewChunk returns an empty chunk with the columns of the node's output that are read.
func (n *Node) NewChunk() *tuple.Chunk {
	chunk := n.NewFrame()
	for i, field := range n.Schema {
		if n.Live[i] {
			chunk.Columns[i] = tuple.NewVector(field.Type)
		}
	}
	return chunk
}

// NewFrame returns a chunk of the node's width, to be filled with others' columns.
func (n *Node) NewFrame() *tuple.Chunk {
	return &tuple.Chunk{Columns: make([]*tuple.Vector, n.Width()+1)}
}

// StateName names a node's memory after its stream and operation, so that it
// survives edits elsewhere in the topology.
func (n *Node) StateName(operation string) string {
	name := `stream "` + n.Stream + `", ` + operation
	if n.earlierAlike > 0 {
		name += fmt.Sprintf(" %d", n.earlierAlike+1)
	}
	return name
}

// countAlike counts the nodes that have the same stream and kind of step as n.
func countAlike(nodes []*Node, n *Node) (count int) {
	for _, other := range nodes {
		if other.Stream == n.Stream && reflect.TypeOf(other.Step) == reflect.TypeOf(n.Step) {
			count++
		}
	}
	return count
}

// IsRead reports whether any node takes the output.
func (n *Node) IsRead() bool { return len(n.readers) > 0 }

// Locate puts the node's place before an error.
func (n *Node) Locate(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", n.Where, err)
}
