package write

import (
	"cmp"
	"encoding/binary"
	"io"
	"iter"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"tridentctl/plugins"
	"tridentctl/plugins/format/parquet/internal/compact"
	"tridentctl/plugins/format/parquet/internal/footer"
	"tridentctl/plugins/tuple"
)

const (
	// Readers give a row group to one core, so a file should have several.
	rowGroupRows = 256 << 10
	// A row group's pages wait in memory, compressed. They get half of the buffer, the pages that are
	// being encoded an eighth, and the columns the rest.
	mostBufferBytes = 128 << 20
	leastPageBytes  = 4 << 10
	mostPageBytes   = 512 << 10
	// pagesPerColumn is about what a column holds besides its finished pages, such as a dictionary.
	pagesPerColumn = 3
	// leastEncodingBytes allows for the compressor of a small page.
	leastEncodingBytes = 256 << 10
	// pagesPerCore keeps the cores busy while the oldest page is a slow one.
	pagesPerCore = 4
)

// file is one that is being written.
type file struct {
	out      io.Writer
	offset   int64
	metadata format.FileMetaData
	columns  []*column
	codec    format.CompressionCodec

	bufferBytes, pageBytes int
	// encoding has at most mostEncoding pages. The oldest is taken only to make room, so timing never changes a file.
	encoding     []*page
	mostEncoding int

	// These are of the open row group.
	group     int // its number
	rows      int64
	heldBytes int
}

// File writes the blocks in parts as one file. Times are rounded down to timeUnit.
func File(out io.Writer, schema tuple.Schema, timeUnit time.Duration, parts iter.Seq[[]byte], options plugins.FileOptions) error {
	f := &file{out: out, codec: codecs[options.Compression], bufferBytes: min(cmp.Or(options.BufferBytes, mostBufferBytes), mostBufferBytes)}
	f.metadata = format.FileMetaData{
		Version: 1, CreatedBy: "tridentctl version 1",
		Schema: []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(schema)))}},
	}
	f.pageBytes = min(max(f.bufferBytes/8*3/pagesPerColumn/max(1, len(schema)), leastPageBytes), mostPageBytes)
	f.mostEncoding = min(max(f.bufferBytes/8/max(f.pageBytes, leastEncodingBytes), 1), pagesPerCore*runtime.GOMAXPROCS(0))
	for _, field := range schema {
		elements := elementsOf(field.Name, field.Type, timeUnit)
		f.metadata.Schema = append(f.metadata.Schema, elements...)
		f.metadata.ColumnOrders = append(f.metadata.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
		f.columns = append(f.columns, newColumn(field.Type, elements, timeUnit, f.pageBytes))
	}
	if err := f.write([]byte(footer.Magic)); err != nil {
		return err
	}
	for part := range parts {
		for len(part) > 0 {
			var err error
			if part, err = f.addBlock(part); err != nil {
				return err
			}
		}
	}
	if err := f.finishRowGroup(); err != nil {
		return err
	}
	if err := f.takePages(0); err != nil {
		return err
	}
	encoded, err := compact.Append(nil, &f.metadata)
	if err != nil {
		return err
	}
	return f.write(append(binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded))), footer.Magic...))
}

func (f *file) write(data []byte) error {
	n, err := f.out.Write(data)
	f.offset += int64(n)
	return err
}

func (f *file) addBlock(src []byte) (rest []byte, err error) {
	rows, n := binary.Uvarint(src)
	if n <= 0 || rows > math.MaxInt32 {
		return nil, errBadBlock
	}
	rest, f.rows = src[n:], f.rows+int64(rows)
	for _, c := range f.columns {
		var s shredded
		if s, rest, err = cutShredded(rest); err != nil {
			return nil, err
		}
		c.add(s, int(rows))
		if len(c.open.values)+c.entries >= f.pageBytes {
			if err := f.encode(c.cutPage()); err != nil {
				return nil, err
			}
		}
	}
	if f.rows >= rowGroupRows || f.heldBytes >= f.bufferBytes/2 {
		err = f.finishRowGroup()
	}
	return rest, err
}

// finishRowGroup ends each column's chunk. A chunk is written once all its pages have been taken.
func (f *file) finishRowGroup() error {
	if f.rows == 0 {
		return nil
	}
	number := len(f.metadata.RowGroups)
	f.metadata.RowGroups = append(f.metadata.RowGroups, format.RowGroup{NumRows: f.rows, Ordinal: int16(min(number, math.MaxInt16))})
	for _, c := range f.columns {
		if c.entries > 0 {
			if err := f.encode(c.cutPage()); err != nil {
				return err
			}
		}
		if err := f.encode(c.newPage()); err != nil {
			return err
		}
	}
	f.metadata.NumRows, f.group, f.rows, f.heldBytes = f.metadata.NumRows+f.rows, f.group+1, 0, 0
	return nil
}

// encode starts on a page of the open row group.
func (f *file) encode(p *page) error {
	if err := f.takePages(f.mostEncoding - 1); err != nil {
		return err
	}
	p.group, f.encoding = f.group, append(f.encoding, p)
	go p.encode(f.codec)
	return nil
}

// takePages waits for the oldest pages, until only so many are left.
func (f *file) takePages(left int) error {
	for len(f.encoding) > left {
		p := f.encoding[0]
		f.encoding = slices.Delete(f.encoding, 0, 1)
		if <-p.done; p.err != nil {
			return p.err
		}
		p.column.take(p)
		if p.group == f.group {
			f.heldBytes += len(p.encoded)
		}
		if p.endsChunk() {
			if err := f.writeChunk(p.column, &f.metadata.RowGroups[p.group]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *file) writeChunk(c *column, group *format.RowGroup) error {
	if len(group.Columns) == 0 {
		group.FileOffset = f.offset
	}
	pages, metadata := c.finishChunk(f.offset, f.codec)
	group.Columns = append(group.Columns, format.ColumnChunk{MetaData: metadata})
	group.TotalByteSize += metadata.TotalUncompressedSize
	group.TotalCompressedSize += metadata.TotalCompressedSize
	for _, page := range pages {
		if err := f.write(page); err != nil {
			return err
		}
	}
	return nil
}
