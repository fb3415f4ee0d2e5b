package windows

import (
	"encoding/binary"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/state/spill"
	"tridentctl/plugins/multiset"
	"tridentctl/plugins/tuple"
)

// sortedOutput takes windows that close in order of hash, and gives them out in the order in
// which a table in memory would. So no result depends on the memory budget.
//
// It sorts records whose value is a uvarint, 1 more than the field that overflows or else 0,
// and then the value of each column.
type sortedOutput struct {
	spec    *Spec
	staging *Output
	sorter  *spill.Sorter

	numbers    []int64 // of the panes that staging reads
	key, value []byte
}

func newSortedOutput(spec *Spec, out *Output, sorter *spill.Sorter) *sortedOutput {
	s, rows := &sortedOutput{spec: spec, sorter: sorter}, new(tuple.Chunk)
	for _, column := range out.out.Columns {
		if column != nil {
			column = tuple.NewVector(column.Type)
		}
		rows.Columns = append(rows.Columns, column)
	}
	s.staging = NewOutput(spec, rows, s.addRows)
	s.staging.keepsNewest = true
	return s
}

// take is a closingStep.
func (s *sortedOutput) take(_ openWindows, numbers []int64, closeDue func(*Output) error) error {
	s.numbers = numbers
	if err := closeDue(s.staging); err != nil {
		return err
	}
	return s.staging.finish()
}

func (s *sortedOutput) addRows(overflows []Overflow) error {
	rows, faults := s.staging.out, map[int]int{}
	for _, o := range overflows {
		faults[o.Row] = o.Field + 1
	}
	for row := range rows.Len {
		s.value = binary.AppendUvarint(s.value[:0], uint64(faults[row]))
		for _, column := range rows.Columns {
			if column != nil {
				s.value = column.EncodeValue(s.value, row)
			}
		}
		prefix := s.placeOf(row)
		if err := s.sorter.Add(spill.Record{Prefix: prefix, Key: s.key, Value: s.value}); err != nil {
			return err
		}
	}
	return nil
}

// placeOf returns the prefix by which a row is sorted, and sets s.key. Windows go by their
// end. Then sessions go by key, and the others by their newest pane and its arrival.
func (s *sortedOutput) placeOf(row int) uint64 {
	o := s.staging
	end := spill.Rising(o.out.Columns[o.keyWidth+1].Ints[row])
	s.key = s.key[:0]
	if s.spec.Grid == nil {
		for _, column := range o.out.Columns[:o.keyWidth] {
			if column.IsNil(row) {
				s.key = append(s.key, 0) // first, as in tuple.Compare
			} else {
				s.key = multiset.AppendValue(s.key, column, row, false)
			}
		}
		return end
	}
	panes := o.cells
	if len(panes) == 0 {
		panes = o.newest
	}
	number := uint64(s.numbers[panes[row]])
	if s.spec.slots.windows == 1 {
		return number // which sorts faster, and is enough for one window at a time
	}
	s.key = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(s.key, spill.Rising(o.table.List[panes[row]].From)), number)
	return end
}

// readSorted gives out the windows in a sorter, until their allowance is spent.
// It reports whether none is left.
func (o *Output) readSorted(sorter *spill.Sorter, room *allowance) (done bool, err error) {
	size := 0
	flush := func() error {
		defer o.empty()
		size = 0
		return o.emit(o.overflows)
	}
	o.empty()
	done, err = sorter.Read(func(r spill.Record) error {
		if room.isSpent() {
			return spill.ErrStop
		}
		room.windows, room.bytes = room.windows+1, room.bytes+windowBytes+len(r.Value)
		in := state.Reader{Rest: r.Value}
		if fault := int(in.Uvarint()); fault > 0 {
			o.overflows = append(o.overflows, Overflow{o.out.Len, fault - 1})
		}
		for _, column := range o.out.Columns {
			if column != nil {
				in.Decode(column, 1)
			}
		}
		o.out.Len, size = o.out.Len+1, size+len(r.Value)
		if err := in.End(); err != nil || o.out.Len < tuple.ChunkRows && size < chunkBytes {
			return err
		}
		return flush()
	})
	if err != nil || o.out.Len == 0 {
		return done, err
	}
	return done, flush()
}
