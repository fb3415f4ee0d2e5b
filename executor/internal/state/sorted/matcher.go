package sorted

import (
	"slices"
	"sort"

	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Matcher finds the tuples that have another's key, and a time from Low to High after
// its own. A key that holds a nil matches nothing.
type Matcher struct {
	Low, High int64
	ids       []uint32
}

// Match calls visit for each tuple of probes that has matches in among, with its place
// in probes and theirs in among.Segment(). Neither run may be empty.
func (m *Matcher) Match(probes, among Run, visit func(probe uint32, matches []uint32)) {
	times := probes.Times()
	if shifted(times[0], m.Low) > among.times[among.end-1] || shifted(times[len(times)-1], m.High) < among.times[among.start] {
		return
	}
	m.ids = slices.Grow(m.ids[:0], len(times))[:len(times)]
	among.keys.Find(probes.keys.Keys(), probes.ids[probes.start:probes.end], m.ids)
	for i, id := range m.ids {
		if id == hashtable.Missing || probes.hasNilKey(probes.start+i) {
			continue
		}
		if matches := among.between(id, shifted(times[i], m.Low), shifted(times[i], m.High)); len(matches) > 0 {
			visit(uint32(i), matches)
		}
	}
}

// Segment returns the rows that the run is part of, for reading only.
func (r Run) Segment() *tuple.Chunk { return r.rows }

func (g *segment) hasNilKey(row int) bool {
	return slices.ContainsFunc(g.nullable, func(column *tuple.Vector) bool { return column.Nils[row] })
}

// between returns the rows of a key whose times are from low to high.
func (r Run) between(id uint32, low, high int64) []uint32 {
	rows := r.index.Rows(id)
	rows = rows[sort.Search(len(rows), func(i int) bool { return int(rows[i]) >= r.start && r.times[rows[i]] >= low }):]
	return rows[:sort.Search(len(rows), func(i int) bool { return int(rows[i]) >= r.end || r.times[rows[i]] > high })]
}
