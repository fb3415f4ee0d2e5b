package tuple

// ChunkRows is the number of rows that producers aim for in a chunk: enough to
// spread the cost of a call, few enough to stay in cache. Consumers accept more.
const ChunkRows = 1024

// Chunk is a run of tuples, one vector a field.
//
// A chunk passed to a function is lent for that call: the callee changes
// nothing in it and copies what it keeps. The column of a field that nothing
// reads may be nil.
type Chunk struct {
	Len     int
	Columns []*Vector
}

// NewChunk returns an empty chunk with a column for each field.
func NewChunk(schema Schema) *Chunk {
	c := &Chunk{Columns: make([]*Vector, len(schema))}
	for i, f := range schema {
		c.Columns[i] = NewVector(f.Type)
	}
	return c
}

// Reset empties the chunk and keeps its buffers.
func (c *Chunk) Reset() {
	c.Len = 0
	for _, column := range c.Columns {
		if column != nil {
			column.Reset()
		}
	}
}

// AppendRows copies the given rows of src into each column that c has.
func (c *Chunk) AppendRows(src *Chunk, rows []uint32) {
	c.Len += len(rows)
	for i, column := range c.Columns {
		if column != nil {
			column.AppendRows(src.Columns[i], rows)
		}
	}
}

// AppendNilRow adds a row of nils.
func (c *Chunk) AppendNilRow() {
	c.Len++
	for _, column := range c.Columns {
		if column != nil {
			column.AppendNil()
		}
	}
}

// Window returns rows start to end of c, sharing its memory, for reading only.
func (c *Chunk) Window(start, end int) *Chunk {
	w := &Chunk{Len: end - start, Columns: make([]*Vector, len(c.Columns))}
	for i, column := range c.Columns {
		if column != nil {
			w.Columns[i] = new(column.Window(start, end))
		}
	}
	return w
}

var sharedSequence = newSequence(16 * ChunkRows)

// Sequence returns the selection of every row: 0 to n-1. It must not be changed.
func Sequence(n int) []uint32 {
	if n <= len(sharedSequence) {
		return sharedSequence[:n:n]
	}
	return newSequence(n)
}

func newSequence(n int) []uint32 {
	rows := make([]uint32, n)
	for i := range rows {
		rows[i] = uint32(i)
	}
	return rows
}

// Size returns about the bytes that the chunk's values take, with all that they borrow.
func (c *Chunk) Size() (size int) {
	for _, column := range c.Columns {
		if column != nil {
			size += column.Size()
		}
	}
	return size
}

// EncodeRow appends the stored form of each value of row i. The chunk must have every column.
func (c *Chunk) EncodeRow(dst []byte, i int) []byte {
	for _, column := range c.Columns {
		dst = column.EncodeValue(dst, i)
	}
	return dst
}

// DecodeRows adds the n rows that EncodeRow stored at the start of src, and returns the rest.
func (c *Chunk) DecodeRows(src []byte, n int) (rest []byte, err error) {
	for range n {
		for _, column := range c.Columns {
			src, err = column.DecodeValue(src)
			if err != nil {
				return nil, err
			}
		}
		c.Len++
	}
	return src, nil
}
