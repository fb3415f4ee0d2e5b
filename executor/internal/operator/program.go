package operator

import (
	"io"
	"slices"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Program is what all runs of a batch group share.
type Program struct {
	nodes  []*node
	policy topology.ErrorPolicy
	isDRPC bool
}

// node is a node of the plan, with what the engine has worked out about it.
type node struct {
	*topology.Node
	index   int
	inputs  []*node
	readers []edge
	// live tells which columns of the output something reads, the task's included.
	live []bool
	// A node in Apply waits for the batch's turn at the states. Its input may, too.
	inApply, inputInApply bool

	holding            *Holding    // or nil
	window             *windowSpec // of a window
	earlierAlike       int
	spouts             []*topology.Spout // upstream
	lateLog, partlyLog lateLog           // changed during Apply
	spares             nodeSpares
	shared             io.Closer // or nil
}

type edge struct {
	reader *node
	side   int
}

// NewProgram prepares a batch group to be run.
func NewProgram(group *topology.BatchGroup, policy topology.ErrorPolicy) *Program {
	p := &Program{policy: policy, isDRPC: group.Kind == topology.DRPCKind}
	byPlan := map[*topology.Node]*node{}
	for i, planned := range group.Nodes {
		n := &node{Node: planned, index: i}
		for side, input := range planned.Inputs {
			parent := byPlan[input]
			parent.readers = append(parent.readers, edge{n, side})
			n.inputs = append(n.inputs, parent)
			n.inputInApply = n.inputInApply || parent.inApply
		}
		n.earlierAlike = countAlike(p.nodes, n)
		n.holding = holdingOf(n)
		if n.holding != nil {
			n.holding.Node = planned
		}
		n.inApply = n.inputInApply || n.holding != nil && len(n.inputs) > 0 || n.readsState()
		n.findSpouts()
		byPlan[planned] = n
		p.nodes = append(p.nodes, n)
	}
	for _, n := range slices.Backward(p.nodes) {
		n.live = append(slices.Clone(n.Needed), slices.ContainsFunc(n.readers, edge.readsTask))
		if step, reads := n.Step.(*topology.Read); reads && step.Spout.Watermark != nil {
			n.live[step.Spout.Watermark.Field] = true
		}
		if policy.DeadLetters != nil { // a dead letter shows the whole tuple
			for i := range n.Needed {
				n.live[i] = true
			}
		}
	}
	return p
}

func (n *node) findSpouts() {
	if step, reads := n.Step.(*topology.Read); reads {
		n.spouts = []*topology.Spout{step.Spout}
	}
	for _, in := range n.inputs {
		for _, spout := range in.spouts {
			if !slices.Contains(n.spouts, spout) {
				n.spouts = append(n.spouts, spout)
			}
		}
	}
}

// Needed tells which of a spout's fields the program reads.
func (p *Program) Needed(spout *topology.Spout) []bool {
	n := p.nodes[slices.IndexFunc(p.nodes, func(n *node) bool { return n.Node == spout.Node })]
	return n.live[:n.width()]
}

// Queried returns the states that the program looks into.
func (p *Program) Queried() []*topology.State {
	var states []*topology.State
	for _, n := range p.nodes {
		if state := n.queried(); state != nil && !slices.Contains(states, state) {
			states = append(states, state)
		}
	}
	return states
}

func (n *node) queried() *topology.State {
	switch step := n.Step.(type) {
	case *topology.Lookup:
		return step.State
	case *topology.Scan:
		return step.State
	}
	return nil
}

// readsState reports whether the node's output depends on earlier batches.
func (n *node) readsState() bool {
	if state := n.queried(); state != nil {
		return state.Plugin == nil
	}
	_, continuesWithState := n.Step.(*topology.PersistentAggregate)
	return continuesWithState
}

// readsTask reports whether the task that a tuple comes from matters to the reader.
func (e edge) readsTask() bool {
	switch step := e.reader.Step.(type) {
	case *topology.Repartition:
		return step.Grouping == topology.Identity && e.reader.tracksTask()
	case *topology.Aggregate:
		return step.PerTask && e.reader.Tasks > 1
	case *topology.Function:
		return step.HasTasks() && e.reader.Tasks > 1 || e.reader.tracksTask()
	case *topology.PersistentAggregate, *topology.Join, *topology.Window:
		return false // the key gives the task
	}
	return e.reader.tracksTask()
}

// width returns the number of fields, which is also the place of the task's column.
func (n *node) width() int { return len(n.Schema) }

func (n *node) tracksTask() bool { return n.Tasks != 1 && n.live[n.width()] }

// newChunk returns an empty chunk with the columns of the node's output that are read.
func (n *node) newChunk() *tuple.Chunk {
	chunk := n.newFrame()
	for i, field := range n.Schema {
		if n.live[i] {
			chunk.Columns[i] = tuple.NewVector(field.Type)
		}
	}
	return chunk
}

// newFrame returns a chunk of the node's width, to be filled with others' columns.
func (n *node) newFrame() *tuple.Chunk {
	return &tuple.Chunk{Columns: make([]*tuple.Vector, n.width()+1)}
}
