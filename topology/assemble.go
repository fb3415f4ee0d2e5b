package topology

import (
	"fmt"
	"slices"

	"tridentctl/topology/internal/logical"
	"tridentctl/topology/internal/trident"
)

// assembler turns a logical plan and its layout into a Plan.
type assembler struct {
	*loader
	result   *Plan
	byVertex []*Node
}

func (l *loader) assemble(layout *trident.Layout) *Plan {
	plan := &Plan{Name: l.name, Batch: l.batch, OnError: l.onError, Partial: l.Partial, Declarations: l.declarations(), aggregates: l.registry.Aggregates}
	a := assembler{l, plan, make([]*Node, len(layout.Vertices))}
	for _, g := range layout.Groups {
		plan.Groups = append(plan.Groups, &BatchGroup{ID: fmt.Sprintf("bg%d", g.Index), Kind: groupKind(g)})
	}
	for _, v := range layout.Vertices {
		n := a.node(v)
		if v.Group != nil && groupKind(v.Group) == DRPCKind {
			noteQuery(n.Step)
		}
		if v.Role == trident.Spout {
			s := n.Step.(*Read).Spout
			s.ID, s.Stream, s.Parallelism, s.Group = fmt.Sprintf("spout%d", len(plan.Spouts)), streamName(v), v.Tasks, plan.Groups[v.Group.Index]
			plan.Spouts, s.Group.Spouts = append(plan.Spouts, s), append(s.Group.Spouts, s)
		}
	}
	for _, b := range layout.Bolts {
		plan.Bolts = append(plan.Bolts, &Bolt{
			ID: b.ID(), Parallelism: b.Vertices[0].Tasks, Operations: layout.Operations(b),
			Groups:  a.groupsOf(b, func(*trident.Vertex) bool { return true }),
			Commits: a.groupsOf(b, (*trident.Vertex).Commits),
		})
	}
	for i, b := range layout.Bolts {
		for _, partition := range b.Inputs() {
			plan.Bolts[i].Inputs = append(plan.Bolts[i].Inputs, a.boltInput(partition))
		}
	}
	for _, s := range l.states.All {
		if s.used {
			plan.States = append(plan.States, s.state)
		}
	}
	for _, s := range l.sinks.All {
		if s.used {
			plan.Sinks = append(plan.Sinks, s.sink)
		}
	}
	return plan
}

// noteQuery marks the state that a step of a DRPC stream reads, if any.
func noteQuery(step Step) {
	switch step := step.(type) {
	case *Lookup:
		step.State.Queried = true
	case *Scan:
		step.State.Queried = true
	}
}

func groupKind(g *trident.BatchGroup) GroupKind {
	switch g.First.Node.Kind {
	case logical.ReadOnlyState:
		return StaticKind
	case logical.DRPCSpout:
		return DRPCKind
	default:
		return BatchKind
	}
}

// node returns a vertex's node. The first call adds it to its batch group, after its inputs.
func (a assembler) node(v *trident.Vertex) *Node {
	if a.byVertex[v.Index] != nil {
		return a.byVertex[v.Index]
	}
	n, output := a.nodes[v.Node.Index].planned, v.Node.Output
	if v.IsMain {
		n.ID, n.Stored = v.Node.ID, v.Node.Stored
		if !a.Partial {
			n.operation = spellOperation(a.nodes[v.Node.Index])
		}
	} else {
		n = &Node{Step: addedStep(v), Stream: n.Stream, Where: n.Where}
		output = upstream(v).Output
	}
	n.Schema, n.Tasks, n.Updating, n.Key = output.Schema, v.Tasks, output.Updating, output.Key
	if output.Versions != nil {
		n.Versions = a.nodes[output.Versions.Index].planned
	}
	for _, in := range v.Inputs {
		n.Inputs = append(n.Inputs, a.node(in))
	}
	group := a.result.Groups[v.Group.Index]
	a.byVertex[v.Index], group.Nodes = n, append(group.Nodes, n)
	return n
}

// addedStep returns the step of a vertex that only the layout needs.
func addedStep(v *trident.Vertex) Step {
	switch v.Role {
	case trident.Partition:
		return &Repartition{Grouping: Grouping(v.Grouping), Fields: v.Fields}
	case trident.Reply:
		return &Reply{}
	default:
		return &Pass{}
	}
}

// upstream returns the logical node whose output a vertex passes on.
func upstream(v *trident.Vertex) *logical.Node {
	for !v.IsMain {
		v = v.Inputs[len(v.Inputs)-1]
	}
	return v.Node
}

func streamName(v *trident.Vertex) string { return fmt.Sprintf("s%d", v.StreamID) }

func (a assembler) groupsOf(b *trident.Bolt, keep func(*trident.Vertex) bool) []*BatchGroup {
	var indexes []int
	for _, v := range b.Vertices {
		if keep(v) {
			indexes = append(indexes, v.Group.Index)
		}
	}
	slices.Sort(indexes)
	var groups []*BatchGroup
	for _, i := range slices.Compact(indexes) {
		groups = append(groups, a.result.Groups[i])
	}
	return groups
}

func (a assembler) boltInput(partition *trident.Vertex) BoltInput {
	input := BoltInput{Stream: streamName(partition), Grouping: Grouping(partition.Grouping), Group: a.result.Groups[partition.Group.Index]}
	input.Updating = a.node(partition).Updating
	if input.Grouping == ByFields {
		input.Fields = a.node(partition).Schema.Pick(partition.Fields).Names()
	}
	parent := partition.Inputs[0]
	if read, isSpout := a.node(parent).Step.(*Read); isSpout {
		input.From = read.Spout.ID
	} else {
		input.From = a.result.Bolts[parent.Bolt.Index].ID
	}
	return input
}
