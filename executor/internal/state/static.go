package state

import (
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

// Static is a read-only state, in which keys may repeat. It never changes.
type Static struct {
	rows   *tuple.Chunk // then one of nils, which stands for an absent key
	absent []uint32
	keys   hashtable.Table
	index  Index
}

// NewStatic indexes rows by their first keyWidth columns, and keeps them.
func NewStatic(rows *tuple.Chunk, keyWidth int) *Static {
	t := &Static{rows: rows, absent: []uint32{uint32(rows.Len)}}
	var keys hashtable.Keys
	keys.Append(rows.Columns[:keyWidth], rows.Len)
	ids := make([]uint32, rows.Len)
	t.keys.Intern(&keys, tuple.Sequence(rows.Len), ids)
	t.index.Build(ids, t.keys.Len())
	rows.AppendNilRow()
	return t
}

// Rows returns the chunk that RowsOf refers to.
func (t *Static) Rows() *tuple.Chunk { return t.rows }

// Find sets ids[i] to a number for key i, to be given to RowsOf.
func (t *Static) Find(keys *hashtable.Keys, ids []uint32) {
	t.keys.Find(keys, tuple.Sequence(keys.Len()), ids)
}

// RowsOf returns the places of a key's rows. An absent key has one, all nil.
func (t *Static) RowsOf(id uint32) []uint32 {
	if id == hashtable.Missing {
		return t.absent
	}
	return t.index.Rows(id)
}

// Scan calls visit with every row, a chunk at a time.
func (t *Static) Scan(visit func(*tuple.Chunk) error) error {
	n := t.rows.Len - 1
	for start := 0; start < n; start += tuple.ChunkRows {
		if err := visit(t.rows.Window(start, min(start+tuple.ChunkRows, n))); err != nil {
			return err
		}
	}
	return nil
}
