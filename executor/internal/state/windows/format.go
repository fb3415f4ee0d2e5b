package windows

import (
	"slices"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/spill"
	"tridentctl/topology"
)

// format implements spill.Format.
type format struct{ spec *Spec }

func (f format) CheckNote(stored []byte) error {
	_, err := f.spec.decodeNote(stored)
	return err
}

func (f format) Convert(stored []byte, parts [][]byte, add spill.Visitor) (after []byte, emptied bool, err error) {
	n, err := f.spec.decodeNote(stored)
	if err != nil {
		return nil, false, err
	}
	// The heads come first, since the last says which cells are still needed.
	var bodies []state.Reader
	for _, part := range parts {
		in := state.Reader{Rest: part}
		empties, err := n.decodeHead(f.spec, &in)
		if err != nil {
			return nil, false, err
		}
		if empties {
			bodies, emptied, n.latest = nil, true, eventtime.Min
		}
		if len(in.Rest) > 0 {
			bodies = append(bodies, in)
		}
	}
	cells, encoder := f.spec.NewCells(), newCellEncoder(f.spec)
	for i := range bodies {
		cells.Reset()
		if err := f.spec.decodeCells(&cells, &bodies[i]); err != nil {
			return nil, false, err
		}
		encoder.readFrom(&cells)
		if err := f.convertCells(encoder, &n, add); err != nil {
			return nil, false, err
		}
	}
	return n.encode(), emptied, nil
}

func (f format) convertCells(e *cellEncoder, n *note, add spill.Visitor) error {
	openFrom, buffer := f.spec.openFrom(n.givenUpTo()), new([8]byte)
	for id, c := range e.cells.List {
		n.cells, n.latest = n.cells+1, max(n.latest, c.To)
		if c.From < openFrom {
			continue
		}
		r := e.record(uint32(id), n.cells-1)
		err := add(r)
		if err == nil && f.spec.isSession() && c.Tuples > 0 {
			err = addTimers(c, r.Prefix, add, buffer)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f format) HasExpired(older, later []byte) bool {
	a, errA := f.spec.decodeNote(older)
	b, errB := f.spec.decodeNote(later)
	switch {
	case errA != nil || errB != nil || f.spec.Measure == topology.ByCount:
		return false
	case f.spec.Grid != nil:
		return a.latest < f.spec.openFrom(b.givenUpTo())
	}
	// An old part may belong to a session that later ones keep open, unless it had closed before them.
	return !f.spec.isRemembered(a.latest, a.givenUpTo()) || !f.spec.isRemembered(b.latest, b.givenUpTo())
}

// isRemembered reports whether a session with this last time is open, or can still make a tuple late.
func (s *Spec) isRemembered(last, watermark int64) bool {
	return eventtime.Add(eventtime.Add(last, s.Size), s.Size) > watermark
}

// Compact combines a cell's records only at the bottom. Values are then always merged from the
// oldest on, as they are in memory, so floats round the same way.
func (f format) Compact(runs *spill.View, bottom bool, add spill.Visitor) error {
	n, err := f.spec.decodeNote(runs.Note)
	if err != nil {
		return err
	}
	var from uint64
	if g := f.spec.Grid; g != nil {
		from = f.spec.slots.Prefix(f.spec.slots.of(g.First(n.givenUpTo())), 0)
	}
	if !bottom {
		return runs.Scan(from, ^uint64(0), add)
	}
	return spill.Sorting(func(timers *spill.Sorter) error {
		c := &combiner{spec: f.spec, at: n.givenUpTo(), loader: newLoader(f.spec, n.givenUpTo()), encoder: newCellEncoder(f.spec), add: add, timers: timers}
		if err := runs.Scan(from, spill.LastHashed, c.take); err != nil {
			return err
		}
		if err := c.finish(); err != nil {
			return err
		}
		return timers.Drain(add)
	})
}

// combiner gives one record for each cell that is still needed, and makes the timers afresh.
type combiner struct {
	spec    *Spec
	at      int64 // the watermark
	loader  *loader
	encoder *cellEncoder
	add     spill.Visitor
	timers  *spill.Sorter

	keys keyChanges
	// first is the value of a key's only record so far. Most keys have no other, and then
	// their aggregates need not be decoded.
	first   []byte
	results spill.List
	buffer  [8]byte
}

func (c *combiner) take(r spill.Record) error {
	if c.keys.isSame(r) {
		if err := c.loadFirst(); err != nil {
			return err
		}
		return c.loader.add(r)
	}
	if err := c.endKey(); err != nil {
		return err
	}
	c.keys.remember(r)
	c.first = append(c.first, r.Value...)
	if c.loader.isFull() || c.results.IsLarge() {
		return c.flush()
	}
	return nil
}

func (c *combiner) firstRecord() spill.Record {
	r := spill.Record{Prefix: c.keys.prefix, Key: c.keys.key, Value: c.first}
	c.first = c.first[:0]
	return r
}

func (c *combiner) loadFirst() error {
	if len(c.first) == 0 {
		return nil
	}
	return c.loader.add(c.firstRecord())
}

func (c *combiner) endKey() error {
	if len(c.first) == 0 {
		return nil
	}
	cell, err := c.spec.decodeCell(c.first)
	if err != nil {
		return err
	}
	if !c.spec.staysAsItIs(cell.Cell, c.at) {
		return c.loadFirst()
	}
	return c.keep(cell.Cell, c.firstRecord())
}

// staysAsItIs reports whether a key's only cell is sure to be open.
func (s *Spec) staysAsItIs(c Cell, watermark int64) bool {
	switch {
	case s.Measure == topology.ByCount:
		return c.Tuples < s.Room(c.From)
	case s.Grid != nil:
		return c.From >= s.openFrom(watermark)
	}
	return c.To+s.Size > watermark
}

func (c *combiner) keep(cell Cell, r spill.Record) error {
	c.results.Add(r)
	if !c.spec.isSession() || cell.dead {
		return nil
	}
	return addTimers(cell, r.Prefix, c.timers.Add, &c.buffer)
}

func (c *combiner) flush() error {
	open, numbers, err := c.loader.finish()
	if err != nil {
		return err
	}
	cells := open.table()
	c.encoder.readFrom(cells)
	numbers = slices.Grow(numbers, len(cells.List))[:len(cells.List)]
	for _, id := range open.kept(c.at) {
		if err := c.keep(cells.List[id], c.encoder.record(id, numbers[id])); err != nil {
			return err
		}
	}
	return c.results.Drain(c.add)
}

func (c *combiner) finish() error {
	if err := c.endKey(); err != nil {
		return err
	}
	return c.flush()
}
