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
func (table *Table) closeSpilled(before int64, out *Output, isLast bool) error {
	s := table.spilled
	defer func() { s.added = 0 }()
	if err := table.appendDeferred(before, out); err != nil {
		return err
	}
	closes := s.nextEnd(before) <= table.At && s.nextEnd(before) != eventtime.Max
	if !closes && !table.HasBacklog() && !table.needsLeastStart() {
		return nil
	}
	view, err := table.View()
	switch {
	case err != nil:
	case table.spec.Early && closes:
		err = table.noticeClosing(view, before)
	case out == nil:
		err = table.dropBacklog()
	case closes || table.HasBacklog():
		room := table.newAllowance(out.BatchBytes)
		if isLast {
			room = table.newAllowance(0)
		}
		err = table.giveOut(view, before, table.At, out, room)
	}
	if err == nil && closes {
		err = table.findFirstEnd(view)
	}
	if err == nil && table.needsLeastStart() {
		err = table.findLeastStart(view)
	}
	if err != nil {
		return err
	}
	return table.settle(table.open.close(before, table.At, nil), nil) // for what has been fetched
}

// noticeClosing sets hasClosed if an early window ends after a watermark and by the table's.
func (table *Table) noticeClosing(view *spill.View, before int64) (err error) {
	for from := before; from < table.At && !table.hasClosed && err == nil; {
		from, err = table.eachClosing(view, from, table.At, func(open openWindows, _ []int64, _ func(*Output) error) error {
			if open.nextEnd(before) <= table.At {
				return errHasClosed
			}
			return nil
		})
	}
	if errors.Is(err, errHasClosed) {
		table.hasClosed, err = true, nil
	}
	return err
}

// closingStep takes the windows of some keys, the numbers of their panes, and a function that
// closes those that are due.
type closingStep func(open openWindows, numbers []int64, closeDue func(*Output) error) error

// eachClosing visits the keys whose windows may end after one time, and by the time that it
// returns. That is at most upTo.
func (table *Table) eachClosing(view *spill.View, from, upTo int64, visit closingStep) (to int64, err error) {
	if table.spec.Grid != nil {
		return table.eachClosingPane(view, from, upTo, visit)
	}
	var prefixes []uint64
	gap := table.spec.Size
	err = scanTimers(view, eventtime.Add(from, 1-gap), eventtime.Add(upTo, -gap), func(_ int64, prefix uint64) error {
		if len(prefixes) == mostTimers {
			return spill.ErrStop
		}
		prefixes = append(prefixes, prefix)
		return nil
	})
	if err != nil {
		return 0, err
	}
	l := newLoader(table.spec, from)
	closeSessions := func(open openWindows, _ []int64) error {
		return visit(open, nil, func(out *Output) error { return open.close(from, upTo, out) })
	}
	if len(prefixes) < mostTimers {
		return upTo, l.findInSteps(view, spill.Distinct(prefixes), closeSessions)
	}
	return upTo, l.inSteps(func(add spill.Visitor) error { return view.Scan(0, spill.LastHashed, add) }, closeSessions)
}

// eachClosingPane goes no further than the first slot that has windows.
func (table *Table) eachClosingPane(view *spill.View, from, upTo int64, visit closingStep) (to int64, err error) {
	g, slots := table.spec.Grid, table.spec.slots
	var reach int64 // from a window's slot to that of its last pane
	if slots.overlaps {
		reach = 1
	}
	first, open := g.First(from), g.First(upTo)
	if first >= open {
		return upTo, nil
	}
	held, found, err := firstSlot(view, slots, slots.of(first))
	first = max(first, (held-reach)*slots.windows)
	if !found || err != nil || first >= open {
		return upTo, err
	}
	slot := slots.of(first)
	end := min(open, (slot+1)*slots.windows)
	l := newLoader(table.spec, from)
	l.openFrom, l.lastFrom = g.Start(first), g.End(end-1)-1
	scan := func(add spill.Visitor) error { return view.ScanSlots(slots.Slots, slot, slot+reach, add) }
	return g.End(end - 1), l.inSteps(scan, func(panes openWindows, numbers []int64) error {
		return visit(panes, numbers, func(out *Output) error { return panes.(*openPanes).closeRange(first, end, out) })
	})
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

func (table *Table) needsLeastStart() bool {
	return table.spec.isSession() && table.spec.Starts.Used && table.spilled.leastStart < eventtime.Add(table.givenUpTo(), 1-table.spec.Size)
}

// findLeastStart moves leastStart up to the first time of an open session, or to the earliest
// at which a new one could start. It tries the sessions in the order of their timers.
func (table *Table) findLeastStart(view *spill.View) error {
	const firstStep, lastStep = 16, 1 << 14
	watermark := table.givenUpTo()
	s, l := table.spilled, newLoader(table.spec, watermark)
	least, stepSize := eventtime.Add(watermark, 1-table.spec.Size), firstStep
	var prefixes []uint64
	try := func() error {
		err := l.findInSteps(view, spill.Distinct(prefixes), func(open openWindows, _ []int64) error {
			start, _ := open.leastBounds(watermark)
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
