package sorted

import (
	"slices"
	"sort"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// A segment is scanned for the keys of probes that are scanRatio times fewer, at most mostScans
// times. Together those cost about as much as the index that it then gets.
const (
	scanRatio = 64
	mostScans = 4
)

// keyIndex lists the rows of each of some keys.
type keyIndex struct {
	keys hashtable.Table
	rows state.Index
}

// IndexFor makes the run's index at once, if so many probes would need it.
func (r Run) IndexFor(probes int) {
	if r.Len() > 0 && probes*scanRatio > r.Len() {
		r.indexed()
	}
}

func (g *segment) indexed() *keyIndex {
	g.indexing.Do(func() {
		index, ids := new(keyIndex), make([]uint32, g.rows.Len)
		var keys hashtable.Keys
		for start := 0; start < len(ids); start += tuple.ChunkRows {
			rows := Run{g, start, min(start+tuple.ChunkRows, len(ids))}
			rows.listKeys(&keys)
			index.keys.Intern(&keys, tuple.Sequence(rows.Len()), ids[rows.start:rows.end])
		}
		index.rows.Build(ids, index.keys.Len())
		g.index.Store(index)
	})
	return g.index.Load()
}

// listKeys replaces a list with the keys of the tuples.
func (r Run) listKeys(keys *hashtable.Keys) {
	keys.Reset()
	keys.Append((&tuple.Chunk{Columns: r.key}).Window(r.start, r.end).Columns, r.Len())
}

// Matcher finds the tuples that have another's key, and a time from Low to High after
// its own. A key that holds a nil matches nothing.
type Matcher struct {
	Low, High int64

	keys  hashtable.Keys
	ids   []uint32
	found []uint32
}

// Match calls visit for each tuple of probes that has matches in among, with its place
// in probes and theirs in among.Segment(). Neither run may be empty.
func (m *Matcher) Match(probes, among Run, visit func(probe uint32, matches []uint32)) {
	times := probes.Times()
	near := among.between(shifted(times[0], m.Low), shifted(times[len(times)-1], m.High))
	if near.Len() == 0 {
		return
	}
	m.ids = state.Resized(m.ids, len(times))
	probes.listKeys(&m.keys)
	var rowsOf func(id uint32) []uint32
	if among.index.Load() == nil && probes.Len()*scanRatio <= among.Len() && among.noteScan() {
		rowsOf = m.scan(near)
	} else {
		index := among.indexed()
		index.keys.Find(&m.keys, tuple.Sequence(len(times)), m.ids)
		rowsOf = index.rows.Rows
	}
	for i, id := range m.ids {
		if id == hashtable.Missing || probes.hasNilKey(probes.start+i) {
			continue
		}
		if matches := near.inRange(rowsOf(id), shifted(times[i], m.Low), shifted(times[i], m.High)); len(matches) > 0 {
			visit(uint32(i), matches)
		}
	}
}

// noteScan reports whether one more scan is cheaper than an index.
func (g *segment) noteScan() bool { return g.scans.Add(1) <= mostScans }

// scan numbers the probes' keys in m.ids, and returns what lists the rows of a run that have each.
func (m *Matcher) scan(among Run) func(id uint32) []uint32 {
	var wanted hashtable.Table
	wanted.Intern(&m.keys, tuple.Sequence(len(m.ids)), m.ids)
	rows := make([][]uint32, wanted.Len())
	for start := 0; start < among.Len(); start += tuple.ChunkRows {
		some := among.Slice(start, min(start+tuple.ChunkRows, among.Len()))
		some.listKeys(&m.keys)
		m.found = state.Resized(m.found, some.Len())
		wanted.Find(&m.keys, tuple.Sequence(some.Len()), m.found)
		for i, id := range m.found {
			if id != hashtable.Missing {
				rows[id] = append(rows[id], uint32(some.start+i))
			}
		}
	}
	return func(id uint32) []uint32 { return rows[id] }
}

// Segment returns the rows that the run is part of, for reading only.
func (r Run) Segment() *tuple.Chunk { return r.rows }

func (g *segment) hasNilKey(row int) bool {
	return slices.ContainsFunc(g.key, func(column *tuple.Vector) bool { return column.IsNil(row) })
}

// between returns the tuples whose times are from low to high.
func (r Run) between(low, high int64) Run {
	_, r = r.Split(low)
	return r.Slice(0, sort.Search(r.Len(), func(i int) bool { return r.times[r.start+i] > high }))
}

// inRange returns those of some rising rows of the segment that are in the run, and whose times are from low to high.
func (r Run) inRange(rows []uint32, low, high int64) []uint32 {
	rows = rows[sort.Search(len(rows), func(i int) bool { return int(rows[i]) >= r.start && r.times[rows[i]] >= low }):]
	return rows[:sort.Search(len(rows), func(i int) bool { return int(rows[i]) >= r.end || r.times[rows[i]] > high })]
}
