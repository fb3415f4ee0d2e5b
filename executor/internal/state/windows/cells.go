package windows

import (
	"slices"

	"tridentctl/executor/internal/sliding"
	"tridentctl/plugins"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// NoCell is the id of nothing.
const NoCell = ^uint32(0)

// Cell is the aggregate of some of a key's tuples: a pane's, or a session's.
type Cell struct {
	key  uint32
	dead bool
	// From and to are a session's first and last time. Otherwise both are where the
	// pane starts: a time, or the number of the key's earlier tuples.
	From, To int64
	Tuples   int64
}

// Cells holds the cells of a batch or of a Table. An accumulator cannot
// forget one group, so dead cells stay until the live ones move to a new table.
type Cells struct {
	Keys   hashtable.Table
	List   []Cell
	values valueSet

	tuples, deadTuples int64
	dead               int
}

// valueSet is one accumulator for each aggregate.
type valueSet []plugins.Accumulator

func newValueSet(aggregates []plugins.Aggregate) valueSet {
	values := make(valueSet, len(aggregates))
	for i, aggregate := range aggregates {
		values[i] = aggregate.New()
	}
	return values
}

func (values valueSet) reset() {
	for _, value := range values {
		value.Reset()
	}
}

func (values valueSet) grow(n int) {
	for _, value := range values {
		value.Grow(n)
	}
}

func (values valueSet) merge(groups []uint32, from valueSet, sources []uint32) {
	for i, value := range values {
		value.Merge(groups, from[i], sources)
	}
}

// Reset removes every cell.
func (t *Cells) Reset() {
	t.Keys.Reset()
	t.values.reset()
	t.List, t.tuples, t.deadTuples, t.dead = t.List[:0], 0, 0, 0
}

// Add makes an empty cell. The caller grows the values.
func (t *Cells) Add(key uint32, at int64) uint32 {
	t.List = append(t.List, Cell{key: key, From: at, To: at})
	return uint32(len(t.List) - 1)
}

func (t *Cells) count(id uint32, tuples int64) {
	t.List[id].Tuples += tuples
	t.tuples += tuples
}

// Update adds row i of each aggregate's arguments to cell ids[i].
func (t *Cells) Update(ids []uint32, arguments [][]*tuple.Vector) {
	for _, id := range ids {
		t.List[id].Tuples++
	}
	t.tuples += int64(len(ids))
	t.values.grow(len(t.List))
	for i, value := range t.values {
		value.Update(ids, arguments[i])
	}
}

// Take merges cell sources[i] of another table into cell ids[i]. A dead one adds nothing.
func (t *Cells) Take(ids []uint32, from *Cells, sources []uint32) {
	t.values.grow(len(t.List))
	start := 0
	for i, id := range ids {
		if source := &from.List[sources[i]]; !source.dead {
			t.count(id, source.Tuples)
			continue
		}
		t.values.merge(ids[start:i], from.values, sources[start:i])
		start = i + 1
	}
	t.values.merge(ids[start:], from.values, sources[start:len(ids)])
}

// InternKeys returns this table's id for the key of each given cell of another, reusing keys.
func (t *Cells) InternKeys(keys []uint32, from *Cells, sources []uint32) []uint32 {
	n := len(sources)
	keys = slices.Grow(keys[:0], 2*n)[:2*n]
	for i, source := range sources {
		keys[n+i] = from.List[source].key
	}
	t.Keys.Intern(from.Keys.Keys(), keys[n:], keys[:n])
	return keys[:n]
}

// appendCopies adds a copy of each given cell of another table.
func (t *Cells) appendCopies(from *Cells, sources []uint32) {
	ids := t.InternKeys(nil, from, sources)
	for i, key := range ids {
		source := from.List[sources[i]]
		ids[i] = t.Add(key, source.From)
		t.List[ids[i]].To = source.To
	}
	t.Take(ids, from, sources)
}

func (t *Cells) kill(id uint32) {
	t.List[id].dead = true
	t.dead++
	t.deadTuples += t.List[id].Tuples
}

// pop takes the oldest cell off a key's queue, and kills it.
func (t *Cells) pop(queues *sliding.Aggregator, key uint32) {
	t.kill(queues.Oldest(key))
	queues.Pop(key)
}

func (t *Cells) live() int { return len(t.List) - t.dead }

// Select appends the ids of the live cells that keep accepts.
func (t *Cells) Select(ids []uint32, keep func(*Cell) bool) []uint32 {
	for id := range t.List {
		if c := &t.List[id]; !c.dead && keep(c) {
			ids = append(ids, uint32(id))
		}
	}
	return ids
}

func (t *Cells) liveCells() []uint32 {
	return t.Select(make([]uint32, 0, t.live()), func(*Cell) bool { return true })
}

// wasteful reports whether the dead cells have paid for moving the rest, and kept other
// things, to a new table. Tuples count as well, since a value may keep each one.
func (t *Cells) wasteful(kept int) bool {
	const slack = 1024
	kept += t.live()
	return t.dead > kept+4*slack || 2*t.dead > kept && 2*t.deadTuples > t.tuples+slack
}
