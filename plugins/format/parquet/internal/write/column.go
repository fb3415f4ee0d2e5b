package write

import (
	"bytes"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"tridentctl/plugins/tuple"
)

// column gathers a field's values into pages.
type column struct {
	scalar   tuple.Type
	physical format.Type
	path     []string
	width    int // of a value, or 0 if it varies
	depth    int // of lists
	timeUnit int64

	open    *shredded // the page being filled
	entries int       // its values and nulls
	chunk   chunk

	// turn is closed once the last page so far has used the fields below, as each does in order.
	turn chan struct{}
	// dictionary is nil once one has not paid, as it is then unlikely to in later row groups.
	dictionary   *dictionary
	hasPlainPage bool
}

// chunk is the encoded pages of a column in one row group.
type chunk struct {
	pages                 [][]byte
	heldBytes, plainBytes int
	entries, nulls        int64
	bounds                bounds
}

func newColumn(t tuple.Type, elements []format.SchemaElement, timeUnit time.Duration, pageBytes int) *column {
	c := &column{scalar: t.Scalar(), physical: elements[len(elements)-1].Type.V, depth: ListDepth(t), timeUnit: 1}
	c.open, c.turn = newShredded(), make(chan struct{})
	close(c.turn)
	for _, e := range elements {
		c.path = append(c.path, e.Name)
	}
	switch c.physical {
	case format.Int64, format.Double:
		c.width = 8
	case format.FixedLenByteArray:
		c.width = decimalBytes
	case format.Boolean:
		c.width = 1
	}
	if c.scalar != tuple.Bool {
		c.dictionary = &dictionary{width: c.width, mostBytes: 2 * pageBytes}
	}
	if c.scalar == tuple.Time {
		c.timeUnit = int64(timeUnit)
	}
	return c
}

func (c *column) highestDefinition() byte { return byte(2*c.depth + 1) }

// add takes whole rows, so no row spans pages.
func (c *column) add(s shredded, rows int) {
	if len(s.definitions) > 0 {
		c.defineAll()
		c.open.definitions, c.open.repetitions = append(c.open.definitions, s.definitions...), append(c.open.repetitions, s.repetitions...)
		rows = len(s.definitions)
	}
	c.open.values, c.entries = append(c.open.values, s.values...), c.entries+rows
}

// defineAll gives a level to the entries that came with none.
func (c *column) defineAll() {
	c.open.definitions = append(c.open.definitions, bytes.Repeat([]byte{c.highestDefinition()}, c.entries-len(c.open.definitions))...)
}

// cutPage returns the open page, and starts another.
func (c *column) cutPage() *page {
	c.defineAll()
	p := c.newPage()
	p.rows, c.open, c.entries = c.open, newShredded(), 0
	return p
}

// newPage returns one with no rows, which stands for the end of a chunk and for its dictionary, if any.
func (c *column) newPage() *page {
	p := &page{column: c, before: c.turn, after: make(chan struct{}), done: make(chan struct{})}
	c.turn = p.after
	return p
}

// take adds an encoded page to the chunk. That of a dictionary comes first in the file.
func (c *column) take(p *page) {
	if p.endsChunk() {
		c.chunk.pages = append([][]byte{p.encoded}, c.chunk.pages...)
	} else {
		c.chunk.pages = append(c.chunk.pages, p.encoded)
	}
	c.chunk.heldBytes, c.chunk.plainBytes = c.chunk.heldBytes+len(p.encoded), c.chunk.plainBytes+p.plainBytes
	c.chunk.entries, c.chunk.nulls = c.chunk.entries+p.entries, c.chunk.nulls+p.nulls
	c.chunk.bounds.add(c.scalar, c.width, append(p.bounds.least, p.bounds.greatest...))
}

// finishChunk returns the pages to write at an offset, and their description.
func (c *column) finishChunk(offset int64, codec format.CompressionCodec) (pages [][]byte, m format.ColumnMetaData) {
	m = format.ColumnMetaData{
		Type: c.physical, PathInSchema: c.path, Codec: codec, NumValues: c.chunk.entries, DataPageOffset: offset,
		Encoding: []format.Encoding{format.Plain, format.RLE}, Statistics: c.chunk.bounds.statistics(c.scalar, c.chunk.nulls),
		TotalCompressedSize: int64(c.chunk.heldBytes), TotalUncompressedSize: int64(c.chunk.plainBytes),
	}
	if dictionary := c.chunk.pages[0]; dictionary != nil {
		m.DictionaryPageOffset, m.DataPageOffset = offset, offset+int64(len(dictionary))
		m.Encoding = append(m.Encoding, format.RLEDictionary)
	}
	pages, c.chunk = c.chunk.pages, chunk{}
	return pages, m
}
