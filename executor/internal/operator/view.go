package operator

import "tridentctl/plugins/tuple"

// view is a reusable chunk that shows chosen rows of another without copying text.
type view struct {
	chunk   tuple.Chunk
	vectors []tuple.Vector
}

// of returns the given rows of src, with the columns that it has and, unless live is
// nil, that live marks. The result is valid until the next call, and while src is.
func (v *view) of(src *tuple.Chunk, rows []uint32, live []bool) *tuple.Chunk {
	v.start(len(src.Columns), len(rows))
	for i, column := range src.Columns {
		if live == nil || live[i] {
			v.show(i, column, rows)
		}
	}
	return &v.chunk
}

// start makes the view a chunk of n rows with no column yet.
func (v *view) start(columns, n int) {
	if v.vectors == nil {
		v.vectors, v.chunk.Columns = make([]tuple.Vector, columns), make([]*tuple.Vector, columns)
	}
	clear(v.chunk.Columns)
	v.chunk.Len = n
}

// release ends the view's borrowing.
func (v *view) release() {
	for i := range v.vectors {
		v.vectors[i].Reset()
	}
}

// show makes column i the given rows of src, which may be absent.
func (v *view) show(i int, src *tuple.Vector, rows []uint32) {
	if src == nil {
		v.chunk.Columns[i] = nil
		return
	}
	v.vectors[i].Type = src.Type
	v.vectors[i].View(src, rows)
	v.chunk.Columns[i] = &v.vectors[i]
}

// extend starts a chunk of n's output from the given rows of its input, for a node
// whose first fields are its input's. The caller adds the columns that are new.
func (v *view) extend(n *node, in *tuple.Chunk, rows []uint32) {
	v.start(n.width()+1, len(rows))
	fields := len(in.Columns) - 1
	for i, column := range in.Columns[:fields] {
		if n.live[i] {
			v.show(i, column, rows)
		}
	}
	v.show(n.width(), in.Columns[fields], rows)
}

// keep adds copies of the given rows of src to kept. A column that nothing reads
// may come and go from chunk to chunk; it is filled up with nils.
func keep(kept, src *tuple.Chunk, rows []uint32) {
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

func pick(dst []*tuple.Vector, chunk *tuple.Chunk, fields []int) []*tuple.Vector {
	dst = dst[:0]
	for _, field := range fields {
		dst = append(dst, chunk.Columns[field])
	}
	return dst
}

func tasksOf(chunk *tuple.Chunk) *tuple.Vector { return chunk.Columns[len(chunk.Columns)-1] }
