package aggregate

import (
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/topology"
	"tridentctl/topology/expr"
)

// upsert keeps the last tuple of each key, or removes the key, and passes tuples on.
type upsert struct {
	grouping
	state *topology.State
	sink  *topology.Sink // if there is no state
	// check, if set, wraps the consumer of each instance.
	check func(*pipeline.Instance, pipeline.Consumer) pipeline.Consumer
}

// DefineUpsert returns the operator of partition_persist.
func DefineUpsert(n *pipeline.Node, step *topology.PartitionPersist) pipeline.Definition {
	if n.Updating && (step.State.TTL > 0 || !replacesByKey(n.Inputs[0], step.Key)) {
		target := &upsertTarget{node: n, key: step.Key, values: step.Values, change: pipeline.Change{State: step.State}}
		return target.define(pipeline.StateLayout(step.State))
	}
	g := newUpsertGrouping(n, pipeline.StateLayout(step.State), step.Key, step.Values, step.Delete)
	g.isUnread = canCombineLate(step.State)
	return pipeline.Definition{New: func(r *pipeline.Run) pipeline.Operator { return &upsert{grouping: g.in(r), state: step.State} }}
}

// replacesByKey reports whether a batch of an updating stream withdraws at most one row of each key,
// and then adds at most one. Its last tuple then decides a key, and no two rows can share one.
func replacesByKey(n *pipeline.Node, key []int) bool {
	switch step := n.Step.(type) {
	case *topology.Top:
		hasGroup := !slices.ContainsFunc(step.Key, func(field int) bool { return !slices.Contains(key, field) })
		return hasGroup && (step.N == 1 || step.Rank && slices.Contains(key, n.Width()-1))
	case *topology.Project:
		var earlier []int
		for _, field := range key {
			earlier = append(earlier, step.Fields[field])
		}
		return replacesByKey(n.Inputs[0], earlier)
	case *topology.Repartition:
		return step.Grouping != topology.Broadcast && replacesByKey(n.Inputs[0], key)
	case *topology.Filter, *topology.Pass:
		return len(n.Inputs) == 1 && replacesByKey(n.Inputs[0], key)
	}
	return false
}

// DefineReport returns the operator that keeps the rows of a keyed report, which is written
// from them after the commit. Tuples pass through the consumer that check makes first.
func DefineReport(n *pipeline.Node, step *topology.Write, check func(inst *pipeline.Instance, next pipeline.Consumer) pipeline.Consumer) pipeline.Definition {
	layout, values := pipeline.ReportLayout(n.Schema, step.Key)
	if n.Updating {
		target := &upsertTarget{node: n, key: step.Key, values: values, change: pipeline.Change{Sink: step.Sink}, check: check}
		return target.define(layout)
	}
	g := newUpsertGrouping(n, layout, step.Key, values, step.Delete)
	return pipeline.Definition{New: func(r *pipeline.Run) pipeline.Operator {
		return &upsert{grouping: g.in(r), sink: step.Sink, check: check}
	}}
}

func newUpsertGrouping(n *pipeline.Node, layout *state.Layout, key, values []int, remove *expr.Program) grouping {
	g := newGrouping(n, state.NewDelta(layout, remove != nil || n.Updating), key, nil)
	g.persists, g.removesWithdrawn = true, n.Updating
	for _, field := range values {
		g.arguments = append(g.arguments, []*expr.Program{expr.FieldRef(n.Schema, field)})
	}
	if remove != nil {
		g.arguments = append(g.arguments, []*expr.Program{remove})
	}
	return g
}

func (u *upsert) Open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	add := u.adder(inst, inst.Output(u.node))
	if u.check == nil {
		return add
	}
	return u.check(inst, add)
}

func (u *upsert) Apply() error {
	return u.run.Merge(u.node, pipeline.Change{State: u.state, Sink: u.sink, Delta: u.delta, Partials: u.uncombined})
}

// Parts is 0 because tuples are passed on as they come.
func (u *upsert) Parts() int { return 0 }
