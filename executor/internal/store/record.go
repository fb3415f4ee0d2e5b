package store

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"
	"math/bits"
)

// A log segment or a snapshot is a file header and then records (docs/internals/store-format.md):
//
//	file header    magic 8 | salt 8
//	record header  salt 8 | synced offset 8 | body length 8 | body CRC 4 | header CRC 4
//	section        kind 1 | name length uvarint | data length uvarint | name | data
const (
	fileHeaderSize   = 16
	recordHeaderSize = 32
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// The kinds of section that change a table, whose name they have. The store gives no
// meaning to any other.
const (
	// PartKind is a part of a change to the table.
	PartKind = 'D'
	// EmptyKind drops all that the table holds.
	EmptyKind = 'E'
)

// Section is one piece of a record.
type Section struct {
	Kind byte
	Name string
	Data []byte
}

// Record is the unit of atomicity: recovery gives all of it or none.
type Record []Section

// salt is random for each file. It opens every record header and seeds the checksums,
// so neither user data nor another file's bytes can pass for a record.
type salt [8]byte

func (s salt) seed() uint32 { return crc32.Checksum(s[:], castagnoli) }

type recordHeader struct {
	synced   int64 // how much of the file was durable when this record was written
	length   int64
	checksum uint32
}

// put encodes the header of a record that starts at offset.
func (h recordHeader) put(dst []byte, s salt, offset int64) {
	copy(dst, s[:])
	le.PutUint64(dst[8:], uint64(h.synced))
	le.PutUint64(dst[16:], uint64(h.length))
	le.PutUint32(dst[24:], h.checksum)
	le.PutUint32(dst[28:], headerChecksum(dst, offset))
}

func decodeRecordHeader(src []byte) recordHeader {
	return recordHeader{int64(le.Uint64(src[8:])), int64(le.Uint64(src[16:])), le.Uint32(src[24:])}
}

// parseRecordHeader also reports whether this header belongs at this offset of this file.
func parseRecordHeader(src []byte, s salt, offset int64) (recordHeader, bool) {
	h := decodeRecordHeader(src)
	return h, salt(src) == s && le.Uint32(src[28:]) == headerChecksum(src, offset) && h.length >= 0 && h.synced <= offset
}

// headerChecksum depends on the offset, so a copy of a record is not a record.
func headerChecksum(header []byte, offset int64) uint32 {
	return crc32.Update(uint32(offset)^uint32(offset>>32), castagnoli, header[:28])
}

// appendPrefix appends all of the section but its data.
func (s *Section) appendPrefix(dst []byte) []byte {
	dst = append(dst, s.Kind)
	dst = binary.AppendUvarint(dst, uint64(len(s.Name)))
	dst = binary.AppendUvarint(dst, uint64(len(s.Data)))
	return append(dst, s.Name...)
}

func (s *Section) size() int64 {
	return int64(1 + uvarintSize(len(s.Name)) + uvarintSize(len(s.Data)) + len(s.Name) + len(s.Data))
}

func (r Record) bodySize() (size int64) {
	for i := range r {
		size += r[i].size()
	}
	return size
}

// located yields the place of each section of a record that starts at offset, with the offset of its data.
func (r Record) located(offset int64) iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		end := offset + recordHeaderSize
		for i := range r {
			end += r[i].size()
			if !yield(i, end-int64(len(r[i].Data))) {
				return
			}
		}
	}
}

func uvarintSize(n int) int { return (bits.Len(uint(n)|1) + 6) / 7 }

var errBadSection = errors.New("a section runs past the end of its record")

// appendSections decodes a body. Data points into body; names are copies.
func appendSections(record Record, body []byte) (Record, error) {
	var name string
	for len(body) > 0 {
		kind := body[0]
		nameSize, n := binary.Uvarint(body[1:])
		if n <= 0 {
			return nil, errBadSection
		}
		dataSize, m := binary.Uvarint(body[1+n:])
		if m <= 0 {
			return nil, errBadSection
		}
		body = body[1+n+m:]
		if rest := uint64(len(body)); nameSize > rest || dataSize > rest-nameSize {
			return nil, errBadSection
		}
		if name != string(body[:nameSize]) {
			name = string(body[:nameSize])
		}
		end := nameSize + dataSize
		record = append(record, Section{kind, name, body[nameSize:end:end]})
		body = body[end:]
	}
	return record, nil
}
