package window

import (
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/windows"
	"tridentctl/plugins/tuple"
)

// countCutter cuts a batch into parts of panes.
type countCutter struct {
	parts   windows.Cells
	cursors []countCursor // by key of parts
	// order has the parts that fill a pane as they do so, and after finish the others too.
	order       []uint32
	keyIDs, ids []uint32
}

type countCursor struct {
	seen, room int64
	filling    uint32 // the part that is not yet full, or windows.NoCell
}

func (c *countCutter) reset() {
	c.parts.Reset()
	c.cursors, c.order = c.cursors[:0], c.order[:0]
}

func (c *countCutter) add(spec *windows.Spec, open *windows.Table, rows *windowRows) error {
	n := rows.keys.Len()
	c.keyIDs = state.Resized(c.keyIDs, n)
	c.parts.Keys.Intern(&rows.keys, tuple.Sequence(n), c.keyIDs)
	if err := c.resumeNewKeys(open); err != nil {
		return err
	}
	c.ids = state.Resized(c.ids, n)
	for row, key := range c.keyIDs {
		cursor := &c.cursors[key]
		if cursor.filling == windows.NoCell {
			cursor.filling, cursor.room = c.parts.Add(key, cursor.seen), spec.Room(cursor.seen)
		}
		c.ids[row] = cursor.filling
		cursor.seen++
		cursor.room--
		if cursor.room == 0 {
			c.order = append(c.order, cursor.filling)
			cursor.seen, cursor.filling = spec.Wrapped(cursor.seen), windows.NoCell
		}
	}
	c.parts.Update(c.ids, rows.arguments)
	return nil
}

// resumeNewKeys continues the counts of the keys that the batch has just met.
func (c *countCutter) resumeNewKeys(open *windows.Table) error {
	c.ids = c.ids[:0]
	for key := len(c.cursors); key < c.parts.Keys.Len(); key++ {
		c.ids = append(c.ids, uint32(key))
	}
	counts, err := open.Seen(c.parts.Keys.Keys(), c.ids)
	for _, seen := range counts {
		c.cursors = append(c.cursors, countCursor{seen: seen, filling: windows.NoCell})
	}
	return err
}

func (c *countCutter) finish() {
	for _, cursor := range c.cursors {
		if cursor.filling != windows.NoCell {
			c.order = append(c.order, cursor.filling)
		}
	}
}

func (w *window) cutCounts() error {
	w.counts.reset()
	defer w.counts.finish()
	return w.eachHeld(func(rows *windowRows) error {
		w.complete(rows)
		return w.counts.add(w.spec, w.state, rows)
	})
}
