package upsert

import (
	"fmt"
	"sync"

	"tridentctl/executor/internal/store/vfs"
)

// Each of these divides the memory budget.
const (
	spoolShare = 8
	logShare   = 64
)

// Spool holds the encoded rows of a large batch, such as the snapshot of a table. Past its share
// of the memory, it puts them in a temporary file. It may be used from many goroutines.
type Spool struct {
	memoryBytes int64
	logBytes    int // the most that one Log holds itself

	mu       sync.Mutex
	inMemory int64
	file     vfs.File // nil until it is needed
	fileSize int64
}

// blob is some bytes in a spool.
type blob struct {
	data           []byte // or if nil, the bytes are in the file
	offset, length int64
	rows           int
}

// NewSpool returns an empty spool for a run with a memory budget of so many bytes.
func NewSpool(budget int64) *Spool {
	return &Spool{memoryBytes: budget / spoolShare, logBytes: int(budget / logShare)}
}

// Reset drops what the spool holds.
func (s *Spool) Reset() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted
	}
	s.inMemory, s.file, s.fileSize = 0, nil, 0
}

// put adds data that has so many rows. The caller must not change it afterwards.
func (s *Spool) put(data []byte, rows int) (blob, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := blob{offset: s.fileSize, length: int64(len(data)), rows: rows}
	if s.inMemory+int64(cap(data)) <= s.memoryBytes {
		b.data, s.inMemory = data, s.inMemory+int64(cap(data))
		return b, nil
	}
	if s.file == nil {
		s.file = vfs.NewTemp(0).Unnamed()
	}
	if _, err := s.file.WriteAt(data, s.fileSize); err != nil {
		return b, fmt.Errorf("cannot write a large batch to a temporary file (TMPDIR sets the folder): %w", err)
	}
	s.fileSize += b.length
	return b, nil
}

// get returns the bytes of a blob, which are new if they were in the file.
func (s *Spool) get(b blob) ([]byte, error) {
	if b.data != nil {
		return b.data, nil
	}
	data := make([]byte, b.length)
	_, err := s.file.ReadAt(data, b.offset)
	return data, err
}

func (s *Spool) hasOverflowed() bool { return s.file != nil }
