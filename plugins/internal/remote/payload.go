package remote

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// A payload waits in the store, perhaps until the topology has changed, so it
// describes itself. It is a run of blocks. All numbers are uvarints:
//
//	kind     1 for rows to write, 2 for rows whose keys are to be deleted
//	layout   its length in bytes; the number of fields; each one's type, name's
//	         length and name; the number of key fields; each one's position
//	rows     their number, then each field's stored values
const (
	writeBlock    = 1
	deletionBlock = 2
)

// Layout is the fields of the tuples that a stream writes.
type Layout struct {
	Fields tuple.Schema
	Key    []int // positions; empty for a sink without key
}

// NewLayout returns the layout of a sink whose key has the given names.
func NewLayout(fields tuple.Schema, key []string) (Layout, error) {
	l := Layout{Fields: fields}
	for _, name := range key {
		if fields.Index(name) < 0 {
			return l, fmt.Errorf("the key's field %q is missing", name)
		}
		l.Key = append(l.Key, fields.Index(name))
	}
	return l, nil
}

// Writes returns the encoder of rows to write. It rejects those with a nil in the
// key, and those for which check, unless it is nil, gives an error.
func (l Layout) Writes(check func(*tuple.Chunk, int) error) plugins.Encoder {
	return l.encoder(writeBlock, check)
}

// Deletions returns the encoder of rows whose keys are to be deleted.
func (l Layout) Deletions() plugins.Encoder { return l.encoder(deletionBlock, nil) }

func (l Layout) encoder(kind byte, check func(*tuple.Chunk, int) error) plugins.Encoder {
	layout := l.encode()
	header := append(binary.AppendUvarint([]byte{kind}, uint64(len(layout))), layout...)
	return func(dst []byte, tuples *tuple.Chunk, reject func(int, error) error) ([]byte, error) {
		taken := make([]int, 0, tuples.Len)
		for row := range tuples.Len {
			cause := l.checkKey(tuples, row)
			if cause == nil && check != nil {
				cause = check(tuples, row)
			}
			if cause == nil {
				taken = append(taken, row)
			} else if err := reject(row, cause); err != nil {
				return dst, err
			}
		}
		if len(taken) == 0 {
			return dst, nil
		}
		dst = binary.AppendUvarint(append(dst, header...), uint64(len(taken)))
		for _, column := range tuples.Columns {
			for _, row := range taken {
				dst = column.EncodeValue(dst, row)
			}
		}
		return dst, nil
	}
}

func (l Layout) checkKey(tuples *tuple.Chunk, row int) error {
	for _, i := range l.Key {
		if IsNil(tuples.Columns[i], row) {
			return fmt.Errorf("field %q is in the key, and is nil", l.Fields[i].Name)
		}
	}
	return nil
}

func (l Layout) encode() []byte {
	b := binary.AppendUvarint(nil, uint64(len(l.Fields)))
	for _, f := range l.Fields {
		b = binary.AppendUvarint(b, uint64(f.Type))
		b = append(binary.AppendUvarint(b, uint64(len(f.Name))), f.Name...)
	}
	b = binary.AppendUvarint(b, uint64(len(l.Key)))
	for _, position := range l.Key {
		b = binary.AppendUvarint(b, uint64(position))
	}
	return b
}

func decodeLayout(stored []byte) (l Layout, ok bool) {
	in := cursor{rest: stored}
	for range in.number(len(stored)) {
		t := tuple.Type(in.number(math.MaxUint16))
		l.Fields = append(l.Fields, tuple.Field{Type: t, Name: string(in.bytes())})
	}
	for range in.number(len(l.Fields)) {
		l.Key = append(l.Key, in.number(len(l.Fields)-1))
	}
	unknown := slices.ContainsFunc(l.Fields, func(f tuple.Field) bool { return !f.Type.IsValid() })
	return l, !in.failed && !unknown && len(l.Fields) > 0
}

// cursor reads stored bytes. After a failure it gives zeros.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) number(most int) int {
	n, size := binary.Uvarint(c.rest)
	c.failed = c.failed || size <= 0 || n > uint64(max(most, 0))
	if c.failed {
		return 0
	}
	c.rest = c.rest[size:]
	return int(n)
}

func (c *cursor) bytes() []byte {
	n := c.number(len(c.rest) - 1)
	c.failed = c.failed || n > len(c.rest)
	if c.failed {
		return nil
	}
	b := c.rest[:n]
	c.rest = c.rest[n:]
	return b
}
