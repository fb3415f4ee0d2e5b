package windows

import (
	"math"
	"slices"

	"tridentctl/executor/internal/state/spill"
)

// windowBytes is about what a window takes on its way out, besides its values.
const windowBytes = 96

// backlog is the windows that the frontier has closed, and that have yet to come out. No later
// tuple changes them, and their order is fixed, so a count says where to go on after a restart.
type backlog struct {
	exists bool
	// All windows that end by from are out, and so are the first given of those that end by to.
	from, to int64
	given    uint64
}

// givenUpTo returns the watermark whose windows are all out, and so need not be kept.
func (h *head) givenUpTo() int64 {
	if h.backlog.exists {
		return h.backlog.from
	}
	return h.At
}

// HasBacklog reports whether windows have closed that later batches must give out.
func (table *Table) HasBacklog() bool { return table.backlog.exists }

// Warm implements state.Warmer. Only a table on the disk can have a backlog.
func (table *Table) Warm(room int64) error {
	if table.HasBacklog() {
		return nil
	}
	return table.Table.Warm(room)
}

// allowance counts what a batch has given out. It is spent at mostBytes, but not before there
// are enough windows to keep up with the input.
type allowance struct{ windows, least, bytes, mostBytes int }

func (table *Table) newAllowance(mostBytes int) *allowance {
	if mostBytes == 0 {
		return &allowance{least: math.MaxInt}
	}
	windowsOfCell := 1
	if s := table.spec; s.Grid != nil {
		windowsOfCell = int((s.Size-1)/s.Every) + 1
	}
	return &allowance{least: 2 * table.spilled.added * windowsOfCell, mostBytes: mostBytes}
}

func (a *allowance) isSpent() bool {
	return a.windows >= a.least && a.bytes >= a.mostBytes
}

// giveOut gives out the backlog, and the windows that end after one watermark and by another.
// What there is no room for becomes the backlog.
func (table *Table) giveOut(view *spill.View, before, upTo int64, out *Output, room *allowance) error {
	s, b := table.spilled, &table.backlog
	if !b.exists {
		*b = backlog{exists: true, from: before, to: before}
	}
	for b.from < upTo {
		if room.isSpent() {
			return nil
		}
		if s.closing == nil {
			if err := table.sortFirstRange(view, upTo, out); err != nil {
				return err
			}
		}
		earlier := room.windows
		done, err := out.readSorted(s.closing, room)
		b.given += uint64(room.windows - earlier)
		if err != nil || !done {
			return err
		}
		b.from, b.given = b.to, 0
		if err := s.dropClosing(); err != nil {
			return err
		}
	}
	return table.dropBacklog()
}

// sortFirstRange readies the next windows to come out.
func (table *Table) sortFirstRange(view *spill.View, upTo int64, out *Output) (err error) {
	s, b := table.spilled, &table.backlog
	if b.given > 0 {
		upTo = b.to
	}
	s.closing = new(spill.Sorter)
	b.to, err = table.eachClosing(view, b.from, upTo, newSortedOutput(table.spec, out, s.closing).take)
	if err != nil {
		return err
	}
	var skipped uint64
	_, err = s.closing.Read(func(spill.Record) error {
		if skipped == b.given {
			return spill.ErrStop
		}
		skipped++
		return nil
	})
	return err
}

func (table *Table) dropBacklog() error {
	table.backlog = backlog{}
	return table.spilled.dropClosing()
}

func (s *spilled) dropClosing() error {
	sorter := s.closing
	s.closing = nil
	if sorter == nil {
		return nil
	}
	return sorter.Close()
}

// deferredPart is a part that is logged, but that the backlog must not see.
type deferredPart struct {
	data  []byte
	cells int
}

// appendOrDefer shows a part to later reads. A tuple that has missed some of its sliding windows
// shares a pane with them, so if those may be in the backlog, they have to come out first.
func (table *Table) appendOrDefer(part []byte, from *Cells, ids []uint32) {
	s, g := table.spilled, table.spec.Grid
	defers := len(s.deferred) > 0
	if table.HasBacklog() && table.spec.slots.overlaps && !defers {
		closedEnd := g.End(g.First(table.At) - 1)
		defers = slices.ContainsFunc(ids, func(id uint32) bool { return from.List[id].From < closedEnd })
	}
	if defers {
		s.deferred = append(s.deferred, deferredPart{part, len(ids)})
	} else {
		table.Append(part, len(ids))
	}
}

// appendDeferred gives out the whole backlog first, if there is any such part.
func (table *Table) appendDeferred(before int64, out *Output) error {
	parts := table.spilled.deferred
	table.spilled.deferred = nil
	if len(parts) > 0 && out != nil {
		view, err := table.View()
		if err != nil {
			return err
		}
		if err := table.giveOut(view, before, before, out, table.newAllowance(0)); err != nil {
			return err
		}
	}
	for _, part := range parts {
		table.Append(part.data, part.cells)
	}
	return nil
}
