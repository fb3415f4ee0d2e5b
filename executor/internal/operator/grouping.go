package operator

import (
	"fmt"

	"tridentctl/executor/internal/keyed"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/expr"
)

// keyWeight is about the cost of handling one key, in bytes of input.
const keyWeight = 32

// grouping aggregates a batch by key: each lane on its own, then shard by shard.
// Every node that aggregates or persists is built on it.
type grouping struct {
	run       *Run
	node      *node
	key       []int
	arguments [][]*expr.Program // by aggregate
	pattern   *keyed.Delta      // stays empty
	delta     *keyed.Delta      // borrowed from seal until releaseDelta
	partials  perLane[*keyed.Partial]
	// always, if set, holds keys that have a group even in a batch without them.
	always        *tuple.Chunk
	alwaysPartial *keyed.Partial
	stored        bool
}

func newGrouping(r *Run, n *node, layout *keyed.Layout, key []int, calls []topology.Call) grouping {
	g := grouping{run: r, node: n, key: key, pattern: keyed.NewDelta(layout, false)}
	for _, call := range calls {
		g.arguments = append(g.arguments, call.Arguments)
	}
	return g
}

func aggregatesOf(calls []topology.Call) []plugins.Aggregate {
	aggregates := make([]plugins.Aggregate, len(calls))
	for i, call := range calls {
		aggregates[i] = call.Aggregate
	}
	return aggregates
}

func (g *grouping) open(l *lane, _ int) consumer {
	return g.adder(l, func(*tuple.Chunk) error { return nil })
}

// adder returns what aggregates chunks in one lane, and passes the tuples that it took on to next.
func (g *grouping) adder(l *lane, next consumer) consumer {
	partial := g.pattern.NewPartial()
	g.partials.add(l, partial)
	var programs []*expr.Program
	for _, arguments := range g.arguments {
		programs = append(programs, arguments...)
	}
	evaluation := newEvaluation(l, g.node, g.node.inputs[0].Schema, programs...)
	arguments, values := make([][]*tuple.Vector, len(g.arguments)), evaluation.values
	for i := range arguments {
		arguments[i], values = values[:len(g.arguments[i])], values[len(g.arguments[i]):]
	}
	var key []*tuple.Vector
	return evaluation.feed(func(in *tuple.Chunk) error {
		key = pick(key, in, g.key)
		partial.Add(key, in.Len, arguments)
		return next(in)
	})
}

func (g *grouping) reset() {
	for _, partial := range g.partials.values {
		partial.Reset()
	}
}

func (g *grouping) seal() error {
	partials, groups := g.partials.values, 0
	if g.always != nil {
		if g.alwaysPartial == nil {
			g.alwaysPartial = g.pattern.NewPartial()
			g.alwaysPartial.AddEmpty(g.always.Columns, g.always.Len)
		}
		partials = append([]*keyed.Partial{g.alwaysPartial}, partials...)
	}
	for _, partial := range partials {
		groups += partial.Groups()
	}
	if g.delta == nil { // a run that was not released still has one
		g.delta = takeOr(&g.node.spares.deltas, g.pattern.NewAlike)
	}
	g.delta.SetTime(g.run.batch.Now)
	return g.run.eachShard(groups, func(shard int) error {
		g.delta.Combine(shard, partials)
		if g.stored {
			g.delta.Encode(shard)
		}
		return nil
	})
}

func (g *grouping) releaseDelta() {
	g.node.spares.deltas.give(g.delta)
	g.delta = nil
}

func (g *grouping) parts() int           { return keyed.Shards }
func (g *grouping) weight(shard int) int { return keyWeight * g.delta.Len(shard) }

// rowEmitter returns what gives out a shard's rows, which fill adds to a chunk that
// starts with the key's columns.
func (g *grouping) rowEmitter(l *lane, fill func(rows *tuple.Chunk, shard, start, end int) error) func(int) error {
	n := g.node
	fields := g.key
	byTask := len(fields) > 0 && fields[0] == n.inputs[0].width()
	if byTask {
		fields = fields[1:]
	}
	out, next := n.newChunk(), l.output(n)
	for i := range fields {
		out.Columns[i] = tuple.NewVector(n.Schema[i].Type)
	}
	rows := &tuple.Chunk{Columns: out.Columns[:n.width()]}
	if byTask {
		out.Columns[n.width()] = tuple.NewVector(tuple.Int)
		rows.Columns = append([]*tuple.Vector{tasksOf(out)}, rows.Columns...)
	}
	var tasks taskColumn
	return func(shard int) error {
		return inWindows(0, g.delta.Len(shard), func(start, end int) error {
			rows.Reset()
			if err := fill(rows, shard, start, end); err != nil {
				return err
			}
			out.Len = rows.Len
			if !byTask && n.tracksTask() {
				out.Columns[n.width()] = tasks.byKey(out.Columns[:len(fields)], out.Len, n.Tasks)
			}
			return next(out)
		})
	}
}

// merge applies a node's change.
func (r *Run) merge(n *node, change Change) error {
	var state *keyed.State
	if change.State != nil {
		state = r.states.State(change.State)
	} else {
		state = r.states.Report(change.Sink)
	}
	keys := 0
	for shard := range keyed.Shards {
		keys += change.Delta.Len(shard)
	}
	return n.locate(r.eachShard(keys, func(shard int) error { return state.Merge(change.Delta, shard) }))
}

// locate puts the node's place before an error.
func (n *node) locate(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", n.Where, err)
}
