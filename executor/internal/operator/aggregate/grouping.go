package aggregate

import (
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/expr"
)

// grouping aggregates a batch by key: each instance on its own, then shard by shard.
// Every node that aggregates or persists is built on it.
type grouping struct {
	pipeline.Base
	run       *pipeline.Run
	node      *pipeline.Node
	key       []int
	arguments [][]*expr.Program // by aggregate
	pattern   *state.Delta      // stays empty
	delta     *state.Delta      // borrowed from seal until Release
	deltas    *pipeline.Pool[*state.Delta]
	partials  pipeline.PerInstance[*state.Partial]
	// always, if set, holds keys that have a group even in a batch without them.
	always        *tuple.Chunk
	alwaysPartial *state.Partial
	// persists is set if the delta is merged into a state.
	persists bool
	// isUnread is set if nothing else reads the delta. Seal then leaves the partials uncombined, for the merge.
	isUnread   bool
	uncombined []*state.Partial
	// weighted is set if the layout is Counted, so each aggregate takes the weights too.
	weighted bool
	// removesWithdrawn is set if the delta removes, and its mark is whether a tuple is withdrawn.
	removesWithdrawn bool
}

// partialCopies allows for the delta that the partials are combined into.
const partialCopies = 2

// newGrouping returns a grouping for a node's runs to copy.
func newGrouping(n *pipeline.Node, pattern *state.Delta, key []int, calls []topology.Call) grouping {
	g := grouping{node: n, key: key, pattern: pattern, deltas: pipeline.NewPool(n, pattern.NewAlike)}
	for _, call := range calls {
		g.arguments = append(g.arguments, call.Arguments)
	}
	return g
}

// in returns a copy of a new grouping for one run.
func (g *grouping) in(r *pipeline.Run) grouping {
	own := *g
	own.run = r
	return own
}

func (g *grouping) Open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	return g.adder(inst, pipeline.Discard)
}

// adder returns what aggregates chunks in one instance, and passes the tuples that it took on to next.
func (g *grouping) adder(inst *pipeline.Instance, next pipeline.Consumer) pipeline.Consumer {
	partial := g.pattern.NewPartial()
	g.partials.Add(inst, partial)
	var programs []*expr.Program
	for _, arguments := range g.arguments {
		programs = append(programs, arguments...)
	}
	evaluation := pipeline.NewEvaluation(inst, g.node, g.node.Inputs[0].Schema, programs...)
	arguments, values := make([][]*tuple.Vector, len(g.arguments)), evaluation.Values
	for i := range arguments {
		arguments[i], values = values[:len(g.arguments[i])], values[len(g.arguments[i]):]
	}
	var weighted [][]*tuple.Vector
	if g.weighted {
		arguments = append(arguments, nil) // for the count of rows
		weighted = make([][]*tuple.Vector, len(arguments))
	}
	withdrawn := tuple.NewVector(tuple.Bool)
	if g.removesWithdrawn {
		arguments = append(arguments, []*tuple.Vector{withdrawn})
	}
	var key []*tuple.Vector
	return evaluation.Feed(func(in *tuple.Chunk) error {
		key = pipeline.Pick(key, in, g.key)
		if g.removesWithdrawn {
			withdrawn.Resize(in.Len)
			for row, weight := range pipeline.WeightsOf(in).Ints {
				withdrawn.Ints[row] = int64(uint64(weight) >> 63)
			}
		}
		if g.weighted {
			for i := range weighted {
				weighted[i] = append(append(weighted[i][:0], arguments[i]...), pipeline.WeightsOf(in))
			}
			partial.Add(key, in.Len, weighted)
			return next(in)
		}
		partial.Add(key, in.Len, arguments)
		if inst.Run.IsRequest() {
			if err := inst.Run.Hold(partialCopies * partial.Growth(in.Len)); err != nil {
				return err
			}
		}
		return next(in)
	})
}

func (g *grouping) Reset() {
	g.uncombined = nil
	for _, partial := range g.partials.Values {
		partial.Reset()
	}
}

func (g *grouping) Seal() error {
	if g.persists {
		g.run.AwaitTurn() // the change cannot be merged sooner, and can then reuse that batch's delta
	}
	partials := g.partials.Values
	if g.always != nil && !g.run.Frozen(g.node) {
		if g.alwaysPartial == nil {
			g.alwaysPartial = g.pattern.NewPartial()
			g.alwaysPartial.AddEmpty(g.always.Columns, g.always.Len)
		}
		partials = append([]*state.Partial{g.alwaysPartial}, partials...)
	}
	if g.delta == nil { // a run that was not released still has one
		g.delta = g.deltas.Get()
	}
	if g.persists {
		g.delta.Begin(g.run.StateBatch())
	}
	g.delta.ByAggregate = nil
	if !slices.ContainsFunc(partials, func(p *state.Partial) bool { return p.Groups() > 1 }) {
		g.delta.ByAggregate = g.run.Nested(state.CostOf(partials))
	}
	if g.isUnread && len(partials) > 0 {
		g.uncombined = partials
		return nil
	}
	return g.run.EachShard(state.CostOf(partials), func(shard int) error {
		g.delta.Combine(shard, partials)
		return nil
	})
}

func (g *grouping) Release() {
	g.deltas.Put(g.delta)
	g.delta = nil
}

func (g *grouping) Parts() int         { return state.Shards }
func (g *grouping) Cost(shard int) int { return pipeline.KeyCost * g.delta.Len(shard) }

// rowEmitter returns what gives out a shard's rows, which fill adds to a chunk that
// starts with the key's columns.
func (g *grouping) rowEmitter(inst *pipeline.Instance, fill func(rows *tuple.Chunk, shard, start, end int) error) func(int) error {
	n := g.node
	fields := g.key
	byTask := len(fields) > 0 && fields[0] == n.Inputs[0].TaskColumn()
	if byTask {
		fields = fields[1:]
	}
	out, next := n.NewChunk(), inst.Output(n)
	for i := range fields {
		out.Columns[i] = tuple.NewVector(n.Schema[i].Type)
	}
	rows := &tuple.Chunk{Columns: out.Columns[:n.Width()]}
	if byTask {
		out.Columns[n.TaskColumn()] = tuple.NewVector(tuple.Int)
		rows.Columns = append([]*tuple.Vector{pipeline.TasksOf(out)}, rows.Columns...)
	}
	var tasks pipeline.TaskColumn
	return func(shard int) error {
		return pipeline.InChunks(0, g.delta.Len(shard), func(start, end int) error {
			rows.Reset()
			if err := fill(rows, shard, start, end); err != nil {
				return err
			}
			out.Len = rows.Len
			if !byTask && n.TracksTask() {
				out.Columns[n.TaskColumn()] = tasks.ByKey(out.Columns[:len(fields)], out.Len, n.Tasks)
			}
			return next(out)
		})
	}
}
