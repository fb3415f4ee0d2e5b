package spill

import (
	"math"
	"slices"
)

// mergedListBytes is the size at which lists stop growing, so that each is soon folded as a whole.
const mergedListBytes = 4 << 20

// tail is what a spilled table has logged, and the store may not have folded yet. Parts are
// turned into records only when something is read.
type tail struct {
	lists []versionedList
	note  []byte // follows the lists, if there are any
	parts []versionedPart

	partBytes int64
}

// versionedList never changes.
type versionedList struct {
	*List
	version uint64 // the last that it has records of
}

type versionedPart struct {
	data    []byte
	version uint64
}

// Append takes a part that the batch under way will log, and that has about so many records.
// The part must not change afterwards, nor empty the table.
func (t *Table) Append(part []byte, records int) {
	t.parts = append(t.parts, versionedPart{part, t.disk.Versions().Committed + 1})
	t.partBytes += int64(cap(part))
	t.demand.Add(int64(records))
}

// TailBytes returns the memory that the table holds, with what its parts will take as records.
func (t *Table) TailBytes() int64 {
	const recordGrowth = 3
	size := recordGrowth * t.partBytes
	for _, list := range t.lists {
		size += int64(list.memoryBytes())
	}
	return size
}

// trim drops what has been folded.
func (t *Table) trim() (err error) {
	snapshot := t.disk.Runs()
	defer snapshot.Close()
	t.lists = slices.DeleteFunc(t.lists, func(list versionedList) bool { return list.version <= snapshot.Version })
	for len(t.parts) > 0 && t.parts[0].version <= snapshot.Version {
		t.dropParts(1)
	}
	if len(t.lists) == 0 {
		t.note, err = noteOf(t.format, snapshot.Runs(0))
	}
	return err
}

func (t *tail) dropParts(n int) {
	for _, part := range t.parts[:n] {
		t.partBytes -= int64(cap(part.data))
	}
	clear(t.parts[:n])
	t.parts = t.parts[n:]
}

// View returns all that a spilled table holds now.
func (t *Table) View() (*View, error) {
	if err := t.trim(); err != nil {
		return nil, err
	}
	for len(t.parts) > 0 {
		if err := t.convert(); err != nil {
			return nil, err
		}
	}
	view := &View{Note: t.note, disk: t.disk, reads: &t.demand}
	for _, list := range t.lists {
		view.lists = append(view.lists, list.List)
	}
	return view, nil
}

// convert turns the first parts into a list.
func (t *Table) convert() (err error) {
	list := versionedList{List: new(List)}
	for len(t.parts) > 0 && list.bytes() < mergedListBytes {
		list.version = t.parts[0].version
		t.note, _, err = t.format.Convert(t.note, [][]byte{t.parts[0].data}, list.adder(uint32(list.version)))
		if err != nil {
			return err
		}
		t.dropParts(1)
	}
	list.sort()
	t.lists = append(t.lists, list)
	return t.mergeLists()
}

func (l *List) adder(version uint32) Visitor {
	return func(r Record) error {
		l.add(r, version)
		return nil
	}
}

// mergeLists merges the latest lists as they come to rival the one before, so that there are
// few however small the batches are.
func (t *tail) mergeLists() error {
	from, size, records := len(t.lists), 0, 0
	for ; from > 0; from-- {
		list := t.lists[from-1]
		if from < len(t.lists) && (list.bytes() > 2*size || size+list.bytes() > mergedListBytes) {
			break
		}
		size, records = size+list.bytes(), records+list.Len()
	}
	if from == len(t.lists)-1 {
		return nil
	}
	var all sources
	for _, list := range t.lists[from:] {
		all.addList(list.List, nil, 0, math.MaxUint64, 0)
	}
	merged := &List{make([]uint64, 0, records), make([]entry, 0, records), make([]byte, 0, size-entryBytes*records)}
	t.lists = slices.Replace(t.lists, from, len(t.lists), versionedList{merged, t.lists[len(t.lists)-1].version})
	return all.merge(func(s *source) error {
		merged.add(s.Record, s.list.entries[s.next-1].version)
		return nil
	})
}
