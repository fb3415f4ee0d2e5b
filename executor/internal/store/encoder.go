package store

import (
	"hash/crc32"
	"io"

	"tridentctl/executor/internal/store/vfs"
)

const (
	writeBufferSize = 512 << 10
	// From this size on, a system call of its own costs a section less than a copy.
	directWriteSize = 64 << 10
)

// encoder appends records to one file. It must not be used after an error.
type encoder struct {
	file    vfs.File
	salt    salt
	out     io.Writer
	buffer  []byte // grows up to writeBufferSize, which most logs never need
	offset  int64  // where the next record starts
	synced  int64
	scratch []byte
}

// newEncoder continues a file at e.length.
func newEncoder(file vfs.File, e entry) *encoder {
	return &encoder{
		file: file, salt: e.salt, out: io.NewOffsetWriter(file, e.length),
		offset: e.length, synced: e.length, scratch: make([]byte, recordHeaderSize),
	}
}

func (e *encoder) write(record Record) error {
	header := recordHeader{synced: e.synced, length: record.bodySize(), checksum: e.checksum(record)}
	header.put(e.scratch[:recordHeaderSize], e.salt, e.offset)
	if err := e.put(e.scratch[:recordHeaderSize]); err != nil {
		return err
	}
	for i := range record {
		if err := e.put(e.prefix(&record[i])); err != nil {
			return err
		}
		if err := e.put(record[i].Data); err != nil {
			return err
		}
	}
	e.offset += recordHeaderSize + header.length
	return nil
}

func (e *encoder) checksum(record Record) uint32 {
	sum := e.salt.seed()
	for i := range record {
		sum = crc32.Update(sum, castagnoli, e.prefix(&record[i]))
		sum = crc32.Update(sum, castagnoli, record[i].Data)
	}
	return sum
}

func (e *encoder) prefix(section *Section) []byte {
	e.scratch = section.appendPrefix(e.scratch[:0])
	return e.scratch
}

func (e *encoder) put(data []byte) error {
	isSmall := len(data) < directWriteSize
	if !isSmall || len(e.buffer)+len(data) > writeBufferSize {
		if err := e.flush(); err != nil {
			return err
		}
	}
	if isSmall {
		e.buffer = append(e.buffer, data...)
		return nil
	}
	_, err := e.out.Write(data)
	return err
}

func (e *encoder) flush() error {
	if len(e.buffer) == 0 {
		return nil
	}
	_, err := e.out.Write(e.buffer)
	e.buffer = e.buffer[:0]
	return err
}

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
