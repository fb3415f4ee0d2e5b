// Package read has the operators of spouts: they decode input, and generate watermarks.
package read

import (
	"fmt"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// read decodes a spout's pieces.
type read struct {
	pipeline.Base
	run   *pipeline.Run
	node  *pipeline.Node
	spout *topology.Spout
}

// Define returns the operator of a spout's node.
func Define(n *pipeline.Node, spout *topology.Spout) pipeline.Definition {
	newRead := func(r *pipeline.Run) *read { return &read{run: r, node: n, spout: spout} }
	if n.Updating && n.Stored != nil {
		return defineChanges(newRead, n)
	}
	if spout.Watermark == nil {
		return pipeline.Definition{New: func(r *pipeline.Run) pipeline.Operator { return newRead(r) }}
	}
	return pipeline.Definition{
		NewState: func() state.Table {
			return newGenerator(spout.Watermark, fmt.Sprintf("spout %q", spout.Name), spout.Kind == topology.RichSpout)
		},
		New: func(r *pipeline.Run) pipeline.Operator { return &timedRead{read: read{run: r, node: n, spout: spout}} },
	}
}

func (r *read) Parts() int        { return len(r.run.Batch.Input[r.spout]) }
func (r *read) Cost(part int) int { return r.run.Batch.Input[r.spout][part].Size() }

func (r *read) Emitter(inst *pipeline.Instance) func(int) error {
	return r.decoder(inst, inst.Output(r.node))
}

func (r *read) decoder(inst *pipeline.Instance, next pipeline.Consumer) func(int) error {
	c := &collector{read: r, instance: inst, out: r.node.NewFrame(), next: next}
	return func(part int) error {
		piece := r.run.Batch.Input[r.spout][part]
		c.task = piece.Task
		return piece.Decode(c)
	}
}

// collector is the plugins.Collector of one instance.
type collector struct {
	*read
	instance *pipeline.Instance
	out      *tuple.Chunk
	next     pipeline.Consumer
	task     int
	tasks    pipeline.TaskColumn
	weights  tuple.Vector
}

func (c *collector) Emit(chunk *tuple.Chunk) error {
	if chunk.Len > 4*tuple.ChunkRows {
		return c.emitInWindows(chunk)
	}
	c.instance.Counts.Rows += int64(chunk.Len)
	c.out.Len = chunk.Len
	for i, column := range chunk.Columns {
		if c.node.Live[i] {
			c.out.Columns[i] = column
		}
	}
	if c.node.Updating { // the spout gives a rebuild the current rows of a table
		c.out.Columns[c.node.WeightColumn()] = pipeline.FillWeights(&c.weights, pipeline.Added, chunk.Len)
	}
	if c.node.TracksTask() {
		c.out.Columns[c.node.TaskColumn()] = c.tasks.All(c.task, chunk.Len)
	}
	return c.next(c.out)
}

func (c *collector) emitInWindows(chunk *tuple.Chunk) error {
	return pipeline.InChunks(0, chunk.Len, func(start, end int) error { return c.Emit(chunk.Window(start, end)) })
}

func (c *collector) Reject(bad *plugins.BadRecord) error {
	return c.instance.Reject(bad, fmt.Sprintf("spout %q, %s", c.spout.Name, bad.Where))
}

func (r *read) Origin(part int) string {
	return originOf(r.run, r.spout, r.run.Batch.Input[r.spout][part].Partition)
}

const originSeparator = "\x00"

func originOf(run *pipeline.Run, spout *topology.Spout, partition string) string {
	return run.StoredName(spout) + originSeparator + partition
}
