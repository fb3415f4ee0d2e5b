package write

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"tridentctl/plugins/tuple"
)

// column gathers a field's values into pages.
type column struct {
	scalar    tuple.Type
	physical  format.Type
	path      []string
	width     int // of a value, or 0 if it varies
	depth     int // of lists
	timeUnit  int64
	pages     *pageWriter
	pageBytes int

	open    shredded // the page being filled
	entries int      // its values and nulls
	// dictionary is nil once one has not paid, as it is then unlikely to in later row groups.
	dictionary *dictionary
	chunk      chunk
}

// chunk is the finished pages of a column in the open row group.
type chunk struct {
	pages                 [][]byte
	heldBytes, plainBytes int
	entries, nulls        int64
	bounds                bounds
	hasPlainPage          bool
}

func newColumn(t tuple.Type, elements []format.SchemaElement, timeUnit time.Duration, pages *pageWriter, pageBytes int) *column {
	c := &column{scalar: t.Scalar(), physical: elements[len(elements)-1].Type.V, depth: ListDepth(t), timeUnit: 1, pages: pages, pageBytes: pageBytes}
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
func (c *column) add(s shredded, rows int) error {
	if len(s.definitions) > 0 {
		c.defineAll()
		c.open.definitions, c.open.repetitions = append(c.open.definitions, s.definitions...), append(c.open.repetitions, s.repetitions...)
		rows = len(s.definitions)
	}
	c.open.values, c.entries = append(c.open.values, s.values...), c.entries+rows
	if len(c.open.values)+c.entries < c.pageBytes {
		return nil
	}
	return c.finishPage()
}

// defineAll gives a level to the entries that came with none.
func (c *column) defineAll() {
	c.open.definitions = append(c.open.definitions, bytes.Repeat([]byte{c.highestDefinition()}, c.entries-len(c.open.definitions))...)
}

func (c *column) finishPage() error {
	if c.entries == 0 {
		return nil
	}
	c.defineAll()
	nulls := int64(c.entries - bytes.Count(c.open.definitions, []byte{c.highestDefinition()}))
	body, err := c.pages.appendLevels(c.pages.body[:0], c.open.repetitions, byte(c.depth))
	if err == nil {
		body, err = c.pages.appendLevels(body, c.open.definitions, c.highestDefinition())
	}
	header := format.DataPageHeader{
		NumValues: int32(c.entries), DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE, Statistics: format.Statistics{NullCount: nulls},
	}
	if err == nil {
		c.pages.body, header.Encoding, err = c.appendValues(body)
	}
	if err != nil {
		return err
	}
	c.chunk.entries, c.chunk.nulls = c.chunk.entries+int64(c.entries), c.chunk.nulls+nulls
	c.open, c.entries = shredded{c.open.repetitions[:0], c.open.definitions[:0], c.open.values[:0]}, 0
	return c.addPage(len(c.chunk.pages), format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)}, c.pages.body)
}

func (c *column) appendValues(body []byte) ([]byte, format.Encoding, error) {
	values := c.open.values
	if c.timeUnit > 1 {
		roundDown(values, c.timeUnit)
	}
	if d := c.dictionary; d != nil && !c.chunk.hasPlainPage && len(values) > 0 {
		if indices, pays := d.add(c.pages.indices[:0], values); pays {
			width := max(1, bits.Len(uint(d.len()-1)))
			encoded, err := (&rle.Encoding{BitWidth: width}).EncodeInt32(c.pages.encoded, indices)
			c.pages.indices, c.pages.encoded = indices, encoded
			return append(append(body, byte(width)), encoded...), format.RLEDictionary, err
		}
		if c.chunk.hasPlainPage = true; d.len() == 0 {
			c.dictionary = nil
		}
	}
	c.chunk.bounds.add(c.scalar, c.width, values)
	if c.scalar != tuple.Bool {
		return append(body, values...), format.Plain, nil
	}
	for eight := range slices.Chunk(values, 8) {
		var packed byte
		for i, bit := range eight {
			packed |= bit << i
		}
		body = append(body, packed)
	}
	return body, format.Plain, nil
}

// roundDown turns nanoseconds into a larger unit.
func roundDown(times []byte, unit int64) {
	for ; len(times) >= 8; times = times[8:] {
		t := int64(binary.LittleEndian.Uint64(times))
		binary.LittleEndian.PutUint64(times, uint64(t/unit+(t%unit)>>63))
	}
}

func (c *column) addPage(place int, header format.PageHeader, body []byte) error {
	page, plainBytes, err := c.pages.encode(header, body)
	c.chunk.pages = slices.Insert(c.chunk.pages, place, page)
	c.chunk.heldBytes, c.chunk.plainBytes = c.chunk.heldBytes+len(page), c.chunk.plainBytes+plainBytes
	return err
}

// finishChunk returns the pages to write at an offset, and their description.
func (c *column) finishChunk(offset int64) (pages [][]byte, m format.ColumnMetaData, err error) {
	if err := c.finishPage(); err != nil {
		return nil, m, err
	}
	m = format.ColumnMetaData{
		Type: c.physical, PathInSchema: c.path, Codec: c.pages.codec, NumValues: c.chunk.entries, DataPageOffset: offset,
		Encoding: []format.Encoding{format.Plain, format.RLE},
	}
	if d := c.dictionary; d != nil && d.len() > 0 {
		header := format.DictionaryPageHeader{NumValues: int32(d.len()), Encoding: format.Plain}
		if err := c.addPage(0, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, d.values); err != nil {
			return nil, m, err
		}
		m.DictionaryPageOffset, m.DataPageOffset = offset, offset+int64(len(c.chunk.pages[0]))
		m.Encoding = append(m.Encoding, format.RLEDictionary)
		c.chunk.bounds.add(c.scalar, c.width, d.values)
		d.reset()
	}
	m.TotalCompressedSize, m.TotalUncompressedSize = int64(c.chunk.heldBytes), int64(c.chunk.plainBytes)
	m.Statistics = c.chunk.bounds.statistics(c.scalar, c.chunk.nulls)
	pages, c.chunk = c.chunk.pages, chunk{}
	return pages, m, nil
}
