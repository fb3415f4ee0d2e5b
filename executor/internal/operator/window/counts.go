package window

import (
	"tridentctl/executor/internal/eventtime"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// openCounts holds windows that count each key's tuples. A window ends after each
// `every` of them, and reaches back `size`, or as far as there are tuples.
type openCounts struct {
	cellTable
	size, every int64
	counters    []keyCounter
	slider      *slider // of the full panes
	keyIDs      []uint32
}

type keyCounter struct {
	seen    int64
	filling uint32 // the pane that is not yet full, or noCell
}

func newOpenCounts(spec *windowSpec) *openCounts {
	c := &openCounts{cellTable: spec.newTable(), size: spec.Size, every: spec.Every}
	c.slider = newSlider(&c.cellTable, spec.aggregates)
	return c
}

func (c *openCounts) table() *cellTable { return &c.cellTable }

// room returns how many tuples fit in a pane after a key's first seen.
func (c *openCounts) room(seen int64) int64 {
	return c.every - max(seen%c.every, (seen+c.size)%c.every)
}

// wrapped starts a key's count afresh when nothing is held for it, so it can be forgotten.
func (c *openCounts) wrapped(seen int64) int64 {
	if seen == c.size && c.size == c.every {
		return 0
	}
	return seen
}

func (c *openCounts) absorb(from *cellTable, sources []uint32) {
	_ = c.fill(from, sources, nil) // only output can fail
}

// fill takes parts of panes in input order, and gives out the windows that they complete.
func (c *openCounts) fill(from *cellTable, sources []uint32, out *windowOutput) error {
	out.readFrom(&c.cellTable, c.slider)
	c.keyIDs = c.internKeys(c.keyIDs, from, sources)
	for len(c.counters) < c.keys.Len() {
		c.counters = append(c.counters, keyCounter{filling: noCell})
	}
	var id [1]uint32
	for i, key := range c.keyIDs {
		part, counter := from.cells[sources[i]], &c.counters[key]
		if counter.filling == noCell {
			counter.filling = c.add(key, part.from)
		}
		id[0] = counter.filling
		c.take(id[:], from, sources[i:i+1])
		if counter.seen = part.from + part.tuples; part.tuples < c.room(part.from) {
			continue
		}
		c.slider.enter(id[0])
		if counter.filling = noCell; counter.seen%c.every != 0 {
			continue
		}
		if err := out.addQueue(key, 0, 0); err != nil {
			return err
		}
		nextStart := counter.seen + c.every - c.size
		for oldest := c.slider.oldest(key); oldest != noCell && c.cells[oldest].from < nextStart; oldest = c.slider.oldest(key) {
			c.slider.leave(key)
		}
		counter.seen = c.wrapped(counter.seen)
	}
	return nil
}

// Time closes none of these windows.
func (c *openCounts) close(_, _ int64, _ *windowOutput) error { return nil }
func (c *openCounts) nextEnd(int64) int64                     { return eventtime.Max }
func (c *openCounts) lastEnd() int64                          { return eventtime.Min }
func (c *openCounts) leastBounds(int64) (start, end int64)    { return eventtime.Min, eventtime.Min }

func (c *openCounts) kept(int64) []uint32 { return c.liveCells() }
func (c *openCounts) isWasteful() bool    { return c.wasteful(0) }

// countCutter cuts a batch into parts of panes.
type countCutter struct {
	parts   cellTable
	cursors []countCursor // by key of parts
	// order has the parts that fill a pane as they do so, and after finish the others too.
	order       []uint32
	keyIDs, ids []uint32
}

type countCursor struct {
	keyCounter
	room int64
}

func (c *countCutter) reset() {
	c.parts.reset()
	c.cursors, c.order = c.cursors[:0], c.order[:0]
}

func (c *countCutter) add(open *openCounts, rows *windowRows) {
	n := rows.keys.Len()
	c.keyIDs = resized(c.keyIDs, n)
	c.parts.keys.Intern(&rows.keys, tuple.Sequence(n), c.keyIDs)
	c.resumeNewKeys(open)
	c.ids = resized(c.ids, n)
	for row, key := range c.keyIDs {
		cursor := &c.cursors[key]
		if cursor.filling == noCell {
			cursor.filling, cursor.room = c.parts.add(key, cursor.seen), open.room(cursor.seen)
		}
		c.ids[row] = cursor.filling
		cursor.seen++
		if cursor.room--; cursor.room == 0 {
			c.order = append(c.order, cursor.filling)
			cursor.seen, cursor.filling = open.wrapped(cursor.seen), noCell
		}
	}
	c.parts.update(c.ids, rows.arguments)
}

// resumeNewKeys continues the counts of the keys that the batch has just met.
func (c *countCutter) resumeNewKeys(open *openCounts) {
	c.ids = c.ids[:0]
	for key := len(c.cursors); key < c.parts.keys.Len(); key++ {
		c.ids = append(c.ids, uint32(key))
	}
	found := make([]uint32, len(c.ids))
	open.keys.Find(c.parts.keys.Keys(), c.ids, found)
	for _, key := range found {
		cursor := countCursor{keyCounter: keyCounter{filling: noCell}}
		if key != hashtable.Missing {
			cursor.seen = open.counters[key].seen
		}
		c.cursors = append(c.cursors, cursor)
	}
}

func (c *countCutter) finish() {
	for _, cursor := range c.cursors {
		if cursor.filling != noCell {
			c.order = append(c.order, cursor.filling)
		}
	}
}
