package pipeline

import "tridentctl/topology"

// Subgraph limits a batch to some of a program's nodes. The run must be a new one, and be
// used for no other batch, since its instances are wired for the subgraph.
type Subgraph struct {
	// Active has the nodes that run.
	Active map[*topology.Node]bool
	// Inputs has those that get tuples. A node that gets tuples but does not run passes them on as they are.
	Inputs map[Input]bool
	// Quiet has the nodes that have seen these tuples before, and so do not reject them again.
	Quiet map[*topology.Node]bool
}

// Input is one input of a node.
type Input struct {
	Node *topology.Node
	Side int
}

func (r *Run) isActive(n *Node) bool { return r.Batch.Only == nil || r.Batch.Only.Active[n.Node] }

func (r *Run) isQuiet(n *Node) bool { return r.Batch.Only != nil && r.Batch.Only.Quiet[n.Node] }

// open returns the consumer at the far end of an edge.
func (inst *Instance) open(e edge) Consumer {
	switch r := inst.Run; {
	case r.Batch.Only != nil && !r.Batch.Only.Inputs[Input{e.reader.Node, e.side}]:
		return Discard
	case !r.isActive(e.reader):
		return inst.Output(e.reader)
	}
	return inst.Run.Operators[e.reader.index].Open(inst, e.side)
}
