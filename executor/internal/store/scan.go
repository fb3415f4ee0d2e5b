package store

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"tridentctl/executor/internal/store/corrupt"
)

const readBlockSize = 256 << 10

// source is one open segment or snapshot.
type source struct {
	*openFile
	size    int64 // when opened; whatever a live run adds later is not read
	growing bool  // the last segment: only it may have a torn tail

	// Set by replay.
	end     int64 // of the last whole record
	proven  int64 // the highest offset known to have been synced
	records int64
}

// block is a run of whole records whose checksums have been checked.
type block []byte

// damage says why the bytes at some offset are not a record.
type damage string

func (d damage) Error() string { return string(d) }

const (
	noDamage  damage = ""
	cutShort  damage = "the file ends inside a record"
	badHeader damage = "a record header fails its checksum"
	badBody   damage = "a record fails its checksum"
)

// replay visits the file's records. The two buffers are reused, and may grow.
//
// Damage counts only when it is found twice. While an outside reader looks at a torn
// tail, a new run may replace it with commits, which would pass for proof that it was synced.
func (s *source) replay(buffers *[2][]byte, visit func(Record) error) error {
	s.end, s.proven = fileHeaderSize, s.length
	for suspect := int64(-1); ; suspect = s.end {
		stopped, err := s.readOn(buffers, visit)
		if err != nil {
			return err
		}
		err = s.judgeEnd(stopped)
		if _, isCorrupt := errors.AsType[*corrupt.Error](err); !isCorrupt || s.end == suspect {
			return err
		}
	}
}

// readOn visits the records from s.end on while another goroutine reads and checks the
// next block. It returns the damage that stopped it, if any.
func (s *source) readOn(buffers *[2][]byte, visit func(Record) error) (damage, error) {
	offset := s.end
	blocks, stop := make(chan block), make(chan struct{})
	var readErr error
	go func() {
		defer close(blocks)
		readErr = s.readBlocks(offset, buffers, blocks, stop)
	}()
	defer func() {
		close(stop)
		for range blocks {
			continue // until the reader has ended
		}
	}()
	var record Record
	for b := range blocks {
		if err := s.visitBlock(b, &record, visit); err != nil {
			return noDamage, err
		}
	}
	if stopped, ok := errors.AsType[damage](readErr); ok {
		return stopped, nil
	}
	return noDamage, readErr
}

func (s *source) checkFileHeader() error {
	header := make([]byte, fileHeaderSize)
	n, err := s.readAt(header, 0)
	if err == nil && !bytes.Equal(header[:n], s.fileHeader()) {
		return corrupt.At(s.path, 0, "the file header is damaged, or the file is from another store")
	}
	return err
}

// readAt takes the end of the file as a short read: recovery may cut a torn tail
// from under an outside reader.
func (f *openFile) readAt(dst []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(dst, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

// readBlocks needs blocks to be unbuffered: once one is taken, the buffer of the one
// before it is free.
func (s *source) readBlocks(offset int64, buffers *[2][]byte, blocks chan<- block, stop <-chan struct{}) error {
	need := int64(recordHeaderSize)
	for turn := 0; offset < s.size; {
		data, err := s.readBlock(&buffers[turn], offset, need)
		if err != nil {
			return err
		}
		var whole int64
		whole, need, err = s.checkRecords(data, offset)
		if whole > 0 {
			select {
			case blocks <- data[:whole]:
			case <-stop:
				return nil
			}
			offset, turn = offset+whole, 1-turn
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readBlock reads at least need bytes and, if it can, the header after them.
func (s *source) readBlock(buffer *[]byte, offset, need int64) ([]byte, error) {
	if need > s.size-offset {
		return nil, cutShort
	}
	size := min(max(need+recordHeaderSize, readBlockSize), s.size-offset)
	if int64(len(*buffer)) < size {
		*buffer = make([]byte, min(size+size/8, s.size-offset))
	}
	n, err := s.readAt((*buffer)[:size], offset)
	if err == nil && int64(n) < need {
		err = cutShort
	}
	return (*buffer)[:n], err
}

// checkRecords returns the length of the sound records that data starts with, and
// how many bytes after them it needs to go on.
func (s *source) checkRecords(data []byte, offset int64) (whole, need int64, err error) {
	seed := s.salt.seed()
	for len(data) >= recordHeaderSize {
		header, ok := parseRecordHeader(data, s.salt, offset+whole)
		if !ok {
			return whole, 0, badHeader
		}
		if header.length > s.size {
			return whole, 0, cutShort
		}
		size := recordHeaderSize + header.length
		if size > int64(len(data)) {
			return whole, size, nil
		}
		if crc32.Update(seed, castagnoli, data[recordHeaderSize:size]) != header.checksum {
			return whole, 0, badBody
		}
		whole, data = whole+size, data[size:]
	}
	return whole, recordHeaderSize, nil
}

func (s *source) visitBlock(data block, record *Record, visit func(Record) error) error {
	for len(data) > 0 {
		header := decodeRecordHeader(data)
		size := recordHeaderSize + header.length
		var err error
		if *record, err = appendSections((*record)[:0], data[recordHeaderSize:size]); err != nil {
			return corrupt.At(s.path, s.end, err.Error())
		}
		if err := visit(*record); err != nil {
			return fmt.Errorf("%s at offset %d: %w", s.path, s.end, err)
		}
		s.end, s.proven, data = s.end+size, max(s.proven, header.synced), data[size:]
		s.records++
	}
	return nil
}

// judgeEnd tells a torn tail from corruption, given what stopped the reading.
func (s *source) judgeEnd(cause damage) error {
	switch {
	case cause == noDamage && s.end < s.length:
		return corrupt.At(s.path, s.end, fmt.Sprintf("the file ends here, but %d bytes were committed", s.length))
	case !s.growing && s.end >= s.length && s.size > s.length:
		return corrupt.At(s.path, s.length, "the file goes on past its recorded end")
	case cause == noDamage:
		return nil
	case s.end < s.length:
		return corrupt.At(s.path, s.end, string(cause))
	}
	synced, err := s.syncedPast(s.end)
	if err != nil || !synced {
		return err
	}
	return corrupt.At(s.path, s.end, string(cause))
}

// syncedPast searches the rest of the file for a record header that was written after
// the byte at offset had been synced.
func (s *source) syncedPast(offset int64) (bool, error) {
	buffer := make([]byte, min(readBlockSize+recordHeaderSize-1, s.size-offset))
	for start := offset; start < s.size; start += readBlockSize {
		n, err := s.readAt(buffer[:min(int64(len(buffer)), s.size-start)], start)
		if err != nil {
			return false, err
		}
		for at := 0; ; at++ {
			skip := bytes.Index(buffer[at:n], s.salt[:])
			if at += skip; skip < 0 || at+recordHeaderSize > n {
				break
			}
			if header, ok := parseRecordHeader(buffer[at:], s.salt, start+int64(at)); ok && header.synced > offset {
				return true, nil
			}
		}
	}
	return false, nil
}
