package state

// Index lists the rows of each of some numbered keys, in row order.
type Index struct {
	starts []uint32
	rows   []uint32
}

// Build indexes rows by ids, which holds each row's key number, below keys.
func (x *Index) Build(ids []uint32, keys int) {
	x.starts = Resized(x.starts, keys+2)
	clear(x.starts)
	for _, id := range ids {
		x.starts[id+2]++
	}
	for id := 2; id < len(x.starts); id++ {
		x.starts[id] += x.starts[id-1]
	}
	x.rows = Resized(x.rows, len(ids))
	for row, id := range ids {
		x.rows[x.starts[id+1]] = uint32(row)
		x.starts[id+1]++
	}
}

// Rows returns the rows of key number id.
func (x *Index) Rows(id uint32) []uint32 { return x.rows[x.starts[id]:x.starts[id+1]] }
