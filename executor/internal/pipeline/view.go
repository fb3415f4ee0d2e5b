package pipeline

import "tridentctl/plugins/tuple"

// View is a reusable chunk that shows chosen rows of another without copying text.
type View struct {
	Chunk   tuple.Chunk
	vectors []tuple.Vector
}

// Of returns the given rows of src, with the columns that it has and, unless live is
// nil, that live marks. The result is valid until the next call, and while src is.
func (v *View) Of(src *tuple.Chunk, rows []uint32, live []bool) *tuple.Chunk {
	v.Start(len(src.Columns), len(rows))
	for i, column := range src.Columns {
		if live == nil || live[i] {
			v.Show(i, column, rows)
		}
	}
	return &v.Chunk
}

// Start makes the view a chunk of n rows with no column yet.
func (v *View) Start(columns, n int) {
	if v.vectors == nil {
		v.vectors, v.Chunk.Columns = make([]tuple.Vector, columns), make([]*tuple.Vector, columns)
	}
	clear(v.Chunk.Columns)
	v.Chunk.Len = n
}

// Release ends the view's borrowing.
func (v *View) Release() {
	for i := range v.vectors {
		v.vectors[i].Reset()
	}
}

// Show makes column i the given rows of src, which may be absent.
func (v *View) Show(i int, src *tuple.Vector, rows []uint32) {
	if src == nil {
		v.Chunk.Columns[i] = nil
		return
	}
	v.vectors[i].Type = src.Type
	v.vectors[i].View(src, rows)
	v.Chunk.Columns[i] = &v.vectors[i]
}

// Extend starts a chunk of n's output from the given rows of its input, for a node
// whose first fields are its input's. The caller adds the columns that are new.
func (v *View) Extend(n *Node, in *tuple.Chunk, rows []uint32) {
	v.Start(n.Columns(), len(rows))
	for i, column := range FieldsOf(in) {
		if n.Live[i] {
			v.Show(i, column, rows)
		}
	}
	v.Show(n.WeightColumn(), WeightsOf(in), rows)
	v.Show(n.TaskColumn(), TasksOf(in), rows)
}

// AppendCopies adds copies of the given rows of src to kept. A column that nothing reads
// may come and go from chunk to chunk; it is filled up with nils.
func AppendCopies(kept, src *tuple.Chunk, rows []uint32) {
	if kept.Columns == nil {
		kept.Columns = make([]*tuple.Vector, len(src.Columns))
	}
	for i, column := range src.Columns {
		switch {
		case column != nil && kept.Columns[i] == nil:
			kept.Columns[i] = tuple.NewVector(column.Type)
			padWithNils(kept.Columns[i], kept.Len)
			fallthrough
		case column != nil:
			kept.Columns[i].AppendRows(column, rows)
		case kept.Columns[i] != nil:
			padWithNils(kept.Columns[i], len(rows))
		}
	}
	kept.Len += len(rows)
}

func padWithNils(column *tuple.Vector, n int) {
	for range n {
		column.AppendNil()
	}
}

// Pick replaces dst with some columns of a chunk.
func Pick(dst []*tuple.Vector, chunk *tuple.Chunk, fields []int) []*tuple.Vector {
	dst = dst[:0]
	for _, field := range fields {
		dst = append(dst, chunk.Columns[field])
	}
	return dst
}

// InChunks calls visit for consecutive ranges of rows that fit a chunk.
func InChunks(start, end int, visit func(start, end int) error) error {
	for ; start < end; start += tuple.ChunkRows {
		if err := visit(start, min(start+tuple.ChunkRows, end)); err != nil {
			return err
		}
	}
	return nil
}
