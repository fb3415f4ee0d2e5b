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
	keys *hashtable.Keys
	// entered has the rows that came into the first N of a group or left them, if only those are kept.
	entered        rows.Changes
	keepsOnlyFirst bool
	// The moves are what is given out: the rows that came or left, and those whose rank changed.
	withdrawn, added moves

	all hashtable.Table // the keys, when every row is given out
}

// moves is a list of rows that are all added, or all withdrawn.
type moves struct {
	list []move
	rows []byte
}

// move stands for the copies of a row that have the ranks from first to before end.
type move struct {
	key        uint32
	rowEnd     int // the row starts where that of the move before ends
	first, end int64
}

func (m *moves) reset() { m.list, m.rows = m.list[:0], m.rows[:0] }

func (m *moves) add(key uint32, row []byte, first, end int64) {
	m.rows = append(m.rows, row...)
	m.list = append(m.list, move{key, len(m.rows), first, end})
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
		s.keepsOnlyFirst = !t.node.Inputs[0].Updating
		if s.keepsOnlyFirst {
			s.entered.Reset(changes.Keys)
		}
		err := table.Update(batch, shard, changes.Keys, func(sets []rows.Set) (*rows.Changes, error) {
			for key, set := range sets {
				if changed := changes.Of(key); len(changed) > 0 {
					s.compare(t.step, uint32(key), set, changed, false)
				}
				if s.keepsOnlyFirst {
					s.entered.EndKey()
				}
			}
			if s.keepsOnlyFirst {
				return &s.entered, nil
			}
			return changes, nil
		})
		if err != nil || !recomputes {
			return err
		}
		return s.addAll(t.step, table, shard)
	}))
}

func (s *topShard) start(keys *hashtable.Keys) {
	s.keys = keys
	s.withdrawn.reset()
	s.added.reset()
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
func (s *topShard) compare(step *topology.Top, key uint32, set rows.Set, changes multiset.Entries, allNew bool) {
	n := int64(step.N)
	var before, after int64 // the rows passed so far, without the changes and with them
	rest := changes         // that are not yet passed
	rows.Compare(set, changes, func(row []byte, count, change int64) bool {
		if allNew {
			count, change = 0, count
		} else if change != 0 {
			_, _, rest = rest.Cut()
		}
		had, has := min(count, n-before), min(count+change, n-after)
		if has != had && s.keepsOnlyFirst && !allNew {
			s.entered.Add(row, has-had)
		}
		if step.Rank {
			s.move(key, row, before, before+had, after, after+has)
		} else {
			s.move(key, row, 0, had, 0, has)
		}
		before, after = before+had, after+has
		// Once the changes are past and have made up for each other, no later row moves.
		return min(before, after) < n && (allNew || len(rest) > 0 || before != after)
	})
}

// move withdraws a row from its old ranks, and adds it to its new ones. Those that are in both stay.
func (s *topShard) move(key uint32, row []byte, oldFirst, oldEnd, first, end int64) {
	s.withdrawn.addUnless(key, row, oldFirst, oldEnd, first, end)
	s.added.addUnless(key, row, first, end, oldFirst, oldEnd)
}

// addUnless adds a row at the ranks from first to before end, less those of another range.
func (m *moves) addUnless(key uint32, row []byte, first, end, otherFirst, otherEnd int64) {
	if first < min(end, otherFirst) {
		m.add(key, row, first, min(end, otherFirst))
	}
	if max(first, otherEnd) < end {
		m.add(key, row, max(first, otherEnd), end)
	}
}
