package windows

import (
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Output turns closed windows into tuples, a chunk at a time. A nil one takes nothing.
type Output struct {
	keyWidth int
	bounded  bool // the tuples have window_start and window_end
	out      *tuple.Chunk
	emit     func([]Overflow) error

	table   *Cells
	slider  *slider // if the results are its own, not the table's
	results []resulter
	keys    []uint32
	groups  []uint32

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

// readFrom says where the windows that follow are. The slider may be nil.
func (o *Output) readFrom(table *Cells, s *slider) {
	if o == nil {
		return
	}
	o.table, o.slider, o.results = table, s, o.results[:0]
	o.empty()
	for i, value := range table.values {
		if s != nil {
			o.results = append(o.results, s.results[i])
		} else {
			o.results = append(o.results, value)
		}
	}
}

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
	return o.add(o.table.List[id].key, id, start, end)
}

// addQueue gives out a window that is a key's queue in the slider.
func (o *Output) addQueue(key uint32, start, end int64) error {
	if o == nil {
		return nil
	}
	return o.add(key, o.slider.gather(key), start, end)
}

func (o *Output) add(key, group uint32, start, end int64) error {
	o.keys, o.groups = append(o.keys, key), append(o.groups, group)
	if o.bounded {
		o.out.Columns[o.keyWidth].AppendInt(start)
		o.out.Columns[o.keyWidth+1].AppendInt(end)
	}
	if len(o.keys) < tuple.ChunkRows {
		return nil
	}
	return o.flush()
}

func (o *Output) empty() {
	o.out.Reset()
	o.keys, o.groups = o.keys[:0], o.groups[:0]
	if o.slider != nil {
		o.slider.dropResults()
	}
}

// finish gives out what is left, and drops its references to the table.
func (o *Output) finish() error {
	if o == nil {
		return nil
	}
	err := o.flush()
	o.table, o.slider = nil, nil
	clear(o.results)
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
	var overflows []Overflow
	for i, result := range o.results {
		field := len(o.out.Columns) - len(o.results) + i
		if column := o.out.Columns[field]; column != nil {
			result.Result(column, o.groups)
		}
		if overflower, can := result.(plugins.Overflower); can {
			overflows = o.appendOverflows(overflows, overflower, field)
		}
	}
	return o.emit(overflows)
}

func (o *Output) appendOverflows(overflows []Overflow, results plugins.Overflower, field int) []Overflow {
	for row := 0; ; row++ {
		group, found := results.Overflowed(o.groups[row:])
		if !found {
			return overflows
		}
		row += slices.Index(o.groups[row:], group)
		if !slices.ContainsFunc(overflows, func(known Overflow) bool { return known.Row == row }) {
			overflows = append(overflows, Overflow{row, field})
		}
	}
}
