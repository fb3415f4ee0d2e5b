package join

import (
	"bytes"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/rows"
	"tridentctl/plugins/hashtable"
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

	changed hashtable.Table // the keys that either side changed, in one shard
	ids     []uint32
	changes [2][][]rows.Change // by key
	wanted  [2][]uint32        // the keys for which each side is read
	allNew  bool               // nothing has been given out before

	// counts has the counts after the batch of one key's changed rows, if both sides have some. Otherwise it
	// is empty, as a pair's change then follows from the counts of the changes.
	counts      [2][]int64
	rights      []sideRow // see listRights
	rightCopies []byte
}

// sideRow is a row of one side, with its counts before the batch and after.
type sideRow struct {
	row           []byte
	before, after int64
}

func (m *foreverMatcher) emit(shard int) error {
	m.allNew = m.run.Recomputes(m.node)
	if m.allNew {
		return m.emitAll(shard)
	}
	m.findChanged(shard)
	return m.emitKeys(shard, m.changed.Keys(), func([2]rows.Set) bool { return true })
}

// emitAll gives out every pair: those of the first side's keys, then of those that only the second has.
func (m *foreverMatcher) emitAll(shard int) error {
	for side, table := range m.tables {
		err := table.Scan(shard, func(keys *hashtable.Keys) error {
			for i := range m.changes {
				m.changes[i] = append(m.changes[i][:0], make([][]rows.Change, keys.Len())...)
				m.wanted[i] = append(m.wanted[i][:0], tuple.Sequence(keys.Len())...)
			}
			return m.emitKeys(shard, keys, func(sets [2]rows.Set) bool { return side == 0 || sets[0].IsEmpty() })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *foreverMatcher) findChanged(shard int) {
	m.changed.Reset()
	for side := range m.inputs {
		changes := m.inputs[side].Shard(shard)
		m.ids = state.Resized(m.ids, changes.KeyCount())
		m.changed.Intern(changes.Keys, tuple.Sequence(changes.KeyCount()), m.ids)
		m.changes[side] = append(m.changes[side][:0], make([][]rows.Change, m.changed.Len())...)
		for i, id := range m.ids {
			m.changes[side][id] = changes.Of(i)
		}
	}
	m.changes[0] = append(m.changes[0], make([][]rows.Change, m.changed.Len()-len(m.changes[0]))...)
	// A side's rows matter only to the other's changes, and to its own padding.
	for side := range m.wanted {
		m.wanted[side] = m.wanted[side][:0]
		for key, others := range m.changes[1-side] {
			if len(others) > 0 || m.step.Sides[side].Optional {
				m.wanted[side] = append(m.wanted[side], uint32(key))
			}
		}
	}
}

// emitKeys gives out the changes for those of some keys whose rows pass a test.
func (m *foreverMatcher) emitKeys(shard int, keys *hashtable.Keys, isDue func([2]rows.Set) bool) error {
	if keys.Len() == 0 {
		return nil
	}
	if err := m.out.start(keys); err != nil {
		return err
	}
	err := m.tables[0].Read(shard, keys, m.wanted[0], func(left []rows.Set) error {
		return m.tables[1].Read(shard, keys, m.wanted[1], func(right []rows.Set) error {
			for key := 0; key < keys.Len() && m.out.err == nil; key++ {
				if sets := [2]rows.Set{left[key], right[key]}; isDue(sets) {
					m.emitKey(key, sets)
				}
			}
			return nil
		})
	})
	if err != nil {
		return m.node.Locate(err)
	}
	return m.out.flush()
}

// emitKey is given a key's rows with the changes merged.
func (m *foreverMatcher) emitKey(key int, sets [2]rows.Set) {
	m.out.key = uint32(key)
	changes := [2][]rows.Change{m.changes[0][key], m.changes[1][key]}
	for side := range m.counts {
		m.counts[side] = m.counts[side][:0]
		if len(changes[0]) > 0 && len(changes[1]) > 0 {
			m.counts[side] = sets[side].Counts(m.counts[side], changes[side])
		}
	}
	if anyNil(m.out.keyValues.Columns, key) { // it matches nothing, not even itself
		m.match([2]rows.Set{sets[0], {}}, [2][]rows.Change{changes[0], nil})
		sets[0], changes[0] = rows.Set{}, nil
	}
	m.match(sets, changes)
}

// match gives out the changes for one key: the first side's changed rows with all rows of the
// second, and its unchanged rows with the second's changed ones.
func (m *foreverMatcher) match(sets [2]rows.Set, changes [2][]rows.Change) {
	pads := [2]sideRow{m.paddingOf(0, sets[0], changes[0]), m.paddingOf(1, sets[1], changes[1])}
	withAll := func(left sideRow) {
		rows.Compare(sets[1], changes[1], func(row []byte, count, change int64) bool {
			return m.pair(left, sideRow{row: row, before: count - change, after: count})
		})
	}
	if len(changes[0]) > 0 && m.listRights(sets[1], changes[1], pads[1]) {
		m.pairWithRights(changes[0])
	} else {
		for i := range changes[0] {
			left := m.changedRow(0, changes[0], i)
			withAll(left)
			m.pair(left, pads[1])
		}
	}
	if m.allNew || pads[0].before != pads[0].after {
		withAll(pads[0])
	} else if pads[0].after > 0 {
		m.pairWithChanged(pads[0], changes[1])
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
			m.pairWithChanged(left, changes[1])
		}
		if !m.pair(left, pads[1]) {
			return
		}
	}
}

func (m *foreverMatcher) changedRow(side int, changes []rows.Change, i int) sideRow {
	var after int64
	if len(m.counts[side]) > 0 {
		after = m.counts[side][i]
	}
	return sideRow{changes[i].Row, after - changes[i].Count, after}
}

func (m *foreverMatcher) pairWithChanged(left sideRow, rights []rows.Change) {
	if givesOneEach(left, rights) {
		m.out.addEach(1, rights, left.row)
		return
	}
	for i := range rights {
		m.pair(left, m.changedRow(1, rights, i))
	}
}

// givesOneEach reports whether pairing a row with each of some changes adds or withdraws one tuple for each.
func givesOneEach(row sideRow, changes []rows.Change) bool {
	return row.before == 1 && row.after == 1 && !slices.ContainsFunc(changes, func(c rows.Change) bool { return c.Count != 1 && c.Count != -1 })
}

// mostListedBytes bounds the rows that listRights copies.
const mostListedBytes = 16 << 10

// listRights lists a key's rows on the second side, with any padding, so that they are read only
// once. It returns false if they are too many.
func (m *foreverMatcher) listRights(set rows.Set, changes []rows.Change, pad sideRow) (fits bool) {
	m.rights, m.rightCopies, fits = m.rights[:0], m.rightCopies[:0], true
	rows.Compare(set, changes, func(row []byte, count, change int64) bool {
		start := len(m.rightCopies)
		fits = start+len(row) <= mostListedBytes
		if fits {
			m.rightCopies = append(m.rightCopies, row...)
			m.rights = append(m.rights, sideRow{m.rightCopies[start:], count - change, count})
		}
		return fits
	})
	if pad.before+pad.after > 0 {
		m.rights = append(m.rights, pad)
	}
	return fits
}

func (m *foreverMatcher) pairWithRights(lefts []rows.Change) {
	switch {
	case len(m.rights) == 0:
	case len(m.rights) == 1 && givesOneEach(m.rights[0], lefts):
		m.out.addEach(0, lefts, m.rights[0].row)
	default:
		for i := range lefts {
			for _, right := range m.rights {
				m.pair(m.changedRow(0, lefts, i), right)
			}
		}
	}
}

func compareToRow(c rows.Change, row []byte) int { return bytes.Compare(c.Row, row) }

// paddingOf returns the row of nils that an optional side has while it has no other.
func (m *foreverMatcher) paddingOf(side int, set rows.Set, changes []rows.Change) sideRow {
	pad := sideRow{row: m.out.sides[side].padding}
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
		m.out.add(left.row, right.row, change)
	}
	return m.out.err == nil
}
