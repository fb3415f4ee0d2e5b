package rank

import (
	"slices"

	"tridentctl/executor/internal/operator/consolidate"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/rows"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// top gives out the changes to the first rows of each group. Of an updating input it stores
// every row, since any may come to the top. Of an append-only one it stores only the first.
type top struct {
	pipeline.Base
	run    *pipeline.Run
	node   *pipeline.Node
	step   *topology.Top
	input  consolidate.Input
	shards [state.Shards]topShard
}

type topShard struct {
	// entered has the rows that came into the first N of a group, or left them.
	entered rows.Changes
	// moves has the same by rank, and the rows whose rank changed. It is what is given out.
	moves []move
	bytes int // of their rows

	all hashtable.Table // the keys, when every row is given out
}

// move adds or withdraws the copies of a row that have the ranks from first to before end.
type move struct {
	key        uint32
	row        []byte
	first, end int64
	weight     int64
}

// DefineTop returns the operator of top.
func DefineTop(n *pipeline.Node, step *topology.Top) pipeline.Definition {
	order := rowOrder(step, n.Inputs[0].Width())
	return pipeline.Definition{
		NewState: func() state.Table { return rows.NewTable(0) },
		New: func(r *pipeline.Run) pipeline.Operator {
			return &top{run: r, node: n, step: step, input: consolidate.Input{Key: step.Key, Order: order}}
		},
	}
}

// rowOrder sorts as the step says, and breaks ties by the other fields. The key is left out.
func rowOrder(step *topology.Top, fields int) (order multiset.Order) {
	add := func(field int, descending bool) {
		isField := func(c multiset.SortColumn) bool { return c.Column == field }
		if !slices.Contains(step.Key, field) && !slices.ContainsFunc(order, isField) {
			order = append(order, multiset.SortColumn{Column: field, Descending: descending})
		}
	}
	for _, by := range step.SortBy {
		add(by.Field, by.Descending)
	}
	for field := range fields {
		add(field, false)
	}
	return order
}

func (t *top) Reset()      { t.input.Reset() }
func (t *top) Seal() error { return t.input.Seal(t.run) }

func (t *top) Open(inst *pipeline.Instance, _ int) pipeline.Consumer {
	add := t.input.Open(inst)
	if t.node.Inputs[0].Updating || len(t.input.Order) == 0 {
		return add
	}
	combiner := &topCombiner{n: t.step.N, key: t.step.Key, order: t.input.Order}
	return func(in *tuple.Chunk) error { return add(combiner.combine(in)) }
}

func (t *top) Apply() error {
	table, recomputes := t.run.OperatorState(t.node).(*rows.Table), t.run.Recomputes(t.node)
	batch := t.run.StateBatch()
	if err := table.LoadIfWorthwhile(batch.Spare); err != nil {
		return t.node.Locate(err)
	}
	return t.node.Locate(t.run.EachShard(t.input.Len(), func(shard int) error {
		s, changes := &t.shards[shard], t.input.Shard(shard)
		s.start(changes.Keys)
		err := table.Update(batch, shard, changes.Keys, func(sets []rows.Set) (*rows.Changes, error) {
			for key, set := range sets {
				if changed := changes.Of(key); len(changed) > 0 {
					s.compare(t.step, uint32(key), set, changed, false)
				}
				s.entered.EndKey()
			}
			if t.node.Inputs[0].Updating {
				return changes, nil
			}
			return &s.entered, nil
		})
		if err != nil || !recomputes {
			return err
		}
		return s.addAll(t.step, table, shard)
	}))
}

func (s *topShard) start(keys *hashtable.Keys) {
	s.entered.Reset(keys)
	clear(s.moves)
	s.moves, s.bytes = s.moves[:0], 0
}

// addAll replaces the moves with an addition of the first rows of every group.
func (s *topShard) addAll(step *topology.Top, table *rows.Table, shard int) error {
	s.all.Reset()
	s.start(s.all.Keys())
	return table.Scan(shard, func(keys *hashtable.Keys) error {
		ids := make([]uint32, keys.Len())
		s.all.Intern(keys, tuple.Sequence(keys.Len()), ids)
		return table.Read(shard, keys, tuple.Sequence(keys.Len()), func(sets []rows.Set) error {
			for key, set := range sets {
				s.compare(step, ids[key], set, nil, true)
			}
			return nil
		})
	})
}

// compare works out how changes that are not yet merged alter the first rows of a group.
// If allNew is set, none of its rows has been given out before.
func (s *topShard) compare(step *topology.Top, key uint32, set rows.Set, changes []rows.Change, allNew bool) {
	n := int64(step.N)
	var before, after int64 // the rows passed so far, without the changes and with them
	left := len(changes)
	rows.Compare(set, changes, func(row []byte, count, change int64) bool {
		isLent := count != 0 // any other row is that of a change
		if allNew {
			count, change = 0, count
		} else if change != 0 {
			left--
		}
		had, has := min(count, n-before), min(count+change, n-after)
		if isLent && (has != had || step.Rank && before != after) {
			row = s.entered.Keep(row)
		}
		if has != had {
			s.entered.Add(row, has-had)
		}
		if step.Rank {
			s.move(key, row, before, before+had, after, after+has)
		} else {
			s.move(key, row, 0, had, 0, has)
		}
		before, after = before+had, after+has
		// Once the changes are past and have made up for each other, no later row moves.
		return min(before, after) < n && (allNew || left > 0 || before != after)
	})
}

// move withdraws a row from its old ranks, and adds it to its new ones. Those that are in both stay.
func (s *topShard) move(key uint32, row []byte, oldFirst, oldEnd, first, end int64) {
	add := func(first, end, weight int64) {
		if first < end {
			s.moves, s.bytes = append(s.moves, move{key, row, first, end, weight}), s.bytes+len(row)
		}
	}
	add(oldFirst, min(oldEnd, first), pipeline.Withdrawn)
	add(max(oldFirst, end), oldEnd, pipeline.Withdrawn)
	add(first, min(end, oldFirst), pipeline.Added)
	add(max(first, oldEnd), end, pipeline.Added)
}
