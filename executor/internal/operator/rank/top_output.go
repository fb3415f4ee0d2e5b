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
	return t.shards[shard].withdrawn.cost() + t.shards[shard].added.cost()
}

// moveCost allows for the operator that takes a move, which must mostly look a key up in a large table.
const moveCost = 4 * pipeline.KeyCost

func (m *moves) cost() int { return moveCost*len(m.list) + len(m.rows) }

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

// emit gives out a shard's withdrawals and then its additions. partition_persist relies on that order.
func (o *topOutput) emit(s *topShard) error {
	o.chunk.Reset()
	o.rows.Reset()
	o.keyIDs = o.keyIDs[:0]
	if err := o.add(s.keys, &s.withdrawn, pipeline.Withdrawn); err != nil {
		return err
	}
	if err := o.add(s.keys, &s.added, pipeline.Added); err != nil {
		return err
	}
	return o.flush(s.keys)
}

func (o *topOutput) add(keys *hashtable.Keys, moves *moves, weight int64) error {
	ranks, weights, start := o.chunk.Columns[o.node.Width()-1], pipeline.WeightsOf(o.chunk), 0
	for _, m := range moves.list {
		for rank := m.first; rank < m.end; rank++ {
			o.rows.Add(moves.rows[start:m.rowEnd])
			if o.step.Rank {
				ranks.Ints = append(ranks.Ints, rank+1)
			}
			weights.Ints, o.keyIDs = append(weights.Ints, weight), append(o.keyIDs, m.key)
			if len(o.keyIDs) < tuple.ChunkRows {
				continue
			}
			if err := o.flush(keys); err != nil {
				return err
			}
		}
		start = m.rowEnd
	}
	return nil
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
