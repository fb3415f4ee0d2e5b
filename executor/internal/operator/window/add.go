package window

import (
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// addPanes gives the memory the batch's panes that some open window holds.
func (w *window) addPanes() error {
	g := w.spec.grid
	if w.panes != nil {
		w.panes.reset()
		w.added = append(w.added, &w.panes.cellTable)
	}
	for _, own := range w.instances.Values {
		if own.panes != nil {
			w.added = append(w.added, &own.panes.cellTable)
		}
	}
	open := g.first(w.before.At)
	openFrom, wholeFrom := g.start(open), g.end(open-1)
	err := w.eachHeld(func(rows *windowRows) error {
		if w.panes != nil {
			w.complete(rows)
			w.panes.aggregate(g, rows)
		}
		w.ids = w.ids[:0]
		for row, at := range rows.times {
			if at < openFrom {
				w.ids = append(w.ids, uint32(row))
			}
		}
		return w.late.Write(&rows.input, w.ids)
	})
	if err != nil {
		return err
	}
	for _, table := range w.added {
		if w.spec.Measure == topology.ByProcessingTime {
			start, _ := g.pane(w.input.At)
			for i := range table.cells {
				table.cells[i].from, table.cells[i].to = start, start
			}
		}
		w.ids = table.selectCells(w.ids[:0], func(c *cell) bool {
			if c.from < openFrom {
				w.late.Count(int(c.tuples), w.before, g.end(g.first(c.from)))
			} else if c.from < wholeFrom {
				w.late.CountPartly(int(c.tuples), w.before, g.end(g.first(c.from)))
			}
			return c.from >= openFrom
		})
		w.state.open.absorb(table, w.ids)
	}
	return nil
}

func (w *window) cutCounts() error {
	w.counts.reset()
	w.added = append(w.added, &w.counts.parts)
	defer w.counts.finish()
	return w.eachHeld(func(rows *windowRows) error {
		w.complete(rows)
		w.counts.add(w.state.open.(*openCounts), rows)
		return nil
	})
}

// sessionCutter cuts a batch into parts of sessions.
type sessionCutter struct {
	parts               cellTable
	current             []uint32 // by key of parts: the part that its last tuple went to
	timely, keyIDs, ids []uint32
	behind              []uint32
	rest                pipeline.View
}

func (w *window) addSessions() error {
	c := w.sessions
	c.parts.reset()
	c.current, w.added = c.current[:0], append(w.added, &c.parts)
	err := w.eachHeld(func(rows *windowRows) error {
		w.complete(rows)
		n := rows.keys.Len()
		if w.spec.Measure == topology.ByProcessingTime {
			rows.times = slices.Repeat([]int64{w.input.At}, n)
		}
		timely, late := tuple.Sequence(n), w.lateForSessions(rows)
		if len(late) > 0 {
			timely = c.without(w, rows, late)
		}
		c.add(rows, timely, w.spec.Size)
		return w.late.Write(&rows.input, late)
	})
	if err == nil {
		w.state.open.absorb(&c.parts, tuple.Sequence(len(c.parts.cells)))
	}
	return err
}

// lateForSessions counts and returns the late rows.
func (w *window) lateForSessions(rows *windowRows) []uint32 {
	c, open := w.sessions, w.state.open.(*openSessions)
	c.behind = c.behind[:0]
	for row, at := range rows.times {
		if at < w.before.At {
			c.behind = append(c.behind, uint32(row))
		}
	}
	c.keyIDs = resized(c.keyIDs, len(c.behind))
	open.keys.Find(&rows.keys, c.behind, c.keyIDs)
	late := c.behind[:0]
	for i, row := range c.behind {
		if deadline := open.deadline(c.keyIDs[i], rows.times[row], w.before.At); deadline != eventtime.Max {
			w.late.Count(1, w.before, deadline)
			late = append(late, row)
		}
	}
	return late
}

// without returns the rows that are not late, and leaves only theirs in the arguments.
func (c *sessionCutter) without(w *window, rows *windowRows, late []uint32) []uint32 {
	c.timely = c.timely[:0]
	for _, row := range tuple.Sequence(rows.keys.Len()) {
		if len(late) > 0 && late[0] == row {
			late = late[1:]
		} else {
			c.timely = append(c.timely, row)
		}
	}
	// The numbers need only keep their order.
	w.numbers.Ints = w.numbers.Ints[:min(len(w.numbers.Ints), len(c.timely))]
	rows.arrange(w.spec, c.rest.Of(&rows.values, c.timely, nil).Columns, w.numbers)
	return c.timely
}

func (c *sessionCutter) add(rows *windowRows, timely []uint32, gap int64) {
	c.keyIDs, c.ids = resized(c.keyIDs, len(timely)), resized(c.ids, len(timely))
	c.parts.keys.Intern(&rows.keys, timely, c.keyIDs)
	for i, key := range c.keyIDs {
		at := rows.times[timely[i]]
		if int(key) == len(c.current) {
			c.current = append(c.current, c.parts.add(key, at))
		} else if part := &c.parts.cells[c.current[key]]; at < part.to+gap && at+gap > part.from {
			part.from, part.to = min(part.from, at), max(part.to, at)
		} else {
			c.current[key] = c.parts.add(key, at)
		}
		c.ids[i] = c.current[key]
	}
	c.parts.update(c.ids, rows.arguments)
}
