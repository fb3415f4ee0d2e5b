package join

import (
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

	changed hashtable.Table // the keys of one shard, if both sides changed some
	ids     []uint32
	changes [2][]multiset.Entries // by key
	wanted  [2][]uint32           // the keys for which each side is read
	allNew  bool                  // nothing has been given out before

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
	return m.emitKeys(shard, m.findChanged(shard), false)
}

// emitAll gives out every pair: those of the first side's keys, then of those that only the second has.
func (m *foreverMatcher) emitAll(shard int) error {
	for side, table := range m.tables {
		err := table.Scan(shard, func(keys *hashtable.Keys) error {
			for i := range m.changes {
				m.changes[i] = append(m.changes[i][:0], make([]multiset.Entries, keys.Len())...)
				m.wanted[i] = append(m.wanted[i][:0], tuple.Sequence(keys.Len())...)
			}
			return m.emitKeys(shard, keys, side == 1)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// findChanged returns the keys that either side changed.
func (m *foreverMatcher) findChanged(shard int) (keys *hashtable.Keys) {
	changes := [2]*rows.Changes{m.inputs[0].Shard(shard), m.inputs[1].Shard(shard)}
	m.ids = append(m.ids[:0], tuple.Sequence(max(changes[0].KeyCount(), changes[1].KeyCount()))...)
	switch { // the first side's keys keep their places, and ids has those of the second's
	case changes[1].KeyCount() == 0:
		keys = changes[0].Keys
	case changes[0].KeyCount() == 0:
		keys = changes[1].Keys
	default:
		m.changed.Reset()
		for _, c := range changes {
			m.changed.Intern(c.Keys, tuple.Sequence(c.KeyCount()), m.ids[:c.KeyCount()])
		}
		keys = m.changed.Keys()
	}
	for side := range m.changes {
		m.changes[side] = append(m.changes[side][:0], make([]multiset.Entries, keys.Len())...)
	}
	for i := range changes[0].KeyCount() {
		m.changes[0][i] = changes[0].Of(i)
	}
	for i := range changes[1].KeyCount() {
		m.changes[1][m.ids[i]] = changes[1].Of(i)
	}
	// A side's rows matter only to the other's changes, and to its own padding.
	for side := range m.wanted {
		m.wanted[side] = m.wanted[side][:0]
		for key, others := range m.changes[1-side] {
			if len(others) > 0 || m.step.Sides[side].Optional {
				m.wanted[side] = append(m.wanted[side], uint32(key))
			}
		}
	}
	return keys
}

// emitKeys gives out the changes for some keys, or only for those that the first side lacks.
func (m *foreverMatcher) emitKeys(shard int, keys *hashtable.Keys, onlyNoLeft bool) error {
	if keys.Len() == 0 {
		return nil
	}
	if err := m.out.start(keys); err != nil {
		return err
	}
	err := m.tables[0].Read(shard, keys, m.wanted[0], func(left []rows.Set) error {
		return m.tables[1].Read(shard, keys, m.wanted[1], func(right []rows.Set) error {
			for key := 0; key < keys.Len() && m.out.err == nil; key++ {
				if !onlyNoLeft || left[key].IsEmpty() {
					m.emitKey(key, &left[key], &right[key])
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
func (m *foreverMatcher) emitKey(key int, left, right *rows.Set) {
	m.out.key = uint32(key)
	if !m.step.Sides[0].Optional && !m.step.Sides[1].Optional && !m.allNew {
		m.counts[0], m.counts[1] = m.counts[0][:0], m.counts[1][:0]
		switch { // with no padding, one side's changes only meet the other's rows
		case len(m.changes[0][key]) == 0:
			for row, count := range left.All {
				if m.out.err != nil {
					break
				}
				m.pairWithChanged(sideRow{row, count, count}, m.changes[1][key])
			}
			return
		case len(m.changes[1][key]) == 0 && m.listRights(*right, nil, sideRow{}):
			m.pairWithRights(m.changes[0][key])
			return
		}
	}
	sets, changes := [2]rows.Set{*left, *right}, [2]multiset.Entries{m.changes[0][key], m.changes[1][key]}
	for side := range m.counts {
		m.counts[side] = m.counts[side][:0]
		if len(changes[0]) > 0 && len(changes[1]) > 0 {
			m.counts[side] = sets[side].Counts(m.counts[side], changes[side])
		}
	}
	if anyNil(m.out.keyValues.Columns, key) { // it matches nothing, not even itself
		m.match([2]rows.Set{sets[0], {}}, [2]multiset.Entries{changes[0], nil})
		sets[0], changes[0] = rows.Set{}, nil
	}
	m.match(sets, changes)
}

// match gives out the changes for one key: the first side's changed rows with all rows of the
// second, and its unchanged rows with the second's changed ones.
func (m *foreverMatcher) match(sets [2]rows.Set, changes [2]multiset.Entries) {
	pads := [2]sideRow{m.paddingOf(0, sets[0], changes[0]), m.paddingOf(1, sets[1], changes[1])}
	withAll := func(left sideRow) {
		rows.Compare(sets[1], changes[1], func(row []byte, count, change int64) bool {
			return m.pair(left, sideRow{row: row, before: count - change, after: count})
		})
	}
	if len(changes[0]) > 0 && m.listRights(sets[1], changes[1], pads[1]) {
		m.pairWithRights(changes[0])
	} else {
		m.eachChanged(0, changes[0], func(left sideRow) {
			withAll(left)
			m.pair(left, pads[1])
		})
	}
	if m.allNew || pads[0].before != pads[0].after {
		withAll(pads[0])
	} else if pads[0].after > 0 {
		m.pairWithChanged(pads[0], changes[1])
	}
	if !m.allNew && len(changes[1]) == 0 {
		return
	}
	rows.Compare(sets[0], changes[0], func(row []byte, count, change int64) bool {
		if change != 0 {
			return true
		}
		left := sideRow{row: row, before: count, after: count}
		if m.allNew {
			withAll(left)
		} else {
			m.pairWithChanged(left, changes[1])
		}
		return m.pair(left, pads[1])
	})
}

func (m *foreverMatcher) eachChanged(side int, changes multiset.Entries, visit func(sideRow)) {
	counts := m.counts[side]
	for row, change := range changes.All {
		var after int64
		if len(counts) > 0 {
			after, counts = counts[0], counts[1:]
		}
		visit(sideRow{row, after - change, after})
	}
}

func (m *foreverMatcher) pairWithChanged(left sideRow, rights multiset.Entries) {
	if left.isSteadySingle() {
		m.out.addEach(1, rights, left.row)
		return
	}
	m.eachChanged(1, rights, func(right sideRow) { m.pair(left, right) })
}

// isSteadySingle reports whether the change to a pair of this row and another is the other's change.
func (r sideRow) isSteadySingle() bool { return r.before == 1 && r.after == 1 }

// mostListedBytes bounds the rows that listRights copies.
const mostListedBytes = 16 << 10

// listRights lists a key's rows on the second side, with any padding, so that they are read only
// once. It returns false if they are too many.
func (m *foreverMatcher) listRights(set rows.Set, changes multiset.Entries, pad sideRow) (fits bool) {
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

func (m *foreverMatcher) pairWithRights(lefts multiset.Entries) {
	switch {
	case len(m.rights) == 0:
	case len(m.rights) == 1 && m.rights[0].isSteadySingle():
		m.out.addEach(0, lefts, m.rights[0].row)
	default:
		m.eachChanged(0, lefts, func(left sideRow) {
			for _, right := range m.rights {
				m.pair(left, right)
			}
		})
	}
}

// paddingOf returns the row of nils that an optional side has while it has no other.
func (m *foreverMatcher) paddingOf(side int, set rows.Set, changes multiset.Entries) sideRow {
	pad := sideRow{row: m.out.sides[side].padding}
	if !m.step.Sides[side].Optional {
		return pad
	}
	if set.Total() == changes.Total() {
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
