package trident

import (
	"fmt"

	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/graphs"
	"tridentctl/topology/internal/logical"
)

// sizing gathers the settings that decide the parallelism that some spouts and bolts share.
type sizing struct {
	hint   config.Value // the largest
	limit  config.Value // the least max_parallelism
	fixed  *logical.State
	failed bool
}

// setParallelisms sets the tasks of every node. Spouts and bolts that are linked by identity
// partitions share them.
func (l *Layout) setParallelisms() {
	var edges []graphs.Edge
	for _, b := range l.Bolts {
		for _, v := range b.Vertices[1:] {
			edges = append(edges, graphs.Edge{From: b.Vertices[0].Index, To: v.Index})
		}
		for _, x := range b.partitionsRead() {
			if x.Grouping == logical.Identity {
				edges = append(edges, graphs.Edge{From: x.Inputs[0].Index, To: b.Vertices[0].Index})
			}
		}
	}
	shared := graphs.Components(len(l.Vertices), edges)
	sizings := make([]sizing, len(l.Vertices))
	for _, v := range l.main {
		sizings[shared[v.Index]].include(v.Node)
	}
	for i, v := range l.Vertices {
		if l.stateOwner(v) == v && !l.uncertain {
			sizings[shared[i]].fix(v.Node.State)
		}
	}
	for i, v := range l.Vertices {
		if v.Role == Partition {
			continue
		}
		s := &sizings[shared[i]]
		v.Tasks = s.tasks()
		if hint := int(v.Node.Parallelism.Int()); v.IsMain && hint != 0 && hint != v.Tasks && !s.failed && !l.uncertain {
			diag.Warnf(v.Node.Parallelism, "ignored-hint", s.reason(), "this hint is ignored: the parallelism here is %d", v.Tasks)
		}
	}
}

func (s *sizing) include(n *logical.Node) {
	if n.Parallelism.Int() > s.hint.Int() {
		s.hint = n.Parallelism
	}
	if limit := n.MaxParallelism; limit.Int() > 0 && (s.limit.Int() == 0 || limit.Int() < s.limit.Int()) {
		s.limit = limit
	}
}

func (s *sizing) fix(state *logical.State) {
	const apart = "put a repartition, such as group_by or shuffle, before each operation on the state"
	n := state.Partitions.Int()
	switch {
	case n == 0:
	case s.limit.Int() > 0 && n > s.limit.Int():
		s.failed = true
		diag.Errorf(state.Partitions, "parallelism", "lower partitions, raise max_parallelism, or "+apart,
			"parallelism conflict: state %q has %d partitions, but shares its tasks with a spout whose max_parallelism is %d (line %d)",
			state.Name, n, s.limit.Int(), s.limit.Pos().Line)
	case s.fixed == nil:
		s.fixed = state
	case s.fixed.Partitions.Int() != n:
		s.failed = true
		diag.Errorf(state.Partitions, "parallelism", "give both the same partitions, or "+apart,
			"parallelism conflict: state %q has %d partitions, but shares its tasks with state %q, which has %d (line %d)",
			state.Name, n, s.fixed.Name, s.fixed.Partitions.Int(), s.fixed.Partitions.Pos().Line)
	}
}

func (s *sizing) isCapped() bool { return s.limit.Int() > 0 && s.hint.Int() > s.limit.Int() }

func (s *sizing) tasks() int {
	switch {
	case s.fixed != nil:
		return int(s.fixed.Partitions.Int())
	case s.isCapped():
		return int(s.limit.Int())
	}
	return max(1, int(s.hint.Int()))
}

func (s *sizing) reason() string {
	switch {
	case s.fixed != nil:
		return fmt.Sprintf("the partitions of state %q, on line %d, fix it", s.fixed.Name, s.fixed.Partitions.Pos().Line)
	case s.isCapped():
		return fmt.Sprintf("max_parallelism, on line %d, caps it", s.limit.Pos().Line)
	}
	return fmt.Sprintf("the larger hint on line %d covers the same tasks; a repartition between the two would part them", s.hint.Pos().Line)
}
