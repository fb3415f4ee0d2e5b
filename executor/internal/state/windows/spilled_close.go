package windows

import (
	"errors"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state/spill"
)

// mostTimers is how many timers are looked up one by one. Past that, all sessions are read.
const mostTimers = 1 << 19

var errHasClosed = errors.New("a window has closed")

// closeSpilled is Close for a table on the disk, whose frontier has moved on from before.
func (table *Table) closeSpilled(before int64, out *Output) error {
	s, isSession := table.spilled, table.spec.isSession()
	closes := s.nextEnd(before) <= table.At && s.nextEnd(before) != eventtime.Max
	findsStart := isSession && table.spec.Starts.Used && s.leastStart < eventtime.Add(table.At, 1-table.spec.Size)
	if !closes && !findsStart {
		return nil
	}
	view, err := table.View()
	if err == nil && closes {
		err = table.giveOut(view, before, out)
	}
	if err == nil && closes {
		err = table.findFirstEnd(view)
	}
	if err == nil && findsStart {
		err = table.findLeastStart(view)
	}
	if err != nil {
		return err
	}
	return table.settle(table.open.close(before, table.At, nil), nil) // for what has been fetched
}

// giveOut gives out the stored windows that end after a watermark and by the table's.
func (table *Table) giveOut(view *spill.View, before int64, out *Output) error {
	if table.spec.Early && !table.hasClosed {
		// Nothing is given out, but the first window to close must be noticed.
		err := table.eachClosing(view, before, func(open openWindows, _ []int64, _ func(*Output) error) error {
			if open.nextEnd(before) <= table.At {
				return errHasClosed
			}
			return nil
		}, func() error { return nil })
		if table.hasClosed = errors.Is(err, errHasClosed); !table.hasClosed {
			return err
		}
	}
	if out == nil {
		return nil
	}
	return spill.Sorting(func(sorter *spill.Sorter) error {
		sorted := newSortedOutput(table.spec, out, sorter)
		return table.eachClosing(view, before, sorted.take, sorted.drain)
	})
}

// closingStep takes the windows of some keys, the numbers of their panes, and a function that
// closes those that are due.
type closingStep func(open openWindows, numbers []int64, closeDue func(*Output) error) error

// eachClosing visits the keys whose windows may close. Whenever it calls endRange, all windows
// that are still to come end later than those so far.
func (table *Table) eachClosing(view *spill.View, before int64, visit closingStep, endRange func() error) error {
	if table.spec.Grid != nil {
		return table.eachClosingSlot(view, before, visit, endRange)
	}
	var prefixes []uint64
	gap := table.spec.Size
	err := scanTimers(view, eventtime.Add(before, 1-gap), eventtime.Add(table.At, -gap), func(_ int64, prefix uint64) error {
		if len(prefixes) == mostTimers {
			return spill.ErrStop
		}
		prefixes = append(prefixes, prefix)
		return nil
	})
	if err != nil {
		return err
	}
	l := newLoader(table.spec, before)
	closeSessions := func(open openWindows, _ []int64) error {
		return visit(open, nil, func(out *Output) error { return open.close(before, table.At, out) })
	}
	if len(prefixes) < mostTimers {
		err = l.findInSteps(view, spill.Distinct(prefixes), closeSessions)
	} else {
		err = l.inSteps(func(add spill.Visitor) error { return view.Scan(0, spill.LastHashed, add) }, closeSessions)
	}
	if err != nil {
		return err
	}
	return endRange()
}

func (table *Table) eachClosingSlot(view *spill.View, before int64, visit closingStep, endRange func() error) error {
	g, slots := table.spec.Grid, table.spec.slots
	var reach int64 // from a window's slot to that of its last pane
	if slots.overlaps {
		reach = 1
	}
	for first, open := g.First(before), g.First(table.At); first < open; {
		held, found, err := firstSlot(view, slots, slots.of(first))
		first = max(first, (held-reach)*slots.windows)
		if !found || err != nil || first >= open {
			return err
		}
		slot := slots.of(first)
		end := min(open, (slot+1)*slots.windows)
		l := newLoader(table.spec, before)
		l.openFrom, l.lastFrom = g.Start(first), g.End(end-1)-1
		scan := func(add spill.Visitor) error { return view.ScanSlots(slots.Slots, slot, slot+reach, add) }
		err = l.inSteps(scan, func(panes openWindows, numbers []int64) error {
			return visit(panes, numbers, func(out *Output) error { return panes.(*openPanes).closeRange(first, end, out) })
		})
		if err == nil {
			err = endRange()
		}
		if err != nil {
			return err
		}
		first = end
	}
	return nil
}

// firstSlot returns the first slot, from a given one on, that has a record.
func firstSlot(view *spill.View, slots paneSlots, from int64) (slot int64, found bool, err error) {
	err = view.Scan(slots.Prefix(from, 0), spill.LastHashed, func(r spill.Record) error {
		slot, found = slots.Slot(r.Prefix), true
		return spill.ErrStop
	})
	return slot, found, err
}

// findFirstEnd looks for the first timer that the watermark has not passed.
func (table *Table) findFirstEnd(view *spill.View) error {
	s, gap := table.spilled, table.spec.Size
	s.firstEnd = eventtime.Max
	if !table.spec.isSession() {
		return nil
	}
	return scanTimers(view, eventtime.Add(table.At, 1-gap), eventtime.Max, func(at int64, _ uint64) error {
		s.firstEnd = at + gap
		return spill.ErrStop
	})
}

// findLeastStart moves leastStart up to the first time of an open session, or to the earliest
// at which a new one could start. It tries the sessions in the order of their timers.
func (table *Table) findLeastStart(view *spill.View) error {
	const firstStep, lastStep = 16, 1 << 14
	s, l := table.spilled, newLoader(table.spec, table.At)
	least, stepSize := eventtime.Add(table.At, 1-table.spec.Size), firstStep
	var prefixes []uint64
	try := func() error {
		err := l.findInSteps(view, spill.Distinct(prefixes), func(open openWindows, _ []int64) error {
			start, _ := open.leastBounds(table.At)
			least = min(least, start)
			return nil
		})
		prefixes, stepSize = prefixes[:0], min(2*stepSize, lastStep)
		return err
	}
	err := scanTimers(view, s.leastStart, least-1, func(at int64, prefix uint64) error {
		if at >= least {
			return spill.ErrStop
		}
		prefixes = append(prefixes, prefix)
		if len(prefixes) < stepSize {
			return nil
		}
		return try()
	})
	if err == nil {
		err = try()
	}
	s.leastStart = least
	return err
}
