package operator

import (
	"tridentctl/executor/internal/keyed"
	"tridentctl/topology"
	"tridentctl/topology/expr"
)

// upsert keeps the last tuple of each key, or removes the key, and passes tuples on.
type upsert struct {
	gathered grouping // not embedded, as an upsert starts no stage
	state    *topology.State
	sink     *topology.Sink // if there is no state
}

func newPartitionPersist(r *Run, n *node, step *topology.PartitionPersist) *upsert {
	u := newUpsert(r, n, StateLayout(step.State), step.Key, step.Values, step.Delete)
	u.state = step.State
	return u
}

func newUpsert(r *Run, n *node, layout *keyed.Layout, key, values []int, remove *expr.Program) *upsert {
	g := grouping{run: r, node: n, key: key, pattern: keyed.NewDelta(layout, remove != nil), stored: r.options.Stored}
	for _, field := range values {
		g.arguments = append(g.arguments, []*expr.Program{expr.FieldRef(n.Schema, field)})
	}
	if remove != nil {
		g.arguments = append(g.arguments, []*expr.Program{remove})
	}
	return &upsert{gathered: g}
}

func (u *upsert) open(l *lane, _ int) consumer {
	return u.gathered.adder(l, l.output(u.gathered.node))
}

func (u *upsert) seal() error   { return u.gathered.seal() }
func (u *upsert) reset()        { u.gathered.reset() }
func (u *upsert) releaseDelta() { u.gathered.releaseDelta() }

func (u *upsert) change() Change {
	return Change{State: u.state, Sink: u.sink, Delta: u.gathered.delta}
}
