package pipeline

import (
	"cmp"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/topology"
)

// Program is what all runs of a batch group share.
type Program struct {
	nodes  []*Node
	policy topology.ErrorPolicy
	isDRPC bool

	storedNames map[*topology.Spout]string
}

// SetStoredName says under which name a spout is stored. It comes before the first batch.
func (p *Program) SetStoredName(spout *topology.Spout, name string) { p.storedNames[spout] = name }

// StoredName returns the name of a spout for use in what is stored, which a rename leaves as it is.
func (r *Run) StoredName(spout *topology.Spout) string {
	return cmp.Or(r.program.storedNames[spout], spout.Name)
}

// Compile prepares a batch group to be run. It calls define for each node in order, before
// the node's readers and live columns are known.
func Compile(group *topology.BatchGroup, policy topology.ErrorPolicy, define func(*Node) Definition) *Program {
	p := &Program{policy: policy, isDRPC: group.Kind == topology.DRPCKind, storedNames: map[*topology.Spout]string{}}
	byPlan := map[*topology.Node]*Node{}
	for i, planned := range group.Nodes {
		n := &Node{Node: planned, index: i}
		for side, input := range planned.Inputs {
			parent := byPlan[input]
			parent.readers = append(parent.readers, edge{n, side})
			n.Inputs = append(n.Inputs, parent)
			n.inputInApply = n.inputInApply || parent.inApply
		}
		n.findSpouts()
		n.definition = define(n)
		if n.definition.NewState != nil {
			n.Descriptor = &state.Descriptor{
				Name: n.Stored.ID.String(), Signature: n.Stored.Signature.String(), New: n.definition.NewState, Node: planned,
			}
		}
		n.inApply = n.inputInApply || n.Descriptor != nil && !n.definition.PassesOn && (len(n.Inputs) > 0 || n.Updating) || n.definition.ReadsState
		byPlan[planned] = n
		p.nodes = append(p.nodes, n)
	}
	for _, n := range slices.Backward(p.nodes) {
		n.Live = append(slices.Clone(n.Needed), n.Updating, slices.ContainsFunc(n.readers, edge.readsTask))
		if step, reads := n.Step.(*topology.Read); reads && step.Spout.Watermark != nil {
			n.Live[step.Spout.Watermark.Field] = true
		}
		if policy.DeadLetters != nil { // a dead letter shows the whole tuple
			for i := range n.Needed {
				n.Live[i] = true
			}
		}
	}
	return p
}

// Needed tells which of a spout's fields the program reads.
func (p *Program) Needed(spout *topology.Spout) []bool {
	n := p.nodes[slices.IndexFunc(p.nodes, func(n *Node) bool { return n.Node == spout.Node })]
	return n.Live[:n.Width()]
}

// Queried returns the states that the program looks into.
func (p *Program) Queried() []*topology.State {
	var states []*topology.State
	for _, n := range p.nodes {
		if stored := n.definition.Queries; stored != nil && !slices.Contains(states, stored) {
			states = append(states, stored)
		}
	}
	return states
}

// Nodes returns the nodes, each after its inputs.
func (p *Program) Nodes() []*Node { return p.nodes }

// Descriptors returns the operator state that the program needs.
func (p *Program) Descriptors() []*state.Descriptor {
	var descriptors []*state.Descriptor
	for _, n := range p.nodes {
		if n.Descriptor != nil {
			descriptors = append(descriptors, n.Descriptor)
		}
	}
	return descriptors
}
