package store

import (
	"hash/crc32"

	"tridentctl/executor/internal/store/vfs"
	"tridentctl/internal/directio"
)

// encoder appends records to one file. It must not be used after an error.
type encoder struct {
	file    vfs.File
	salt    salt
	out     *directio.Writer
	offset  int64 // where the next record starts
	synced  int64
	scratch []byte
	sums    []checksums // of the last record's sections
}

// checksums is a CRC before and after some data.
type checksums struct{ before, after uint32 }

func continueChecksum(before uint32, data []byte) checksums {
	return checksums{before, crc32.Update(before, castagnoli, data)}
}

// newEncoder continues a file at e.length.
func newEncoder(file vfs.File, e entry) *encoder {
	return &encoder{
		file: file, salt: e.salt, out: directio.NewWriter(file, e.length),
		offset: e.length, synced: e.length, scratch: make([]byte, recordHeaderSize),
	}
}

// write keeps any error for flush.
func (e *encoder) write(record Record, cached cachePolicy) {
	header := recordHeader{synced: e.synced, length: record.bodySize(), checksum: e.checksum(record)}
	header.put(e.scratch[:recordHeaderSize], e.salt, e.offset)
	_, _ = e.out.Write(e.scratch[:recordHeaderSize])
	for i := range record {
		section := &record[i]
		if cached == cacheAll || cached == cacheParts && section.Kind == PartKind {
			e.out.KeepCached(section.size())
		}
		_, _ = e.out.Write(e.prefix(section))
		_, _ = e.out.Write(section.Data)
	}
	e.offset += recordHeaderSize + header.length
}

func (e *encoder) checksum(record Record) uint32 {
	sums := checksums{after: e.salt.seed()}
	e.sums = e.sums[:0]
	for i := range record {
		sums = continueChecksum(crc32.Update(sums.after, castagnoli, e.prefix(&record[i])), record[i].Data)
		e.sums = append(e.sums, sums)
	}
	return sums.after
}

func (e *encoder) prefix(section *Section) []byte {
	e.scratch = section.appendPrefix(e.scratch[:0])
	return e.scratch
}

func (e *encoder) flush() error { return e.out.Flush() }

func (e *encoder) sync() error {
	if e.synced == e.offset {
		return nil
	}
	if err := e.flush(); err != nil {
		return err
	}
	if err := e.file.Sync(); err != nil {
		return err
	}
	e.synced = e.offset
	return nil
}
