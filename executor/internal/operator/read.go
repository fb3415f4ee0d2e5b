package operator

import (
	"fmt"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// read decodes a spout's pieces.
type read struct {
	run   *Run
	node  *node
	spout *topology.Spout
}

func (r *read) open(*lane, int) consumer { panic("a spout has no input") }
func (r *read) parts() int               { return len(r.run.batch.Input[r.spout]) }
func (r *read) weight(part int) int      { return r.run.batch.Input[r.spout][part].Size() }

func (r *read) emitter(l *lane) func(int) error { return r.decoder(l, l.output(r.node)) }

func (r *read) decoder(l *lane, next consumer) func(int) error {
	c := &collector{read: r, lane: l, out: r.node.newFrame(), next: next}
	return func(part int) error {
		piece := r.run.batch.Input[r.spout][part]
		c.task = piece.Task
		return piece.Decode(c)
	}
}

// collector is the plugins.Collector of one lane.
type collector struct {
	*read
	lane  *lane
	out   *tuple.Chunk
	next  consumer
	task  int
	tasks taskColumn
}

func (c *collector) Emit(chunk *tuple.Chunk) error {
	if chunk.Len > 4*tuple.ChunkRows {
		return c.emitInWindows(chunk)
	}
	c.lane.counts.Rows += int64(chunk.Len)
	c.out.Len = chunk.Len
	for i, column := range chunk.Columns {
		if c.node.live[i] {
			c.out.Columns[i] = column
		}
	}
	if c.node.tracksTask() {
		c.out.Columns[c.node.width()] = c.tasks.all(c.task, chunk.Len)
	}
	return c.next(c.out)
}

func (c *collector) emitInWindows(chunk *tuple.Chunk) error {
	return inWindows(0, chunk.Len, func(start, end int) error { return c.Emit(chunk.Window(start, end)) })
}

func (c *collector) Reject(bad *plugins.BadRecord) error {
	return c.lane.reject(bad, fmt.Sprintf("spout %q, %s", c.spout.Name, bad.Where))
}

// inWindows calls visit for consecutive ranges of rows that fit a chunk.
func inWindows(start, end int, visit func(start, end int) error) error {
	for ; start < end; start += tuple.ChunkRows {
		if err := visit(start, min(start+tuple.ChunkRows, end)); err != nil {
			return err
		}
	}
	return nil
}
