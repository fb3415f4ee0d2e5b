package window

import (
	"fmt"
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// windowOutput turns closed windows into tuples, a chunk at a time. A nil one takes nothing.
type windowOutput struct {
	instance *pipeline.Instance
	node     *pipeline.Node
	keyWidth int
	bounded  bool // the tuples have window_start and window_end
	out      *tuple.Chunk
	frame    tuple.Chunk
	next     pipeline.Consumer
	tasks    pipeline.TaskColumn
	rest     pipeline.View

	table   *cellTable
	slider  *slider // if the results are its own, not the table's
	results []resulter
	keys    []uint32
	groups  []uint32

	sortKeys *tuple.Chunk
	sorted   []uint32
}

func newWindowOutput(inst *pipeline.Instance, n *pipeline.Node, keyWidth int, bounded bool) *windowOutput {
	o := &windowOutput{instance: inst, node: n, keyWidth: keyWidth, bounded: bounded, out: n.NewChunk(), next: inst.Output(n)}
	o.sortKeys = tuple.NewChunk(n.Schema[:keyWidth])
	named := keyWidth
	if bounded {
		named += 2
	}
	for i := range named {
		o.out.Columns[i] = tuple.NewVector(n.Schema[i].Type)
	}
	return o
}

// readFrom says where the windows that follow are. The slider may be nil.
func (o *windowOutput) readFrom(table *cellTable, s *slider) {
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
func (o *windowOutput) inKeyOrder(ids []uint32) ([]uint32, error) {
	if o == nil || len(ids) < 2 {
		return ids, nil
	}
	o.sorted = o.sorted[:0]
	for _, id := range ids {
		o.sorted = append(o.sorted, o.table.cells[id].key)
	}
	o.sortKeys.Reset()
	if err := o.table.keys.Keys().Values(o.sortKeys.Columns, o.sorted); err != nil {
		return nil, o.node.Locate(err)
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
func (o *windowOutput) addCell(id uint32, start, end int64) error {
	if o == nil {
		return nil
	}
	return o.add(o.table.cells[id].key, id, start, end)
}

// addQueue gives out a window that is a key's queue in the slider.
func (o *windowOutput) addQueue(key uint32, start, end int64) error {
	if o == nil {
		return nil
	}
	return o.add(key, o.slider.gather(key), start, end)
}

func (o *windowOutput) add(key, group uint32, start, end int64) error {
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

func (o *windowOutput) empty() {
	o.out.Reset()
	o.keys, o.groups = o.keys[:0], o.groups[:0]
	if o.slider != nil {
		o.slider.dropResults()
	}
}

// finish gives out what is left, and lets go of the memory.
func (o *windowOutput) finish() error {
	if o == nil {
		return nil
	}
	err := o.flush()
	o.table, o.slider = nil, nil
	clear(o.results)
	return err
}

func (o *windowOutput) flush() error {
	if len(o.keys) == 0 {
		return nil
	}
	defer o.empty()
	n, key := o.node, o.out.Columns[:o.keyWidth]
	o.out.Len = len(o.keys)
	if err := o.table.keys.Keys().Values(key, o.keys); err != nil {
		return n.Locate(err)
	}
	first := n.Width() - len(o.results)
	for i, result := range o.results {
		if column := o.out.Columns[first+i]; column != nil {
			result.Result(column, o.groups)
		}
	}
	o.frame.Len, o.frame.Columns = o.out.Len, append(o.frame.Columns[:0], o.out.Columns...)
	if n.TracksTask() {
		o.frame.Columns[n.Width()] = o.tasks.ByKey(key, o.out.Len, n.Tasks)
	}
	sound, err := o.rejectOverflows(first)
	if err != nil {
		return err
	}
	return o.next(sound)
}

// rejectOverflows returns the tuples less those with a result out of range. Such a window
// could never close otherwise. The results start at column first.
func (o *windowOutput) rejectOverflows(first int) (*tuple.Chunk, error) {
	var rejected []uint32
	for i, result := range o.results {
		overflower, can := result.(plugins.Overflower)
		for row := 0; can; row++ {
			group, found := overflower.Overflowed(o.groups[row:])
			if !found {
				break
			}
			if row += slices.Index(o.groups[row:], group); slices.Contains(rejected, uint32(row)) {
				continue
			}
			rejected = append(rejected, uint32(row))
			field, window := o.node.Schema[first+i], o.node.Schema[:first]
			cause := fmt.Errorf("%q overflows a 64-bit %s in the window %s", field.Name, field.Type, o.out.FormatObject(nil, window, row))
			if err := o.instance.RejectRow(o.node, window, o.out, row, cause); err != nil {
				return nil, err
			}
		}
	}
	if rejected == nil {
		return &o.frame, nil
	}
	rows := slices.DeleteFunc(slices.Clone(tuple.Sequence(o.out.Len)), func(row uint32) bool { return slices.Contains(rejected, row) })
	return o.rest.Of(&o.frame, rows, nil), nil
}
