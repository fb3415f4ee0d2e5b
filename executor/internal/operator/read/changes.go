package read

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/upsert"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// changeRead is the operator of a spout that reads the changes to a table. It decodes them
// in Seal, applies them to the stored rows in Apply, and then gives out the net change, a
// shard to a part.
type changeRead struct {
	pipeline.Base
	input      *read
	collectors []*changeCollector // one for each worker that has been used
	logs       []*upsert.Log      // theirs, in this batch
	spool      *upsert.Spool
	rejects    *pipeline.Instance
	table      *upsert.Table
}

func defineChanges(input func(*pipeline.Run) *read, n *pipeline.Node) pipeline.Definition {
	return pipeline.Definition{
		NewState: func() state.Table { return upsert.NewTable(n.Schema) },
		New: func(r *pipeline.Run) pipeline.Operator {
			return &changeRead{input: input(r), spool: upsert.NewSpool(r.Memory().Total()), rejects: r.NewSideOutput()}
		},
	}
}

func (r *changeRead) Reset() {
	for _, log := range r.logs {
		log.Reset()
	}
	r.logs, r.table = r.logs[:0], nil
	r.spool.Reset()
}

// Finish frees a large batch at once, since the next may be long in coming.
func (r *changeRead) Finish() { r.Reset() }

func (r *changeRead) Seal() error {
	run := r.input.run
	pieces := run.Batch.Input[r.input.spout]
	if len(pieces) == 0 {
		return nil
	}
	bounds := run.ShareOut(r.input)
	for i := range len(bounds) - 1 {
		if i == len(r.collectors) {
			r.collectors = append(r.collectors, &changeCollector{
				collector: collector{read: r.input, instance: run.NewSideOutput()}, log: upsert.NewLog(r.input.node.Schema, r.spool),
			})
		}
		r.logs = append(r.logs, r.collectors[i].log)
	}
	return run.Each(len(r.logs), func(i int) error {
		for _, piece := range pieces[bounds[i]:bounds[i+1]] {
			if err := piece.Decode(r.collectors[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *changeRead) Apply() error {
	run, node := r.input.run, r.input.node
	r.table = run.OperatorState(node).(*upsert.Table)
	changes := 0
	for _, log := range r.logs {
		changes += log.Len()
	}
	unresolved, err := r.table.Apply(r.logs, r.spool, run.StateBatch(), func(work func(int) error) error { return run.EachShard(changes, work) })
	if err != nil {
		return node.Locate(err)
	}
	for _, u := range unresolved {
		bad := &plugins.BadRecord{Where: cmp.Or(u.Where, node.Where), Record: u.Record, Cause: fmt.Errorf(
			"field %q: the change leaves out this large value as unchanged, but no earlier one is stored for the key; "+
				"start from a snapshot of the table, and set its REPLICA IDENTITY to FULL if keys change or events can repeat",
			node.Schema[u.Field].Name)}
		if err := (&collector{read: r.input, instance: r.rejects}).Reject(bad); err != nil {
			return err
		}
	}
	return nil
}

func (r *changeRead) Parts() int { return state.Shards }

func (r *changeRead) Cost(shard int) int {
	if r.input.run.Recomputes(r.input.node) {
		return pipeline.InstanceCost
	}
	return pipeline.KeyCost * r.table.ChangeCount(shard)
}

func (r *changeRead) Emitter(inst *pipeline.Instance) func(int) error {
	node := r.input.node
	out, next := node.NewChunk(), inst.Output(node)
	var weights tuple.Vector
	var tasks pipeline.TaskColumn
	emit := func(shard int, rows *tuple.Chunk, places []uint32, weight int64) error {
		for some := range slices.Chunk(places, tuple.ChunkRows) {
			out.Len = len(some)
			for i, column := range pipeline.FieldsOf(out) {
				if column != nil {
					column.Reset()
					column.AppendRows(rows.Columns[i], some)
				}
			}
			out.Columns[node.WeightColumn()] = pipeline.FillWeights(&weights, weight, out.Len)
			if node.TracksTask() {
				out.Columns[node.TaskColumn()] = tasks.All(shard%node.Tasks, out.Len)
			}
			if err := next(out); err != nil {
				return err
			}
		}
		return nil
	}
	return func(shard int) error {
		each := r.table.EachChange
		if r.input.run.Recomputes(node) {
			each = r.table.EachCurrent
		}
		return each(shard, func(rows *tuple.Chunk, places []uint32, weight int64) error { return emit(shard, rows, places, weight) })
	}
}

// changeCollector is the plugins.ChangeCollector of one worker.
type changeCollector struct {
	collector
	log *upsert.Log
}

func (*changeCollector) Emit(*tuple.Chunk) error {
	return errors.New("a spout that emits changes must call EmitChanges, not Emit")
}

func (c *changeCollector) EmitChanges(changes *plugins.Changes) error {
	c.instance.Counts.Rows += int64(changes.Rows.Len)
	for _, kind := range changes.Kinds {
		if kind == plugins.Truncate { // which is no row
			c.instance.Counts.Rows--
		}
	}
	return c.log.Add(changes)
}
