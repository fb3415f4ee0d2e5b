package over

import (
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/expr"
)

// runningInput holds a batch's tuples in input order while each gets results from the
// earlier tuples of its key. Dedupe and over are built on it.
type runningInput struct {
	pipeline.Base
	run       *pipeline.Run
	node      *pipeline.Node
	key       []int
	arguments []*expr.Program
	pool      *pipeline.Pool[*state.Running]
	rows      *pipeline.Pool[*inputRows]
	instances pipeline.PerInstance[*instanceInput]

	running    *state.Running // from Seal until Finish
	partitions []*state.Partition
	chunks     []inputChunk
	results    *tuple.Chunk
}

type instanceInput struct {
	*inputRows // nil until a tuple comes
	chunks     []inputChunk
}

type inputRows struct {
	state.Partition
	rows, arguments tuple.Chunk
}

// inputChunk is where a chunk of the input is kept.
type inputChunk struct {
	instance   *instanceInput
	start, end int
	origin     string
}

// newRunningInput returns a value for a node's runs to copy.
func newRunningInput(n *pipeline.Node, layout *state.Layout, key []int, calls []topology.Call) runningInput {
	return runningInput{
		node: n, key: key, arguments: pipeline.ArgumentsOf(calls), pool: newRunningPool(n, layout, calls),
		rows: pipeline.NewPool(n, func() *inputRows { return new(inputRows) }),
	}
}

// in returns a copy of a new value for one run.
func (t *runningInput) in(r *pipeline.Run) runningInput {
	own := *t
	own.run = r
	return own
}

func newRunningPool(n *pipeline.Node, layout *state.Layout, calls []topology.Call) *pipeline.Pool[*state.Running] {
	return pipeline.NewPool(n, func() *state.Running { return state.NewRunning(layout, pipeline.ArgumentFields(calls)) })
}

func (t *runningInput) Open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	own := new(instanceInput)
	t.instances.Add(inst, own)
	evaluation := pipeline.NewEvaluation(inst, t.node, t.node.Inputs[0].Schema, t.arguments...)
	var key []*tuple.Vector
	var read tuple.Chunk
	return evaluation.Feed(func(in *tuple.Chunk) error {
		if own.inputRows == nil {
			own.inputRows = t.rows.Get()
		}
		own.chunks = append(own.chunks, inputChunk{own, own.Len(), own.Len() + in.Len, inst.Origin()})
		key = pipeline.Pick(key, in, t.key)
		own.Add(key, in.Len)
		read.Columns = append(read.Columns[:0], in.Columns...)
		for field, isRead := range t.node.Live[:t.node.Inputs[0].Width()] {
			if !isRead {
				read.Columns[field] = nil
			}
		}
		pipeline.AppendCopies(&own.rows, &read, tuple.Sequence(in.Len))
		pipeline.AppendCopies(&own.arguments, &tuple.Chunk{Columns: evaluation.Values}, tuple.Sequence(in.Len))
		own.Arguments = own.arguments.Columns
		return nil
	})
}

func (t *runningInput) Reset() {
	t.partitions, t.chunks, t.results = nil, t.chunks[:0], nil
	for _, own := range t.instances.Values {
		if own.inputRows != nil {
			own.Reset()
			own.rows.Reset()
			own.arguments.Reset()
			t.rows.Put(own.inputRows)
			own.inputRows, own.chunks = nil, own.chunks[:0]
		}
	}
}

func (t *runningInput) Finish() {
	t.Reset()
	t.pool.Put(t.running)
	t.running = nil
}

func (t *runningInput) Seal() error {
	for _, own := range t.instances.Values {
		if own.inputRows != nil {
			t.partitions, t.chunks = append(t.partitions, &own.Partition), append(t.chunks, own.chunks...)
		}
	}
	t.running = t.pool.Get()
	t.running.Begin(t.run.StateBatch())
	return t.eachShard(func(shard int) error {
		t.running.Gather(shard, t.partitions)
		return nil
	})
}

func (t *runningInput) eachShard(work func(shard int) error) error {
	tuples := 0
	for _, partition := range t.partitions {
		tuples += partition.Len()
	}
	return t.node.Locate(t.run.EachShard(tuples, work))
}

// compute has work give each shard's tuples their results.
func (t *runningInput) compute(work func(shard int) error) error {
	if err := t.eachShard(work); err != nil {
		return err
	}
	t.results = t.running.Results(t.partitions)
	return nil
}

func (t *runningInput) Parts() int { return len(t.chunks) }
func (t *runningInput) Cost(part int) int {
	return pipeline.KeyCost * (t.chunks[part].end - t.chunks[part].start)
}

// part returns a chunk of the input, and the row of each tuple's results.
func (t *runningInput) part(i int) (in *tuple.Chunk, places []uint32) {
	c := t.chunks[i]
	return c.instance.rows.Window(c.start, c.end), c.instance.Places[c.start:c.end]
}

func (t *runningInput) Origin(part int) string { return t.chunks[part].origin }
