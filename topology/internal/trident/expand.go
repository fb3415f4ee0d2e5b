package trident

import (
	"cmp"

	"tridentctl/topology/internal/logical"
)

// expansion is the vertices that Trident puts on an edge into an operation: processors
// that aggregate in part, a partition, and more processors. Here they only pass tuples on.
type expansion struct {
	before   int
	grouping logical.Grouping // empty for no partition
	after    int
}

func expansionOf(n *logical.Node, edge logical.Edge) expansion {
	partial := 0
	if n.Combiner {
		partial = 1
	}
	switch n.Kind {
	case logical.Gathering:
		return expansion{grouping: cmp.Or(edge.Grouping, logical.Global)}
	case logical.TaskAggregate:
		return expansion{before: partial}
	case logical.BatchAggregate:
		return expansion{before: 2 * partial, grouping: cmp.Or(edge.Grouping, logical.BatchGlobal)}
	case logical.StateAggregate:
		return expansion{before: 2 * partial, grouping: cmp.Or(edge.Grouping, logical.Global), after: partial}
	case logical.BatchSort:
		if edge.Grouping == "" {
			return expansion{before: 1, grouping: logical.Global}
		}
	}
	return expansion{grouping: edge.Grouping}
}

// InputFields returns about how many fields a node's vertices will read, which bounds the
// memory that its layout takes.
func InputFields(n *logical.Node) int {
	fields := 0
	for _, edge := range n.Inputs {
		e := expansionOf(n, edge)
		vertices := e.before + e.after + 1
		if e.grouping != "" && n.Kind != logical.Repartition {
			vertices++
		}
		fields += vertices * len(edge.From.Schema)
	}
	return fields
}

// expand adds a logical node's vertices.
func (l *Layout) expand(n *logical.Node) {
	var inputs []*Vertex
	for _, edge := range n.Inputs {
		inputs = append(inputs, l.expandEdge(n, edge))
	}
	var v *Vertex
	switch n.Kind {
	case logical.Repartition:
		v = inputs[0]
	case logical.Spout, logical.DRPCSpout:
		v = l.add(Spout)
	case logical.ReadOnlyState:
		v = l.add(Static)
	default:
		v = l.add(Processor, inputs...)
	}
	v.Node, v.IsMain, v.name, v.label = n, true, n.Name, n.Label
	l.main = append(l.main, v)
}

// expandEdge adds the vertices that come before a node's own, and returns the last.
func (l *Layout) expandEdge(n *logical.Node, edge logical.Edge) *Vertex {
	e, first, v := expansionOf(n, edge), len(l.Vertices), l.main[edge.From.Index]
	addProcessors := func(count int) {
		for range count {
			v = l.add(Processor, v)
			v.label = n.Label
		}
	}
	addProcessors(e.before)
	if e.grouping != "" {
		v = l.addPartition(v, e.grouping, edge.Fields)
	}
	addProcessors(e.after)
	for _, added := range l.Vertices[first:] {
		added.Node, added.name = n, edge.Name
	}
	return v
}

// completeDRPC joins each DRPC group's result with the address that it goes back to.
func (l *Layout) completeDRPC() {
	for _, g := range l.Groups {
		if g.First.Node.Kind != logical.DRPCSpout {
			continue
		}
		function := g.First.Node.ID.Name
		keep := l.add(Processor, g.First)
		keep.label = "drpc " + function + ": keep the return address"
		address := l.addPartition(keep, logical.BatchGlobal, nil)
		result := l.addPartition(g.Last, logical.BatchGlobal, nil)
		l.add(Reply, address, result).label = "drpc " + function + ": reply"
	}
}
