package windows

import (
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state/spill"
	"tridentctl/plugins/hashtable"
	"tridentctl/topology"
)

// A table that has spilled logs a batch's cells without reading anything. Time windows are
// put together as they close, a few keys at a time. Count windows and early ones need their
// keys' windows in every batch, so they fetch those, and keep them until the next eviction.

// spilled is what a table on the disk knows without reading it.
type spilled struct {
	spec   *Spec
	latest int64 // the last time of any cell
	// Of sessions: none ends before firstEnd, and none that is open starts before leastStart.
	firstEnd, leastStart int64
	fetched              map[uint64]struct{} // the prefixes whose windows are in memory

	closing  *spill.Sorter  // what is left of the backlog's first range, once that is sorted
	deferred []deferredPart // of the batch under way
	added    int            // cells, since the last Close
}

const fetchedBytes = 24 // for each prefix

func (s *spilled) noteAdded(from *Cells, ids []uint32) {
	s.added += len(ids)
	for _, id := range ids {
		c := &from.List[id]
		s.latest, s.firstEnd, s.leastStart = max(s.latest, c.To), min(s.firstEnd, c.To+s.spec.Size), min(s.leastStart, c.From)
	}
}

// lastEnd returns the end of the last window, which may have closed, or eventtime.Min.
func (s *spilled) lastEnd() int64 {
	switch g := s.spec.Grid; {
	case s.latest == eventtime.Min || s.spec.Measure == topology.ByCount:
		return eventtime.Min
	case g != nil:
		return g.End(g.last(s.latest))
	}
	return s.latest + s.spec.Size
}

func (s *spilled) nextEnd(watermark int64) int64 {
	switch g := s.spec.Grid; {
	case s.lastEnd() <= watermark:
		return eventtime.Max
	case g != nil:
		return g.End(g.First(watermark))
	}
	return max(s.firstEnd, watermark+1)
}

// Unload implements spill.Owner.
func (table *Table) Unload(view *spill.View) error {
	n, err := table.spec.decodeNote(view.Note)
	if err != nil {
		return err
	}
	if table.spilled == nil {
		table.adopt(n)
		table.spilled = &spilled{spec: table.spec, latest: n.latest, leastStart: eventtime.Min}
	}
	table.forgetFetched()
	return table.findFirstEnd(view)
}

// adopt takes the stored head, if the table is new. Otherwise its own is the same or newer.
func (table *Table) adopt(n note) {
	if table.head == (head{Frontier: eventtime.NewFrontier()}) && n.head != table.head {
		table.head = n.head
		table.resume()
	}
}

// Reload implements spill.Owner.
func (table *Table) Reload(view *spill.View) error {
	n, err := table.spec.decodeNote(view.Note)
	if err != nil {
		return err
	}
	if n.backlog.exists && table.spilled == nil {
		return spill.ErrStaysOnDisk
	}
	table.adopt(n)
	table.spilled = nil
	table.clear()
	l := newLoader(table.spec, table.At)
	if table.spec.Grid == nil {
		err = view.Scan(0, spill.LastHashed, l.add)
	} else {
		err = l.addInOrderOfArrival(view)
	}
	if err != nil {
		return err
	}
	table.open, _, err = l.finish()
	return table.settle(err, nil)
}

// addInOrderOfArrival loads all panes in the order in which they are to be given out.
func (l *loader) addInOrderOfArrival(view *spill.View) error {
	return spill.Sorting(func(sorter *spill.Sorter) error {
		err := view.Scan(0, spill.LastHashed, func(r spill.Record) error {
			c, err := l.spec.decodeCell(r.Value)
			if err != nil || c.From < l.openFrom {
				return err
			}
			return sorter.Add(spill.Record{Prefix: uint64(c.number), Key: r.Key, Value: r.Value})
		})
		if err != nil {
			return err
		}
		return sorter.Drain(l.add)
	})
}

func (table *Table) forgetFetched() {
	table.clear()
	table.spilled.fetched = map[uint64]struct{}{}
}

// fetchKeys brings the sessions or count windows of some keys into memory.
func (table *Table) fetchKeys(keys *hashtable.Keys, rows []uint32) error {
	if table.spilled == nil {
		return nil
	}
	prefixes := make([]uint64, len(rows))
	for i, row := range rows {
		prefixes[i] = spill.Hashed(keys.Hash(int(row)))
	}
	return table.fetch(prefixes)
}

// fetch brings the windows of some prefixes into memory. It comes before the batch adds to them.
func (table *Table) fetch(prefixes []uint64) error {
	prefixes = slices.DeleteFunc(prefixes, func(prefix uint64) bool {
		_, had := table.spilled.fetched[prefix]
		table.spilled.fetched[prefix] = struct{}{}
		return had
	})
	if len(prefixes) == 0 {
		return nil
	}
	view, err := table.View()
	if err != nil {
		return err
	}
	l := newLoader(table.spec, table.At)
	l.open, l.numbers = table.open, nil
	if err := view.Find(spill.Distinct(prefixes), l.add); err != nil {
		return err
	}
	table.meter.NoteWrite(len(prefixes))
	table.open, _, err = l.finish()
	return err
}
