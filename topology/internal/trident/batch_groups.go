package trident

import (
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/graphs"
)

// BatchGroup is a connected component of the graph: the vertices that share batches.
type BatchGroup struct {
	Index       int
	First, Last *Vertex // in order of creation, before DRPC is completed
}

// findBatchGroups numbers the graph's connected components by their first vertex. A
// vertex that a later pass adds joins the group of its input.
func (l *Layout) findBatchGroups() {
	var edges []graphs.Edge
	for _, v := range l.Vertices {
		for _, in := range v.Inputs {
			edges = append(edges, graphs.Edge{From: in.Index, To: v.Index})
		}
	}
	for i, component := range graphs.Components(len(l.Vertices), edges) {
		v := l.Vertices[i]
		if component == len(l.Groups) {
			l.Groups = append(l.Groups, &BatchGroup{Index: component, First: v})
		}
		v.Group = l.Groups[component]
		v.Group.Last = v
	}
}

// refuseGroupCycles reports batch groups that wait for each other's states.
func (l *Layout) refuseGroupCycles() {
	var queries []*Vertex
	var edges []graphs.Edge
	for _, v := range l.Vertices {
		if owner := l.stateOwner(v); owner != nil && owner.Group != v.Group {
			queries = append(queries, v)
			edges = append(edges, graphs.Edge{From: owner.Group.Index, To: v.Group.Index})
		}
	}
	component := graphs.StrongComponents(len(l.Groups), edges)
	reported := map[int]bool{}
	for i, v := range queries {
		if k := component[edges[i].From]; k == component[edges[i].To] && !reported[k] && !l.uncertain {
			reported[k] = true
			diag.Errorf(v.Node.StateAt, "cycle", "each would wait for the other to catch up; merge their spouts into one stream, or drop one of the queries",
				"a cycle of batch groups: %q is written by stream %q, whose batch group in turn depends on a state that this one writes",
				v.Node.State.Name, v.Node.State.Node.ID.Name)
		}
	}
}
