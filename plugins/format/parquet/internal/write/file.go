package write

import (
	"cmp"
	"encoding/binary"
	"io"
	"iter"
	"math"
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
	// A row group's pages wait in memory, compressed. They get half of the buffer, and the open pages the rest.
	mostBufferBytes = 128 << 20
	leastPageBytes  = 4 << 10
	mostPageBytes   = 512 << 10
	// pagesPerColumn is about what a column holds besides its finished pages, such as a dictionary.
	pagesPerColumn = 4
)

// file is one that is being written.
type file struct {
	out         io.Writer
	offset      int64
	metadata    format.FileMetaData
	columns     []*column
	rows        int64 // in the open row group
	bufferBytes int
}

// File writes the blocks in parts as one file. Times are rounded down to timeUnit.
func File(out io.Writer, schema tuple.Schema, timeUnit time.Duration, parts iter.Seq[[]byte], options plugins.FileOptions) error {
	f := &file{out: out, bufferBytes: min(cmp.Or(options.BufferBytes, mostBufferBytes), mostBufferBytes)}
	f.metadata = format.FileMetaData{
		Version: 1, CreatedBy: "tridentctl version 1",
		Schema: []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(schema)))}},
	}
	pages := newPageWriter(options.Compression)
	defer pages.free()
	pageBytes := min(max(f.bufferBytes/2/pagesPerColumn/max(1, len(schema)), leastPageBytes), mostPageBytes)
	for _, field := range schema {
		elements := elementsOf(field.Name, field.Type, timeUnit)
		f.metadata.Schema = append(f.metadata.Schema, elements...)
		f.metadata.ColumnOrders = append(f.metadata.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
		f.columns = append(f.columns, newColumn(field.Type, elements, timeUnit, pages, pageBytes))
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
	held := 0
	for _, c := range f.columns {
		var s shredded
		if s, rest, err = cutShredded(rest); err != nil {
			return nil, err
		}
		if err := c.add(s, int(rows)); err != nil {
			return nil, err
		}
		held += c.chunk.heldBytes
	}
	if f.rows >= rowGroupRows || held >= f.bufferBytes/2 {
		err = f.finishRowGroup()
	}
	return rest, err
}

func (f *file) finishRowGroup() error {
	if f.rows == 0 {
		return nil
	}
	group := format.RowGroup{NumRows: f.rows, FileOffset: f.offset, Ordinal: int16(min(len(f.metadata.RowGroups), math.MaxInt16))}
	for _, c := range f.columns {
		pages, metadata, err := c.finishChunk(f.offset)
		if err != nil {
			return err
		}
		for _, page := range pages {
			if err := f.write(page); err != nil {
				return err
			}
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: metadata})
		group.TotalByteSize += metadata.TotalUncompressedSize
		group.TotalCompressedSize += metadata.TotalCompressedSize
	}
	f.metadata.RowGroups, f.metadata.NumRows, f.rows = append(f.metadata.RowGroups, group), f.metadata.NumRows+f.rows, 0
	return nil
}
