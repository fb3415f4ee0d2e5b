package pipeline

import (
	"fmt"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/topology"
)

// Node is a node of the plan, with what the pipeline has worked out about it.
type Node struct {
	*topology.Node
	definition Definition
	index      int
	Inputs     []*Node
	readers    []edge
	// Live tells which columns of the output something reads, the hidden ones included.
	Live []bool
	// inApply is set if the node's output is made in Run.Apply, and inputInApply if some input is.
	inApply, inputInApply bool

	Descriptor *state.Descriptor // of its operator state, or nil
	spouts     []*topology.Spout // upstream
	pools      []interface{ len() int }
	opened     bool // its resource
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
	case *topology.PersistentAggregate, *topology.Join, *topology.JoinForever, *topology.Top, *topology.Window:
		return false // the key gives the task
	}
	return e.reader.TracksTask()
}

// IsRead reports whether any node takes the output.
func (n *Node) IsRead() bool { return len(n.readers) > 0 }

// FeedsBatchScope reports whether the result of a later node may depend on which batch each
// of this node's tuples comes in.
func (n *Node) FeedsBatchScope() bool {
	return slices.ContainsFunc(n.readers, func(e edge) bool { return e.reader.hasBatchScope() || e.reader.FeedsBatchScope() })
}

func (n *Node) hasBatchScope() bool {
	switch step := n.Step.(type) {
	case *topology.Pass, *topology.Repartition, *topology.Each, *topology.Map, *topology.Project, *topology.Filter,
		*topology.Explode, *topology.Peek, *topology.Write, *topology.Window, *topology.Over, *topology.Dedupe,
		*topology.JoinWithin, *topology.JoinForever, *topology.Top, *topology.PartitionPersist:
		return false
	case *topology.PersistentAggregate:
		return n.IsRead() && !n.Updating // its readers get a key's value after each batch
	case *topology.Lookup:
		return step.State.Writer != nil
	}
	return true
}

// Locate puts the node's place before an error.
func (n *Node) Locate(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", n.Where, err)
}

// InputInApply reports whether some input depends on state, and so arrives only in Run.Apply.
func (n *Node) InputInApply() bool { return n.inputInApply }

// CallsOutInApply reports whether the node calls a user's code or another process during Run.Apply.
func (n *Node) CallsOutInApply() bool { return n.definition.CallsOut && n.inputInApply }

// Spouts returns the spouts upstream of the node.
func (n *Node) Spouts() []*topology.Spout { return n.spouts }
