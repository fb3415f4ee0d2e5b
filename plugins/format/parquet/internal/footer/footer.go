// Package footer reads what the end of a Parquet file says of it: its schema, and where its columns are.
package footer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/zeebo/xxh3"

	"tridentctl/plugins/format/parquet/internal/compact"
	"tridentctl/plugins/format/text"
)

// Magic starts and ends a file.
const Magic = "PAR1"

const (
	encryptedMagic = "PARE"
	trailerBytes   = 8 // the footer's length and the magic
	mostBytes      = 64 << 20
	// endBytes of each end of a file go into its digest, on which stored positions depend.
	endBytes = 32 << 10
)

var (
	errEncrypted = errors.New("it is encrypted, which is not supported")
	errNoFooter  = fmt.Errorf("it has no Parquet footer: %w", io.ErrUnexpectedEOF)
)

// Footer describes a file.
type Footer struct {
	Root      *Node
	RowGroups []RowGroup
	Rows      int64
	Start     int64 // in the file, where the pages end
	Digest    [16]byte
}

// metadata and the types in it are the parts of those in package format that reading needs.
type metadata struct {
	Schema    []format.SchemaElement `thrift:"2,required"`
	RowGroups []RowGroup             `thrift:"4,required"`
}

// RowGroup is a run of rows, with a chunk for each leaf of the schema.
type RowGroup struct {
	Chunks []Chunk `thrift:"1,required"`
	Rows   int64   `thrift:"3,required"`
}

// Chunk is one column of a row group.
type Chunk struct {
	OtherFile  string                `thrift:"1,optional"`
	Pages      Pages                 `thrift:"3,optional"`
	Encryption thrift.Null[struct{}] `thrift:"8,optional"`
}

// Pages says where a chunk's pages are.
type Pages struct {
	Codec             format.CompressionCodec `thrift:"4,required"`
	Values            int64                   `thrift:"5,required"`
	UncompressedBytes int64                   `thrift:"6,required"`
	Bytes             int64                   `thrift:"7,required"`
	DataOffset        int64                   `thrift:"9,required"`
	DictionaryOffset  int64                   `thrift:"11,optional"`
}

// Read reads a file's footer. If there is none yet, the error wraps io.ErrUnexpectedEOF.
func Read(file *io.SectionReader) (*Footer, error) {
	head, err := readAt(file, 0, min(file.Size(), endBytes))
	if err != nil {
		return nil, err
	}
	if err := checkStart(head); err != nil {
		return nil, err
	}
	tail := head
	if file.Size() > endBytes {
		if tail, err = readAt(file, file.Size()-endBytes, endBytes); err != nil {
			return nil, err
		}
	}
	if len(tail) < len(Magic)+trailerBytes || !bytes.HasSuffix(tail, []byte(Magic)) {
		return nil, errNoFooter
	}
	size := int64(binary.LittleEndian.Uint32(tail[len(tail)-trailerBytes:]))
	f := &Footer{Start: file.Size() - trailerBytes - size}
	switch {
	case f.Start < int64(len(Magic)):
		return nil, errNoFooter // the last bytes so far may be a value that looks like the magic
	case size > mostBytes:
		return nil, fmt.Errorf("its footer claims %d bytes, and the limit is %d MiB", size, mostBytes>>20)
	case size+trailerBytes > int64(len(tail)):
		if tail, err = readAt(file, f.Start, size+trailerBytes); err != nil {
			return nil, err
		}
	}
	digest := xxh3.New()
	_, _ = digest.Write(binary.AppendVarint(head[:len(head):len(head)], file.Size())) // A hash cannot fail.
	_, _ = digest.Write(tail)
	f.Digest = digest.Sum128().Bytes()
	if err := f.parse(tail[int64(len(tail))-trailerBytes-size:][:size]); err != nil {
		return nil, fmt.Errorf("its footer cannot be read: %w", err)
	}
	return f, nil
}

func readAt(file *io.SectionReader, offset, size int64) ([]byte, error) {
	data := make([]byte, size)
	switch n, err := file.ReadAt(data, offset); {
	case n == len(data):
		return data, nil
	case errors.Is(err, io.EOF):
		return nil, errNoFooter
	default:
		return nil, err
	}
}

func checkStart(head []byte) error {
	switch {
	case bytes.HasPrefix([]byte(Magic), head[:min(len(head), len(Magic))]):
		return nil
	case bytes.HasPrefix(head, []byte(encryptedMagic)):
		return errEncrypted
	}
	if err := text.CheckNotBinary(head); err != nil {
		return fmt.Errorf("it is not Parquet: %w", err)
	}
	if bytes.IndexByte(head, 0) < 0 {
		return fmt.Errorf("it is not Parquet but text that starts with %.20q; set `format`, to csv or jsonl for example", head)
	}
	return errors.New("it is not Parquet, since it does not start with " + Magic)
}

func (f *Footer) parse(encoded []byte) (err error) {
	var m metadata
	if _, err := compact.Decode(encoded, &m); err != nil {
		return err
	}
	if f.Root, err = buildSchema(m.Schema); err != nil {
		return err
	}
	for i, g := range m.RowGroups {
		switch {
		case g.Rows < 0 || g.Rows > math.MaxInt32:
			return fmt.Errorf("row group %d claims %d rows, and the limit is %d", i+1, g.Rows, math.MaxInt32)
		case g.Rows == 0:
			continue
		case len(g.Chunks) != len(f.Root.Leaves) || len(g.Chunks) == 0:
			return fmt.Errorf("row group %d has %d columns, and the schema %d", i+1, len(g.Chunks), len(f.Root.Leaves))
		}
		f.RowGroups, f.Rows = append(f.RowGroups, g), f.Rows+g.Rows
	}
	return nil
}
