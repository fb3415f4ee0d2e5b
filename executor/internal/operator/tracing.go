package operator

import (
	"tridentctl/executor/internal/keyed"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/expr"
)

// tracing holds a batch's tuples in input order while each gets results from the
// earlier tuples of its key. Dedupe and over are built on it.
type tracing struct {
	run       *Run
	node      *node
	key       []int
	arguments []*expr.Program
	trace     borrowedTrace
	lanes     perLane[*tracedLane]

	strands []*keyed.Strand
	chunks  []tracedChunk
	results *tuple.Chunk
}

type tracedLane struct {
	*tracedRows // nil until a tuple comes
	chunks      []tracedChunk
}

type tracedRows struct {
	keyed.Strand
	rows, arguments tuple.Chunk
}

// tracedChunk is where a chunk of the input is kept.
type tracedChunk struct {
	lane       *tracedLane
	start, end int
	origin     string
}

func newTracing(r *Run, n *node, layout *keyed.Layout, key []int, calls []topology.Call) tracing {
	return tracing{run: r, node: n, key: key, arguments: argumentsOf(calls), trace: newBorrowedTrace(n, layout, calls)}
}

func argumentsOf(calls []topology.Call) (programs []*expr.Program) {
	for _, call := range calls {
		programs = append(programs, call.Arguments...)
	}
	return programs
}

// argumentFields returns the types of each call's arguments.
func argumentFields(calls []topology.Call) []tuple.Schema {
	fields := make([]tuple.Schema, len(calls))
	for i, call := range calls {
		for _, argument := range call.Arguments {
			fields[i] = append(fields[i], tuple.Field{Name: argument.String(), Type: argument.Type()})
		}
	}
	return fields
}

func (t *tracing) open(l *lane, _ int) consumer {
	own := new(tracedLane)
	t.lanes.add(l, own)
	evaluation := newEvaluation(l, t.node, t.node.inputs[0].Schema, t.arguments...)
	var key []*tuple.Vector
	var read tuple.Chunk
	return evaluation.feed(func(in *tuple.Chunk) error {
		if own.tracedRows == nil {
			own.tracedRows = takeOr(&t.node.spares.traced, func() *tracedRows { return new(tracedRows) })
		}
		own.chunks = append(own.chunks, tracedChunk{own, own.Len(), own.Len() + in.Len, l.origin()})
		key = pick(key, in, t.key)
		own.Add(key, in.Len)
		read.Columns = append(read.Columns[:0], in.Columns...)
		for field, isRead := range t.node.live[:len(in.Columns)-1] {
			if !isRead {
				read.Columns[field] = nil
			}
		}
		keep(&own.rows, &read, tuple.Sequence(in.Len))
		keep(&own.arguments, &tuple.Chunk{Columns: evaluation.values}, tuple.Sequence(in.Len))
		own.Arguments = own.arguments.Columns
		return nil
	})
}

func (t *tracing) reset() {
	t.strands, t.chunks, t.results = nil, t.chunks[:0], nil
	for _, own := range t.lanes.values {
		if own.tracedRows != nil {
			own.Reset()
			own.rows.Reset()
			own.arguments.Reset()
			t.node.spares.traced.give(own.tracedRows)
			own.tracedRows, own.chunks = nil, own.chunks[:0]
		}
	}
}

func (t *tracing) conclude() {
	t.reset()
	t.trace.giveBack()
}

func (t *tracing) seal() error {
	for _, own := range t.lanes.values {
		if own.tracedRows != nil {
			t.strands, t.chunks = append(t.strands, &own.Strand), append(t.chunks, own.chunks...)
		}
	}
	t.trace.borrow()
	t.trace.SetTime(t.run.batch.Now)
	return t.eachShard(func(shard int) error {
		if t.trace.Gather(shard, t.strands); t.run.options.Stored {
			t.trace.keepEncoded(shard)
		}
		return nil
	})
}

func (t *tracing) eachShard(work func(shard int) error) error {
	tuples := 0
	for _, strand := range t.strands {
		tuples += strand.Len()
	}
	return t.node.locate(t.run.eachShard(tuples, work))
}

// finish has work give each shard's tuples their results.
func (t *tracing) finish(work func(shard int) error) error {
	if err := t.eachShard(work); err != nil {
		return err
	}
	t.results = t.trace.Results(t.strands)
	return nil
}

func (t *tracing) parts() int { return len(t.chunks) }
func (t *tracing) weight(part int) int {
	return keyWeight * (t.chunks[part].end - t.chunks[part].start)
}

// part returns a chunk of the input, and the row of each tuple's results.
func (t *tracing) part(i int) (in *tuple.Chunk, places []uint32) {
	c := t.chunks[i]
	return c.lane.rows.Window(c.start, c.end), c.lane.Places[c.start:c.end]
}
