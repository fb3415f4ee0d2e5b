package windows

import (
	"cmp"
	"slices"

	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// An early window gives out its result whenever that changes. So that this costs what the
// batch added, each of its cells is a whole window: a pane is merged into every sliding
// window that holds it.

// Update collects what a batch adds to early windows, in the form that their table takes.
type Update struct {
	spec    *Spec
	cells   *Cells
	windows *Panes // which has the cells, unless the windows are sessions
	sources []uint32
}

// NewUpdate returns an empty update.
func NewUpdate(spec *Spec) *Update {
	if spec.Grid == nil {
		return &Update{spec: spec, cells: new(spec.NewCells())}
	}
	windows := NewPanes(spec)
	return &Update{spec: spec, cells: &windows.Cells, windows: windows}
}

// Reset empties the update.
func (u *Update) Reset() {
	if u.windows != nil {
		u.windows.Reset()
	} else {
		u.cells.Reset()
	}
}

// Add adds some panes to the windows that are still open at a watermark. For sessions it
// adds parts, and is called only once.
func (u *Update) Add(from *Cells, ids []uint32, watermark int64) {
	if u.windows == nil {
		// Parts in order of time are found quickly, and are merged in the same order by a
		// replay of the log, which must round a float to the result that was given out.
		u.sources = append(u.sources[:0], ids...)
		slices.SortStableFunc(u.sources, func(a, b uint32) int { return cmp.Compare(from.List[a].From, from.List[b].From) })
		u.cells.appendCopies(from, u.sources)
		return
	}
	g, w := u.spec.Grid, u.windows
	u.sources, w.starts = u.sources[:0], w.starts[:0]
	for _, id := range ids {
		at := from.List[id].From
		for window, last := g.First(max(at, watermark)), g.last(at); window <= last; window++ {
			u.sources, w.starts = append(u.sources, id), append(w.starts, g.Start(window))
			if len(u.sources) == tuple.ChunkRows {
				u.mergeSources(from)
			}
		}
	}
	u.mergeSources(from)
}

func (u *Update) mergeSources(from *Cells) {
	w := u.windows
	w.keyIDs = w.InternKeys(w.keyIDs, from, u.sources)
	w.locate()
	w.Take(w.ids, from, u.sources)
	u.sources, w.starts = u.sources[:0], w.starts[:0]
}

// Fetch reads the windows that an update touches, if they are on the disk.
func (table *Table) Fetch(u *Update) error {
	if table.spilled == nil {
		return nil
	}
	prefixes := make([]uint64, len(u.cells.List))
	for i, c := range u.cells.List {
		prefixes[i] = table.spec.prefixOf(u.cells.Keys.Keys().Hash(int(c.key)), c.From)
	}
	return table.fetch(prefixes)
}

// Apply adds an update, after Fetch. The update must stay as it is until Flush.
func (table *Table) Apply(u *Update) { table.Add(u.cells, tuple.Sequence(len(u.cells.List))) }

// Affected returns the cells of the open windows that an update touches, in rising order. A
// window keeps its cell from before Apply until Close.
func (table *Table) Affected(u *Update) []uint32 {
	parts, held := u.cells.List, table.open.table()
	keys := make([]uint32, u.cells.Keys.Len())
	held.Keys.Find(u.cells.Keys.Keys(), tuple.Sequence(len(keys)), keys)
	var ids []uint32
	if sessions, isSession := table.open.(*openSessions); isSession {
		ids = sessions.touching(parts, keys)
	} else {
		ids = table.open.(*openPanes).holding(parts, keys)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// holding returns the cells that have the key and start of a part. keys maps the parts' keys
// to this table's, or to hashtable.Missing.
func (t *Panes) holding(parts []Cell, keys []uint32) []uint32 {
	words, ids := t.words[0], make([]uint32, len(parts))
	find := func(table *hashtable.Table) {
		t.probe.Reset()
		t.probe.Append(t.words[:], len(ids))
		table.Find(&t.probe, tuple.Sequence(len(ids)), ids)
	}
	words.Ints = words.Ints[:0]
	for _, part := range parts {
		words.AppendInt(part.From)
	}
	find(&t.panes)
	for i, pane := range ids {
		words.Ints[i] = int64(pane)<<32 | int64(keys[parts[i].key]) // no cell has Missing in either half
	}
	find(&t.index)
	return slices.DeleteFunc(ids, func(id uint32) bool { return id == hashtable.Missing })
}

// touching returns the open sessions that parts, which are in order of time, would join.
// keys is as for holding.
func (s *openSessions) touching(parts []Cell, keys []uint32) (ids []uint32) {
	cursors := make([]uint32, len(keys))
	for i, key := range keys {
		cursors[i] = NoCell
		if key != hashtable.Missing {
			cursors[i] = s.chains[key].recent
		}
	}
	for _, part := range parts {
		earlier, id, _ := s.seek(cursors[part.key], part.From)
		if earlier != NoCell {
			cursors[part.key] = earlier
		}
		for ; id != NoCell && s.List[id].From < part.To+s.gap; id = s.links[id].later {
			ids, cursors[part.key] = append(ids, id), id
		}
	}
	return ids
}

// Open returns the cells of all the open windows of an early window's table, after LoadAll.
func (table *Table) Open() []uint32 { return table.open.table().liveCells() }

// Read gives out the present results of some cells of an early window's table.
func (table *Table) Read(ids []uint32, out *Output) error {
	cells, g := table.open.table(), table.spec.Grid
	out.readFrom(cells)
	for _, id := range ids {
		c := cells.List[id]
		end := c.To + table.spec.Size
		if g != nil {
			end = g.End(g.last(c.From))
		}
		if err := out.addCell(id, c.From, end); err != nil {
			return err
		}
	}
	return out.finish()
}

// HasClosed reports whether an early window has closed, so that the table no longer has
// all the current rows of the output.
func (table *Table) HasClosed() bool { return table.hasClosed }
