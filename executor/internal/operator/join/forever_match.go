package join

import (
	"bytes"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/rows"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// foreverMatcher works out the changes to a join's output, in one instance.
//
// A pair of rows is in the output as often as the product of their counts, so its change is
// the product after the batch less the product before. Taking that for each pair at once,
// rather than one side's changes after the other's, never gives a pair that existed only midway.
type foreverMatcher struct {
	*foreverJoin
	out *foreverOutput

	keys    hashtable.Table // those that either side changed, in one shard
	ids     []uint32
	changes [2][][]rows.Change // by key
	sets    [2][]*multiset.Set // by key, with the changes merged
	allNew  bool               // nothing has been given out before
}

// sideRow is a row of one side, with its counts before the batch and after.
type sideRow struct {
	row           []byte
	before, after int64
	padding       bool // it stands for the nils that an unmatched row is joined with
}

var noRows multiset.Set

func (m *foreverMatcher) emit(shard int) error {
	m.findKeys(shard)
	if m.keys.Len() == 0 {
		return nil
	}
	if err := m.out.start(m.keys.Keys()); err != nil {
		return err
	}
	for key := 0; key < m.keys.Len() && m.out.err == nil; key++ {
		m.out.key = uint32(key)
		sets := [2]*multiset.Set{m.sets[0][key], m.sets[1][key]}
		changes := [2][]rows.Change{m.changes[0][key], m.changes[1][key]}
		if anyNil(m.out.keyValues.Columns, key) { // it matches nothing, not even itself
			m.match([2]*multiset.Set{sets[0], &noRows}, [2][]rows.Change{changes[0], nil})
			sets[0], changes[0] = &noRows, nil
		}
		m.match(sets, changes)
	}
	return m.out.flush()
}

func (m *foreverMatcher) findKeys(shard int) {
	m.keys.Reset()
	m.allNew = m.run.Recomputes(m.node)
	for side := range m.inputs {
		changes := m.inputs[side].Shard(shard)
		keys, places := changes.Keys, tuple.Sequence(changes.KeyCount())
		if m.allNew {
			keys, places = m.tables[side].Keys(shard)
		}
		m.ids = state.Resized(m.ids, len(places))
		m.keys.Intern(keys, places, m.ids)
		m.changes[side] = append(m.changes[side][:0], make([][]rows.Change, m.keys.Len())...)
		for i := 0; i < len(m.ids) && !m.allNew; i++ {
			m.changes[side][m.ids[i]] = changes.Of(i)
		}
	}
	m.changes[0] = append(m.changes[0], make([][]rows.Change, m.keys.Len()-len(m.changes[0]))...)
	for side, table := range m.tables {
		m.sets[side] = table.Find(m.sets[side], shard, m.keys.Keys())
	}
}

// match gives out the changes for one key: the first side's changed rows with all rows of the
// second, and its unchanged rows with the second's changed ones.
func (m *foreverMatcher) match(sets [2]*multiset.Set, changes [2][]rows.Change) {
	pads := [2]sideRow{m.paddingOf(0, sets[0], changes[0]), m.paddingOf(1, sets[1], changes[1])}
	withAll := func(left sideRow) {
		rows.Compare(sets[1], changes[1], func(row []byte, count, change int64) bool {
			return m.pair(left, sideRow{row: row, before: count - change, after: count})
		})
	}
	withChanged := func(left sideRow) {
		for _, c := range changes[1] {
			m.pair(left, sideRow{row: c.Row, before: c.After - c.Count, after: c.After})
		}
	}
	for _, c := range changes[0] {
		left := sideRow{row: c.Row, before: c.After - c.Count, after: c.After}
		withAll(left)
		m.pair(left, pads[1])
	}
	if m.allNew || pads[0].before != pads[0].after {
		withAll(pads[0])
	} else if pads[0].after > 0 {
		withChanged(pads[0])
	}
	if !m.allNew && len(changes[1]) == 0 {
		return
	}
	for row, count := range sets[0].All {
		if _, changed := slices.BinarySearchFunc(changes[0], row, compareToRow); changed {
			continue
		}
		left := sideRow{row: row, before: count, after: count}
		if m.allNew {
			withAll(left)
		} else {
			withChanged(left)
		}
		if !m.pair(left, pads[1]) {
			return
		}
	}
}

func compareToRow(c rows.Change, row []byte) int { return bytes.Compare(c.Row, row) }

// paddingOf returns the row of nils that an optional side has while it has no other.
func (m *foreverMatcher) paddingOf(side int, set *multiset.Set, changes []rows.Change) sideRow {
	pad := sideRow{padding: true}
	if !m.step.Sides[side].Optional {
		return pad
	}
	before := set.Total()
	for _, c := range changes {
		before -= c.Count
	}
	if before == 0 {
		pad.before = 1
	}
	if set.IsEmpty() {
		pad.after = 1
	}
	return pad
}

// pair gives out the change to one pair of rows, and reports whether to go on.
func (m *foreverMatcher) pair(left, right sideRow) bool {
	change := left.after * right.after
	if !m.allNew {
		change -= left.before * right.before
	}
	if change != 0 {
		m.out.add([2]sideRow{left, right}, change)
	}
	return m.out.err == nil
}
