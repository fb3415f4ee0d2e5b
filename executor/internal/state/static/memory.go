package static

import (
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// memoryTable is a Table that is wholly in memory.
type memoryTable struct {
	rows   *tuple.Chunk // then one of nils, which stands for an absent key
	absent []uint32
	keys   hashtable.Table
	index  state.Index
}

func newMemoryTable(rows *tuple.Chunk, keyWidth int) *memoryTable {
	t := &memoryTable{rows: rows, absent: []uint32{uint32(rows.Len)}}
	var keys hashtable.Keys
	keys.Append(rows.Columns[:keyWidth], rows.Len)
	ids := make([]uint32, rows.Len)
	t.keys.Intern(&keys, tuple.Sequence(rows.Len), ids)
	t.index.Build(ids, t.keys.Len())
	rows.AppendNilRow()
	return t
}

func (t *memoryTable) find(f *Finder, _ []*tuple.Vector, emit Emit) error {
	f.ids = state.Resized(f.ids, f.hashed.Len())
	t.keys.Find(&f.hashed, tuple.Sequence(len(f.ids)), f.ids)
	for key, id := range f.ids {
		rows := t.absent
		if id != hashtable.Missing {
			rows = t.index.Rows(id)
		}
		if err := f.pair(uint32(key), t.rows, rows, emit); err != nil {
			return err
		}
	}
	return f.flush(t.rows, emit)
}

func (t *memoryTable) Scan(visit func(*tuple.Chunk) error) error {
	return eachWindow(t.rows, t.rows.Len-1, visit)
}

func (t *memoryTable) isAbsent(row uint32) bool { return row == t.absent[0] }
