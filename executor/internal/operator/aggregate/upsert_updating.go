package aggregate

import (
	"slices"

	"tridentctl/executor/internal/operator/consolidate"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// updatingUpsert keeps the one current row of each key of an updating stream, in a state or
// a report. It passes every tuple on.
type updatingUpsert struct {
	pipeline.Base
	*upsertTarget
	run   *pipeline.Run
	input consolidate.Input
	delta *state.Delta           // borrowed from Seal until Release
	fresh [state.Shards][]uint32 // the keys that gain a row and lose none
}

// upsertTarget is what the runs of an updatingUpsert share.
type upsertTarget struct {
	node        *pipeline.Node
	key, values []int
	change      pipeline.Change // without its delta
	// check, if set, wraps the consumer that stores tuples in each instance.
	check   func(*pipeline.Instance, pipeline.Consumer) pipeline.Consumer
	deltas  *pipeline.Pool[*state.Delta]
	buffers *pipeline.Pool[*upsertBuffers]
}

// upsertBuffers is what it takes to turn one shard's net changes into a delta.
type upsertBuffers struct {
	rows      multiset.RowDecoder
	keys      []uint32
	columns   []*tuple.Vector // the node's
	removes   *tuple.Vector
	removal   []byte            // the row that stands in for a removed one
	arguments [][]*tuple.Vector // the columns of the values, and removes
}

func (t *upsertTarget) define(layout *state.Layout) pipeline.Definition {
	pattern := state.NewDelta(layout, true)
	input := consolidate.Input{Key: t.key, Order: multiset.Ascending(t.values)}
	t.deltas = pipeline.NewPool(t.node, pattern.NewAlike)
	t.buffers = pipeline.NewPool(t.node, func() *upsertBuffers {
		chunk, removes := tuple.NewChunk(t.node.Schema), tuple.NewVector(tuple.Bool)
		arguments := slices.Collect(slices.Chunk(append(pipeline.Pick(nil, chunk, t.values), removes), 1))
		return &upsertBuffers{columns: chunk.Columns, removes: removes, removal: input.Order.NilRow(), arguments: arguments}
	})
	return pipeline.Definition{New: func(r *pipeline.Run) pipeline.Operator {
		return &updatingUpsert{upsertTarget: t, run: r, input: consolidate.Input{Key: input.Key, Order: input.Order}}
	}}
}

func (u *updatingUpsert) Reset() { u.input.Reset() }

func (u *updatingUpsert) Open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	store, next := u.input.Open(inst), inst.Output(u.node)
	if u.check != nil {
		store = u.check(inst, store)
	}
	return func(in *tuple.Chunk) error {
		if err := store(in); err != nil {
			return err
		}
		return next(in)
	}
}

func (u *updatingUpsert) Seal() error {
	if err := u.input.Seal(u.run); err != nil {
		return err
	}
	u.run.AwaitTurn()   // the change cannot be merged sooner, and can then reuse that batch's delta
	if u.delta == nil { // a run that was not released still has one
		u.delta = u.deltas.Get()
	}
	u.delta.Begin(u.run.StateBatch())
	return u.node.Locate(u.run.EachShard(u.input.Len(), u.combine))
}

// combine gives the delta one write or removal for each key of a shard that has changed.
func (u *updatingUpsert) combine(shard int) error {
	changes := u.input.Shard(shard)
	u.fresh[shard] = u.fresh[shard][:0]
	if changes.Len() == 0 {
		u.delta.Combine(shard, nil)
		return nil
	}
	b := u.buffers.Get()
	defer u.buffers.Put(b)
	return u.delta.Fill(shard, func(add state.Adder) error {
		return pipeline.InChunks(0, changes.KeyCount(), func(start, end int) error {
			b.rows.Reset()
			b.removes.Reset()
			b.keys = b.keys[:0]
			for key := start; key < end; key++ {
				if err := u.collect(b, shard, key); err != nil {
					return err
				}
			}
			if err := b.rows.Decode(u.input.Order, b.columns); err != nil {
				return err
			}
			add(changes.Keys, b.keys, b.arguments)
			return nil
		})
	})
}

// collect adds to the buffers what one key's changes come to.
func (u *updatingUpsert) collect(b *upsertBuffers, shard, key int) error {
	changes := u.input.Shard(shard).Of(key)
	added := appendAdded(make([][]byte, 0, 2), changes)
	switch {
	case len(changes) == 0:
		return nil
	case len(added) > 1:
		return u.duplicate(shard, key, added, nil)
	case len(added) == 1 && !changes.HasSeveral():
		u.fresh[shard] = append(u.fresh[shard], uint32(key))
	}
	b.removes.AppendBool(len(added) == 0)
	if len(added) == 0 {
		b.rows.Add(b.removal)
	} else {
		b.rows.Add(added[0])
	}
	b.keys = append(b.keys, uint32(key))
	return nil
}

// appendAdded appends the first two rows that one key's changes add, which may be the same.
func appendAdded(added [][]byte, changes multiset.Entries) [][]byte {
	for row, count := range changes.All {
		for range min(count, int64(2-len(added))) {
			added = append(added, row)
		}
	}
	return added
}

func (u *updatingUpsert) Apply() error {
	change := u.change
	change.Delta = u.delta
	// In a recomputation the input is every row, so stored keys come again.
	if !u.run.Recomputes(u.node) {
		table := u.run.Target(change)
		err := u.run.EachShard(u.input.Len(), func(shard int) error { return u.checkFresh(table, shard) })
		if err != nil {
			return u.node.Locate(err)
		}
	}
	return u.run.Merge(u.node, change)
}

// checkFresh refuses a row whose key has another that the batch does not withdraw.
func (u *updatingUpsert) checkFresh(table *state.Keyed, shard int) error {
	changes := u.input.Shard(shard)
	key, stored, err := table.FirstPresent(shard, changes.Keys, u.fresh[shard])
	if stored == nil || err != nil {
		return err
	}
	return u.duplicate(shard, int(key), appendAdded(nil, changes.Of(int(key))), stored)
}

// duplicate returns the error for two added rows, or for one and a stored row, which has its key first.
func (u *updatingUpsert) duplicate(shard, key int, added [][]byte, stored *tuple.Chunk) error {
	two := u.input.NewDecoder(u.node.Schema)
	for _, row := range added {
		if err := two.Add(key, row); err != nil {
			return err
		}
	}
	if err := two.TakeKeys(u.input.Shard(shard).Keys); err != nil {
		return err
	}
	if stored != nil {
		for i, field := range slices.Concat(u.key, u.values) {
			two.Chunk.Columns[field].AppendRows(stored.Columns[i], []uint32{0})
		}
		two.Chunk.Len++
	}
	return consolidate.DuplicateKey(u.node.Schema, u.key, two.Chunk)
}

func (u *updatingUpsert) Release() {
	u.deltas.Put(u.delta)
	u.delta = nil
}
