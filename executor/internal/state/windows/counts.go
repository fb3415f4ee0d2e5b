package windows

import (
	"tridentctl/executor/internal/eventtime"
	"tridentctl/executor/internal/sliding"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// openCounts holds windows that count each key's tuples. A window ends after each
// `every` of them, and reaches back `size`, or as far as there are tuples.
type openCounts struct {
	Cells
	spec     *Spec
	counters []keyCounter
	queues   *sliding.Aggregator // of the full panes
	keyIDs   []uint32
}

type keyCounter struct {
	seen    int64
	filling uint32 // the pane that is not yet full, or noCell
}

func newOpenCounts(spec *Spec) *openCounts {
	c := &openCounts{Cells: spec.NewCells(), spec: spec}
	c.queues = sliding.New(spec.aggregates, c.values)
	return c
}

func (c *openCounts) table() *Cells { return &c.Cells }

func (c *openCounts) reset() {
	c.Reset()
	c.queues.Reset()
	c.counters = c.counters[:0]
}

func (c *openCounts) absorb(from *Cells, sources []uint32) {
	_ = c.fill(from, sources, nil) // only output can fail
}

// fill takes parts of panes in input order, and gives out the windows that they complete.
func (c *openCounts) fill(from *Cells, sources []uint32, out *Output) error {
	out.readFrom(&c.Cells)
	c.keyIDs = c.InternKeys(c.keyIDs, from, sources)
	for len(c.counters) < c.Keys.Len() {
		c.counters = append(c.counters, keyCounter{filling: NoCell})
	}
	var id [1]uint32
	for i, key := range c.keyIDs {
		part, counter := from.List[sources[i]], &c.counters[key]
		if counter.filling == NoCell {
			counter.filling = c.Add(key, part.From)
		}
		id[0] = counter.filling
		c.Take(id[:], from, sources[i:i+1])
		counter.seen = part.From + part.Tuples
		if part.Tuples < c.spec.Room(part.From) {
			continue
		}
		c.queues.Push(key, id[0])
		counter.filling = NoCell
		if counter.seen%c.spec.Every != 0 {
			continue
		}
		if err := out.addQueues(c.queues, c.keyIDs[i:i+1], 0, 0); err != nil {
			return err
		}
		nextStart := counter.seen + c.spec.Every - c.spec.Size
		for oldest := c.queues.Oldest(key); oldest != sliding.None && c.List[oldest].From < nextStart; oldest = c.queues.Oldest(key) {
			c.pop(c.queues, key)
		}
		counter.seen = c.spec.Wrapped(counter.seen)
	}
	return nil
}

// Time closes none of these windows.
func (c *openCounts) close(_, _ int64, _ *Output) error    { return nil }
func (c *openCounts) nextEnd(int64) int64                  { return eventtime.Max }
func (c *openCounts) lastEnd() int64                       { return eventtime.Min }
func (c *openCounts) leastBounds(int64) (start, end int64) { return eventtime.Min, eventtime.Min }

func (c *openCounts) kept(int64) []uint32 { return c.liveCells() }
func (c *openCounts) isWasteful() bool    { return c.wasteful(0) }

func (c *openCounts) indexBytes(values int) int {
	return 16*cap(c.counters) + queueBytes(&c.Cells, values)
}

// Seen returns, for some of a batch's keys, the number of the key's tuples in count windows so far.
func (table *Table) Seen(keys *hashtable.Keys, rows []uint32) ([]int64, error) {
	if err := table.fetchKeys(keys, rows); err != nil {
		return nil, err
	}
	open, found, seen := table.open.(*openCounts), make([]uint32, len(rows)), make([]int64, len(rows))
	open.Keys.Find(keys, rows, found)
	for i, key := range found {
		if key != hashtable.Missing {
			seen[i] = open.counters[key].seen
		}
	}
	return seen, nil
}

// Fill adds parts of the panes of count windows, in input order, and gives out the windows
// that they complete. The cells must stay as they are until Flush.
func (table *Table) Fill(from *Cells, order []uint32, out *Output) error {
	table.log(from, tuple.Sequence(len(from.List)))
	return table.settle(table.open.(*openCounts).fill(from, order, out), out)
}
