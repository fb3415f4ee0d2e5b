package windows

import (
	"slices"

	"tridentctl/executor/internal/sliding"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Output turns closed windows into tuples, a chunk at a time. A nil one takes nothing.
type Output struct {
	// BatchBytes, if set, is about the most that a table on the disk gives out in one batch,
	// since a batch's output is held in memory until it commits.
	BatchBytes int

	keyWidth int
	bounded  bool // the tuples have window_start and window_end
	out      *tuple.Chunk
	emit     func([]Overflow) error

	table *Cells
	keys  []uint32 // by row
	// A chunk's windows are all cells, whose results are made as it is flushed, or all queues.
	cells       []uint32
	overflows   []Overflow
	newest      []uint32 // of each queue, if keepsNewest is set
	keepsNewest bool

	sortKeys *tuple.Chunk
	sorted   []uint32
}

// Overflow is the place of a result that is out of range.
type Overflow struct{ Row, Field int }

// NewOutput returns an output that fills a chunk, and calls emit whenever that is full.
// The chunk's columns are the key's, the bounds unless the windows count, then the results.
// Only a result's column may be absent. A row is in at most one overflow.
func NewOutput(spec *Spec, out *tuple.Chunk, emit func([]Overflow) error) *Output {
	o := &Output{keyWidth: len(spec.Key), bounded: spec.Measure != topology.ByCount, out: out, emit: emit, sortKeys: new(tuple.Chunk)}
	for _, column := range out.Columns[:o.keyWidth] {
		o.sortKeys.Columns = append(o.sortKeys.Columns, tuple.NewVector(column.Type))
	}
	return o
}

// chunkBytes is the size of results at which a chunk is passed on before it is full. Sliding
// windows overlap, so their results can be far larger than what is held.
const chunkBytes = 4 << 20

// readFrom says where the windows that follow are.
func (o *Output) readFrom(table *Cells) {
	if o != nil {
		o.table = table
		o.empty()
	}
}

func (o *Output) firstResult() int { return len(o.out.Columns) - len(o.table.values) }

// inKeyOrder returns cells in the order of their keys' values, valid until the next call.
func (o *Output) inKeyOrder(ids []uint32) ([]uint32, error) {
	if o == nil || len(ids) < 2 {
		return ids, nil
	}
	o.sorted = o.sorted[:0]
	for _, id := range ids {
		o.sorted = append(o.sorted, o.table.List[id].key)
	}
	o.sortKeys.Reset()
	if err := o.table.Keys.Keys().Values(o.sortKeys.Columns, o.sorted); err != nil {
		return nil, err
	}
	copy(o.sorted, tuple.Sequence(len(ids)))
	slices.SortFunc(o.sorted, func(a, b uint32) int {
		for _, column := range o.sortKeys.Columns {
			if order := tuple.Compare(column, int(a), column, int(b)); order != 0 {
				return order
			}
		}
		return 0
	})
	for i, row := range o.sorted {
		o.sorted[i] = ids[row]
	}
	return o.sorted, nil
}

// addCell gives out a window that is one cell.
func (o *Output) addCell(id uint32, start, end int64) error {
	if o == nil {
		return nil
	}
	o.cells = append(o.cells, id)
	o.keys = append(o.keys, o.table.List[id].key)
	o.addBounds(start, end)
	if len(o.keys) < tuple.ChunkRows {
		return nil
	}
	return o.flush()
}

// addQueues gives out a window for each of the given keys: the cells in its queue.
func (o *Output) addQueues(queues *sliding.Aggregator, keys []uint32, start, end int64) error {
	for o != nil && len(keys) > 0 {
		n, results := min(len(keys), tuple.ChunkRows-len(o.keys)), o.out.Columns[o.firstResult():]
		for _, overflow := range queues.Results(keys[:n], results) {
			o.addOverflow(len(o.keys)+overflow.Row, overflow.Aggregate)
		}
		queues.Flush(results)
		o.keys = append(o.keys, keys[:n]...)
		o.addBounds(start, end)
		if o.keepsNewest {
			for _, key := range keys[:n] {
				o.newest = append(o.newest, queues.Newest(key))
			}
		}
		keys = keys[n:]
		if len(o.keys) < tuple.ChunkRows && sizeOf(results) < chunkBytes {
			continue
		}
		if err := o.flush(); err != nil {
			return err
		}
	}
	return nil
}

func sizeOf(columns []*tuple.Vector) (size int) {
	for _, column := range columns {
		if column != nil {
			size += column.Size()
		}
	}
	return size
}

// addBounds gives a start and an end to the rows that have just got their keys.
func (o *Output) addBounds(start, end int64) {
	if !o.bounded {
		return
	}
	starts, ends := o.out.Columns[o.keyWidth], o.out.Columns[o.keyWidth+1]
	had, n := len(starts.Ints), len(o.keys)
	starts.Ints, ends.Ints = slices.Grow(starts.Ints, n-had)[:n], slices.Grow(ends.Ints, n-had)[:n]
	for row := had; row < n; row++ {
		starts.Ints[row], ends.Ints[row] = start, end
	}
}

func (o *Output) addOverflow(row, aggregate int) {
	if !slices.ContainsFunc(o.overflows, func(known Overflow) bool { return known.Row == row }) {
		o.overflows = append(o.overflows, Overflow{row, o.firstResult() + aggregate})
	}
}

func (o *Output) empty() {
	o.out.Reset()
	o.keys, o.cells, o.newest, o.overflows = o.keys[:0], o.cells[:0], o.newest[:0], o.overflows[:0]
}

// finish gives out what is left, and drops its references to the table.
func (o *Output) finish() error {
	if o == nil {
		return nil
	}
	err := o.flush()
	o.table = nil
	return err
}

func (o *Output) flush() error {
	if len(o.keys) == 0 {
		return nil
	}
	defer o.empty()
	o.out.Len = len(o.keys)
	if err := o.table.Keys.Keys().Values(o.out.Columns[:o.keyWidth], o.keys); err != nil {
		return err
	}
	for i, value := range o.table.values {
		if column := o.out.Columns[o.firstResult()+i]; column != nil {
			value.Result(column, o.cells)
		}
		if overflower, can := value.(plugins.Overflower); can {
			for _, row := range sliding.AppendOverflowed(nil, overflower, o.cells) {
				o.addOverflow(row, i)
			}
		}
	}
	return o.emit(o.overflows)
}
