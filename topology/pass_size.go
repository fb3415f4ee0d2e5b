package topology

import (
	"fmt"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/graphs"
)

// sizing gathers what bears on the one parallelism of some spouts and bolts.
type sizing struct {
	hint   config.Value // the largest
	limit  config.Value // the least max_parallelism
	fixed  *stateSpec
	failed bool
}

// sizeBolts sets the tasks of every node. Spouts and bolts that are linked by identity
// partitions share them.
func (p *planner) sizeBolts() {
	var edges []graphs.Edge
	for _, b := range p.bolts {
		for _, v := range b.vertices[1:] {
			edges = append(edges, graphs.Edge{From: b.vertices[0].index, To: v.index})
		}
		for _, x := range b.partitionsRead() {
			if x.grouping == Identity {
				edges = append(edges, graphs.Edge{From: x.inputs[0].index, To: b.vertices[0].index})
			}
		}
	}
	shared := graphs.Components(len(p.vertices), edges)
	sizings := make([]sizing, len(p.vertices))
	for i, v := range p.vertices {
		sizings[shared[i]].include(v)
	}
	for i, v := range p.vertices {
		if v.state != nil && v.state.vertex == v && !p.vague {
			sizings[shared[i]].fix(v.state)
		}
	}
	for i, v := range p.vertices {
		if v.role == partitionRole {
			continue
		}
		s := &sizings[shared[i]]
		v.Tasks = s.tasks()
		if hint := int(v.hint.Int()); hint != 0 && hint != v.Tasks && !s.failed && !p.vague {
			warn(v.hint, "ignored-hint", s.reason(), "this hint is ignored: the parallelism here is %d", v.Tasks)
		}
	}
}

func (s *sizing) include(v *vertex) {
	if v.hint.Int() > s.hint.Int() {
		s.hint = v.hint
	}
	if v.spout == nil {
		return
	}
	if limit := v.spout.def.Get("max_parallelism"); limit.Int() > 0 && (s.limit.Int() == 0 || limit.Int() < s.limit.Int()) {
		s.limit = limit
	}
}

func (s *sizing) fix(state *stateSpec) {
	const apart = "put a repartition, such as group_by or shuffle, before each operation on the state"
	n := state.partitions.Int()
	switch {
	case n == 0:
	case s.limit.Int() > 0 && n > s.limit.Int():
		s.failed = true
		report(state.partitions, "parallelism", "lower partitions, raise max_parallelism, or "+apart,
			"parallelism conflict: state %q has %d partitions, but shares its tasks with a spout whose max_parallelism is %d (line %d)",
			state.state.Name, n, s.limit.Int(), s.limit.Pos().Line)
	case s.fixed == nil:
		s.fixed = state
	case s.fixed.partitions.Int() != n:
		s.failed = true
		report(state.partitions, "parallelism", "give both the same partitions, or "+apart,
			"parallelism conflict: state %q has %d partitions, but shares its tasks with state %q, which has %d (line %d)",
			state.state.Name, n, s.fixed.state.Name, s.fixed.partitions.Int(), s.fixed.partitions.Pos().Line)
	}
}

func (s *sizing) isCapped() bool { return s.limit.Int() > 0 && s.hint.Int() > s.limit.Int() }

func (s *sizing) tasks() int {
	switch {
	case s.fixed != nil:
		return int(s.fixed.partitions.Int())
	case s.isCapped():
		return int(s.limit.Int())
	}
	return max(1, int(s.hint.Int()))
}

func (s *sizing) reason() string {
	switch {
	case s.fixed != nil:
		return fmt.Sprintf("the partitions of state %q, on line %d, fix it", s.fixed.state.Name, s.fixed.partitions.Pos().Line)
	case s.isCapped():
		return fmt.Sprintf("max_parallelism, on line %d, caps it", s.limit.Pos().Line)
	}
	return fmt.Sprintf("the larger hint on line %d covers the same tasks; a repartition between the two would part them", s.hint.Pos().Line)
}
