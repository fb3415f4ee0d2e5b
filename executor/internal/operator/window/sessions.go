package window

import (
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/windows"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// sessionCutter cuts a batch into parts of sessions.
type sessionCutter struct {
	parts               windows.Cells
	current             []uint32 // by key of parts: the part that its last tuple went to
	timely, keyIDs, ids []uint32
	behind              []uint32
	rest                pipeline.View
}

func (w *window) addSessions() error {
	c := w.sessions
	c.parts.Reset()
	c.current = c.current[:0]
	err := w.eachHeld(func(rows *windowRows) error {
		w.complete(rows)
		n := rows.keys.Len()
		if w.spec.Measure == topology.ByProcessingTime {
			rows.times = slices.Repeat([]int64{w.input.At}, n)
		}
		late, err := w.lateForSessions(rows)
		if err != nil {
			return err
		}
		timely := tuple.Sequence(n)
		if len(late) > 0 {
			timely = c.without(w, rows, late)
		}
		c.add(rows, timely, w.spec.Size)
		return w.late.Write(&rows.input, late)
	})
	if err == nil {
		w.add(&c.parts, tuple.Sequence(len(c.parts.List)))
	}
	return err
}

// lateForSessions counts and returns the late rows.
func (w *window) lateForSessions(rows *windowRows) ([]uint32, error) {
	c := w.sessions
	c.behind = c.behind[:0]
	for row, at := range rows.times {
		if at < w.before.At {
			c.behind = append(c.behind, uint32(row))
		}
	}
	late := c.behind[:0]
	err := w.state.EachLate(&rows.keys, rows.times, c.behind, func(row uint32, deadline int64) {
		w.late.Count(1, w.before, deadline)
		late = append(late, row)
	})
	return late, err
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
	c.keyIDs, c.ids = state.Resized(c.keyIDs, len(timely)), state.Resized(c.ids, len(timely))
	c.parts.Keys.Intern(&rows.keys, timely, c.keyIDs)
	for i, key := range c.keyIDs {
		at := rows.times[timely[i]]
		if int(key) == len(c.current) {
			c.current = append(c.current, c.parts.Add(key, at))
		} else if part := &c.parts.List[c.current[key]]; at < part.To+gap && at+gap > part.From {
			part.From, part.To = min(part.From, at), max(part.To, at)
		} else {
			c.current[key] = c.parts.Add(key, at)
		}
		c.ids[i] = c.current[key]
	}
	c.parts.Update(c.ids, rows.arguments)
}
