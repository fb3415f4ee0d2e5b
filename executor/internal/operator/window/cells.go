package window

import (
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// noCell is the id of nothing.
const noCell = ^uint32(0)

// cell is the aggregate of some of a key's tuples: a pane's, or a session's.
type cell struct {
	key  uint32
	dead bool
	// from and to are a session's first and last time. Otherwise both are where the
	// pane starts: a time, or the number of the key's earlier tuples.
	from, to int64
	tuples   int64
}

// cellTable holds the cells of a batch or of a window's memory. An accumulator cannot
// forget one group, so dead cells stay until the live ones move to a new table.
type cellTable struct {
	keys   hashtable.Table
	cells  []cell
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

func (t *cellTable) reset() {
	t.keys.Reset()
	t.values.reset()
	t.cells, t.tuples, t.deadTuples, t.dead = t.cells[:0], 0, 0, 0
}

// add makes an empty cell. The caller grows the values.
func (t *cellTable) add(key uint32, at int64) uint32 {
	t.cells = append(t.cells, cell{key: key, from: at, to: at})
	return uint32(len(t.cells) - 1)
}

func (t *cellTable) count(id uint32, tuples int64) {
	t.cells[id].tuples += tuples
	t.tuples += tuples
}

// update adds row i of each aggregate's arguments to cell ids[i].
func (t *cellTable) update(ids []uint32, arguments [][]*tuple.Vector) {
	for _, id := range ids {
		t.cells[id].tuples++
	}
	t.tuples += int64(len(ids))
	t.values.grow(len(t.cells))
	for i, value := range t.values {
		value.Update(ids, arguments[i])
	}
}

// take merges cell sources[i] of another table into cell ids[i]. A dead one adds nothing.
func (t *cellTable) take(ids []uint32, from *cellTable, sources []uint32) {
	t.values.grow(len(t.cells))
	start := 0
	for i, id := range ids {
		if source := &from.cells[sources[i]]; !source.dead {
			t.count(id, source.tuples)
			continue
		}
		t.values.merge(ids[start:i], from.values, sources[start:i])
		start = i + 1
	}
	t.values.merge(ids[start:], from.values, sources[start:len(ids)])
}

// internKeys returns this table's id for the key of each given cell of another, reusing keys.
func (t *cellTable) internKeys(keys []uint32, from *cellTable, sources []uint32) []uint32 {
	n := len(sources)
	keys = slices.Grow(keys[:0], 2*n)[:2*n]
	for i, source := range sources {
		keys[n+i] = from.cells[source].key
	}
	t.keys.Intern(from.keys.Keys(), keys[n:], keys[:n])
	return keys[:n]
}

// appendCopies adds a copy of each given cell of another table.
func (t *cellTable) appendCopies(from *cellTable, sources []uint32) {
	ids := t.internKeys(nil, from, sources)
	for i, key := range ids {
		source := from.cells[sources[i]]
		ids[i] = t.add(key, source.from)
		t.cells[ids[i]].to = source.to
	}
	t.take(ids, from, sources)
}

func (t *cellTable) kill(id uint32) {
	t.cells[id].dead = true
	t.dead++
	t.deadTuples += t.cells[id].tuples
}

func (t *cellTable) live() int { return len(t.cells) - t.dead }

// selectCells appends the ids of the live cells that keep accepts.
func (t *cellTable) selectCells(ids []uint32, keep func(*cell) bool) []uint32 {
	for id := range t.cells {
		if c := &t.cells[id]; !c.dead && keep(c) {
			ids = append(ids, uint32(id))
		}
	}
	return ids
}

func (t *cellTable) liveCells() []uint32 {
	return t.selectCells(make([]uint32, 0, t.live()), func(*cell) bool { return true })
}

// wasteful reports whether the dead cells have paid for moving the rest, and kept other
// things, to a new table. Tuples count as well, since a value may keep each one.
func (t *cellTable) wasteful(kept int) bool {
	const slack = 1024
	kept += t.live()
	return t.dead > kept+4*slack || 2*t.dead > kept && 2*t.deadTuples > t.tuples+slack
}

// dueCell is an entry of a dueQueue.
type dueCell struct {
	at int64
	id uint32
}

func (a dueCell) before(b dueCell) bool { return a.at < b.at || a.at == b.at && a.id < b.id }

// dueQueue is a binary heap with the earliest entry first. Package container/heap would
// allocate for each entry.
type dueQueue []dueCell

func (q *dueQueue) push(entry dueCell) {
	*q = append(*q, entry)
	heap, i := *q, len(*q)-1
	for ; i > 0 && entry.before(heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = entry
}

func (q *dueQueue) pop() dueCell {
	heap := *q
	first, last := heap[0], heap[len(heap)-1]
	*q = heap[:len(heap)-1]
	i := 0
	for child := 1; child < len(*q); i, child = child, 2*child+1 {
		if child+1 < len(*q) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(last) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i] = last
	return first
}

// resized returns a slice of n elements, reusing s.
func resized[T uint32 | int64](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
