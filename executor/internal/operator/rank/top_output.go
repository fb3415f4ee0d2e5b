package rank

import (
	"cmp"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

func (t *top) Parts() int { return state.Shards }

func (t *top) Cost(shard int) int {
	return pipeline.KeyCost*len(t.shards[shard].moves) + t.shards[shard].bytes
}

func (t *top) Emitter(inst *pipeline.Instance) func(int) error {
	n := t.node
	o := &topOutput{top: t, next: inst.Output(n), chunk: n.NewFrame()}
	copy(o.chunk.Columns, tuple.NewChunk(n.Schema).Columns)
	o.chunk.Columns[n.WeightColumn()] = tuple.NewVector(tuple.Int)
	o.key = pipeline.Pick(nil, o.chunk, t.step.Key)
	return func(shard int) error { return o.emit(&t.shards[shard]) }
}

// topOutput turns moves into chunks, in one instance.
type topOutput struct {
	*top
	next   pipeline.Consumer
	chunk  *tuple.Chunk
	key    []*tuple.Vector // among its columns
	keyIDs []uint32
	rows   multiset.RowDecoder
	tasks  pipeline.TaskColumn
}

func (o *topOutput) emit(s *topShard) error {
	o.chunk.Reset()
	o.rows.Reset()
	o.keyIDs = o.keyIDs[:0]
	for _, m := range s.moves {
		for rank := m.first; rank < m.end; rank++ {
			o.rows.Add(m.row)
			if o.step.Rank {
				o.chunk.Columns[o.node.Width()-1].AppendInt(rank + 1)
			}
			pipeline.WeightsOf(o.chunk).AppendInt(m.weight)
			o.keyIDs = append(o.keyIDs, m.key)
			if len(o.keyIDs) < tuple.ChunkRows {
				continue
			}
			if err := o.flush(s.entered.Keys); err != nil {
				return err
			}
		}
	}
	return o.flush(s.entered.Keys)
}

func (o *topOutput) flush(keys *hashtable.Keys) error {
	if len(o.keyIDs) == 0 {
		return nil
	}
	if err := cmp.Or(keys.Values(o.key, o.keyIDs), o.rows.Decode(o.input.Order, o.chunk.Columns)); err != nil {
		return err
	}
	o.chunk.Len = len(o.keyIDs)
	if n := o.node; n.TracksTask() {
		o.chunk.Columns[n.TaskColumn()] = o.tasks.ByKey(o.key, o.chunk.Len, n.Tasks)
	}
	err := o.next(o.chunk)
	o.chunk.Reset()
	o.keyIDs = o.keyIDs[:0]
	return err
}
