package folder

import (
	"bytes"
	"fmt"
	"sync"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

const (
	// nilValue is Hive's name for nil.
	nilValue = "__HIVE_DEFAULT_PARTITION__"
	// mostNameBytes is the limit of file systems, and mostFolderBytes leaves room in S3's 1,024.
	mostNameBytes   = 255
	mostFolderBytes = 768
	// mostRemembered bounds the partitions whose folders an encoder keeps between chunks.
	mostRemembered = 4096
)

// encoder turns tuples into a block for each partition.
type encoder struct {
	schema       tuple.Schema
	keys, values []int // the places of the fields of partition_by, and of the others
	encodeValues plugins.Encoder
	layout       uint32
	splitters    sync.Pool
}

// splitter sorts the rows of one chunk at a time by partition.
type splitter struct {
	*encoder
	byKey map[string]*partitionRows
	found []*partitionRows // those with rows in this chunk
	key   []byte
	view  *tuple.Chunk
}

type partitionRows struct {
	key, folder string
	refusal     error
	rows        []uint32
}

func (e *encoder) encode(dst []byte, tuples *tuple.Chunk, reject func(int, error) error) (_ []byte, err error) {
	if len(e.keys) == 0 {
		return e.appendBlock(dst, "", tuples, reject)
	}
	s, _ := e.splitters.Get().(*splitter)
	if s == nil || len(s.byKey) > mostRemembered {
		s = &splitter{encoder: e, byKey: map[string]*partitionRows{}, view: tuple.NewChunk(e.schema.Pick(e.values))}
	}
	s.split(tuples)
	for _, p := range s.found {
		if dst, err = s.appendPartition(dst, p, tuples, reject); err != nil {
			return dst, err
		}
		p.rows = p.rows[:0]
	}
	e.splitters.Put(s)
	return dst, nil
}

func (e *encoder) appendBlock(dst []byte, folder string, tuples *tuple.Chunk, reject func(int, error) error) ([]byte, error) {
	start := len(dst)
	dst, err := e.encodeValues(beginBlock(dst, e.layout, folder), tuples, reject)
	if err != nil {
		return dst, err
	}
	return endBlock(dst, start, folder), nil
}

func (s *splitter) split(tuples *tuple.Chunk) {
	s.found = s.found[:0]
	var p *partitionRows
	for row := range tuples.Len {
		s.key = s.key[:0]
		for _, i := range s.keys {
			s.key = tuples.Columns[i].EncodeKey(s.key, row)
		}
		if p == nil || p.key != string(s.key) {
			p = s.byKey[string(s.key)]
		}
		if p == nil {
			p = &partitionRows{key: string(s.key)}
			p.folder, p.refusal = s.folderOf(tuples, row)
			s.byKey[p.key] = p
		}
		if len(p.rows) == 0 {
			s.found = append(s.found, p)
		}
		p.rows = append(p.rows, uint32(row))
	}
}

func (s *splitter) appendPartition(dst []byte, p *partitionRows, tuples *tuple.Chunk, reject func(int, error) error) ([]byte, error) {
	if p.refusal != nil {
		for _, row := range p.rows {
			if err := reject(int(row), p.refusal); err != nil {
				return dst, err
			}
		}
		return dst, nil
	}
	s.view.Len = len(p.rows)
	for i, place := range s.values {
		s.view.Columns[i].View(tuples.Columns[place], p.rows)
	}
	return s.appendBlock(dst, p.folder, s.view, func(row int, cause error) error { return reject(int(p.rows[row]), cause) })
}

// folderOf returns the folder of a row's partition, with a / at its end.
func (e *encoder) folderOf(tuples *tuple.Chunk, row int) (string, error) {
	var folder []byte
	for _, i := range e.keys {
		start := len(folder)
		folder = append(appendEscaped(folder, []byte(e.schema[i].Name)), '=')
		folder = appendValue(folder, tuples.Columns[i], row)
		if len(folder)-start > mostNameBytes || len(folder) > mostFolderBytes {
			return "", fmt.Errorf("field %q is too long to name a folder: once escaped, a name may have %d bytes, and all of them %d",
				e.schema[i].Name, mostNameBytes, mostFolderBytes)
		}
		folder = append(folder, '/')
	}
	return string(folder), nil
}

func appendValue(dst []byte, column *tuple.Vector, row int) []byte {
	switch {
	case column.IsNil(row):
		return append(dst, nilValue...)
	case column.Type == tuple.Time && column.Ints[row]%int64(24*time.Hour) == 0:
		return time.Unix(0, column.Ints[row]).UTC().AppendFormat(dst, time.DateOnly)
	}
	text := column.FormatPlain(nil, row)
	// Readers take these words for nil, unless they are spelt with an escape.
	if string(text) == nilValue || bytes.EqualFold(text, []byte("null")) {
		dst, text = fmt.Appendf(dst, "%%%02X", text[0]), text[1:]
	}
	return appendEscaped(dst, text)
}

// appendEscaped writes all but letters, digits and -_. as in a URL.
func appendEscaped(dst, text []byte) []byte {
	for _, c := range text {
		if 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '.' {
			dst = append(dst, c)
		} else {
			dst = fmt.Appendf(dst, "%%%02X", c)
		}
	}
	return dst
}
