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

// cutsAhead reports whether each instance can cut its own tuples, in the hope that none is late.
func (w *window) cutsAhead() bool {
	return w.sessions != nil && w.spec.Measure == topology.ByEventTime && !w.spec.Early && !slices.Contains(w.spec.Numbered, true)
}

func (c *sessionCutter) reset() {
	c.parts.Reset()
	c.current = c.current[:0]
}

// Seal joins the parts that the instances have cut, which needs no turn at the table.
func (w *window) Seal() error {
	if w.cutsAhead() {
		w.sessions.reset()
		for _, own := range w.instances.Values {
			w.sessions.addParts(&own.sessions.parts, w.spec.Size)
		}
	}
	return nil
}

func (w *window) addSessions() error {
	parts := &w.sessions.parts
	if !w.cutsAhead() || w.mayBeLate(parts) {
		if err := w.cutTimely(); err != nil {
			return err
		}
	}
	w.add(parts, tuple.Sequence(len(parts.List)))
	return nil
}

func (w *window) mayBeLate(parts *windows.Cells) bool {
	return slices.ContainsFunc(parts.List, func(part windows.Cell) bool { return part.From < w.before.At })
}

// cutTimely cuts the batch, leaving out its late tuples.
func (w *window) cutTimely() error {
	c := w.sessions
	c.reset()
	for _, own := range w.instances.Values {
		if own.sessions != nil && !w.mayBeLate(&own.sessions.parts) {
			c.addParts(&own.sessions.parts, w.spec.Size)
			continue
		}
		for _, rows := range own.held[:own.used] {
			if err := w.cutSessions(rows); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *window) cutSessions(rows *windowRows) error {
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
		timely = w.sessions.without(w, rows, late)
	}
	w.sessions.add(rows, timely, w.spec.Size)
	return w.late.Write(&rows.input, late)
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
		c.ids[i] = c.stretch(key, at, at, gap)
	}
	c.parts.Update(c.ids, rows.arguments)
}

// addParts adds what another cutter has made of later tuples.
func (c *sessionCutter) addParts(later *windows.Cells, gap int64) {
	all := tuple.Sequence(len(later.List))
	c.keyIDs, c.ids = c.parts.InternKeys(c.keyIDs, later, all), state.Resized(c.ids, len(all))
	for i, part := range later.List {
		c.ids[i] = c.stretch(c.keyIDs[i], part.From, part.To, gap)
	}
	c.parts.Take(c.ids, later, all)
}

// stretch makes a key's current part cover some times, or starts another if they are too far from it, and returns its id.
func (c *sessionCutter) stretch(key uint32, from, to, gap int64) uint32 {
	if int(key) == len(c.current) {
		c.current = append(c.current, c.parts.Add(key, from))
	} else if part := &c.parts.List[c.current[key]]; from >= part.To+gap || to+gap <= part.From {
		c.current[key] = c.parts.Add(key, from)
	}
	part := &c.parts.List[c.current[key]]
	part.From, part.To = min(part.From, from), max(part.To, to)
	return c.current[key]
}
