// Package compact decodes Thrift's compact protocol, in which Parquet's footers and page headers
// are written. The library sets no bound on nesting or on lists, so the bytes are checked first.
package compact

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

const (
	mostDepth    = 32
	mostElements = 8 << 20 // of all lists together
)

// ErrShort means that the bytes end inside the struct.
var ErrShort = errors.New("it ends too early")

var protocol thrift.CompactProtocol

// Decode fills a Thrift struct from the start of src, whose memory it may share, and returns its size.
func Decode[T any](src []byte, into *T) (size int, err error) {
	c := checker{reader: protocol.NewReaderFromBytes(src)}
	if err = c.value(thrift.STRUCT, 0); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return 0, ErrShort
	} else if err == nil {
		c.reader.ResetBytes(src)
		err = thrift.NewDecoder(c.reader).Decode(into)
	}
	if err != nil {
		return 0, errors.New(err.Error()) // so that no caller takes it for the end of a file
	}
	return c.reader.BytesRead(), nil
}

// Append appends a Thrift struct.
func Append[T any](dst []byte, value *T) ([]byte, error) {
	encoded, err := thrift.Marshal(&protocol, value)
	return append(dst, encoded...), err
}

type checker struct {
	reader   thrift.BytesReader
	elements int
}

func (c *checker) value(t thrift.Type, depth int) (err error) {
	if depth > mostDepth {
		return fmt.Errorf("it nests deeper than the limit of %d", mostDepth)
	}
	switch t {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = c.reader.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = c.reader.ReadInt64()
	case thrift.DOUBLE:
		_, err = c.reader.ReadFloat64()
	case thrift.BINARY:
		_, err = c.reader.ReadBytes()
	case thrift.LIST, thrift.SET:
		list, err := c.reader.ReadList()
		return cmp.Or(err, c.list(list, depth))
	case thrift.STRUCT:
		return c.fields(depth)
	default:
		return fmt.Errorf("it has a value of the unknown type %d", t)
	}
	return err
}

func (c *checker) list(list thrift.List, depth int) error {
	if c.elements += max(0, int(list.Size)); c.elements > mostElements {
		return fmt.Errorf("its lists have more than the limit of %d elements", mostElements)
	}
	for range list.Size {
		if err := c.value(list.Type, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) fields(depth int) error {
	for {
		f, err := c.reader.ReadField()
		if err != nil || f.Type == thrift.STOP {
			return err
		}
		if f.Type == thrift.TRUE || f.Type == thrift.FALSE { // the type is the value
			continue
		}
		if err := c.value(f.Type, depth+1); err != nil {
			return err
		}
	}
}
