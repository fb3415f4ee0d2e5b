package topology

import (
	"fmt"

	"tridentctl/topology/internal/graphs"
)

type batchGroup struct {
	*BatchGroup
	index       int
	first, last *vertex // in order of creation, before DRPC is completed
}

// findBatchGroups numbers the graph's connected components by their first node. A
// vertex that a later pass adds joins the group of its input.
func (p *planner) findBatchGroups() {
	var edges []graphs.Edge
	for _, v := range p.vertices {
		for _, in := range v.inputs {
			edges = append(edges, graphs.Edge{From: in.index, To: v.index})
		}
	}
	for i, component := range graphs.Components(len(p.vertices), edges) {
		v := p.vertices[i]
		if component == len(p.groups) {
			public := &BatchGroup{ID: fmt.Sprintf("bg%d", component), Kind: groupKind(v)}
			p.groups = append(p.groups, &batchGroup{BatchGroup: public, index: component, first: v})
		}
		v.group = p.groups[component]
		v.group.last = v
	}
}

func groupKind(first *vertex) GroupKind {
	switch {
	case first.role == staticRole:
		return StaticKind
	case first.spout.spout.Kind == DRPCSpout:
		return DRPCKind
	}
	return BatchKind
}

// refuseGroupCycles reports batch groups that wait for each other's states.
func (p *planner) refuseGroupCycles() {
	var queries []*vertex
	var edges []graphs.Edge
	for _, v := range p.vertices {
		if v.state != nil && v.state.vertex != nil && v.state.vertex.group != v.group {
			queries = append(queries, v)
			edges = append(edges, graphs.Edge{From: v.state.vertex.group.index, To: v.group.index})
		}
	}
	knot := graphs.StrongComponents(len(p.groups), edges)
	reported := map[int]bool{}
	for i, v := range queries {
		if k := knot[edges[i].From]; k == knot[edges[i].To] && !reported[k] && !p.vague {
			reported[k] = true
			report(v.stateAt, "cycle", "each would wait for the other to catch up; merge their spouts into one stream, or drop one of the queries",
				"a cycle of batch groups: %q is written by stream %q, whose batch group in turn depends on a state that this one writes",
				v.state.state.Name, v.state.vertex.Stream)
		}
	}
}
