package store

import (
	"errors"
	"fmt"
	"sync/atomic"

	"tridentctl/executor/internal/store/vfs"
)

// A snapshot is synced in steps, so that neither Close nor the log's own fsync ever
// waits behind all of it.
const snapshotStep = 8 << 20

var errAbandoned = errors.New("compaction abandoned")

// Compact replaces everything appended so far with snapshot, in the background. The
// caller must keep other appends out between taking the snapshot and this call. The
// snapshot's bytes are the store's until Compacting is false. While it is true, Compact
// does nothing. A compaction that fails, fails the store.
func (s *Store) Compact(snapshot []Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.compaction != nil || s.refusal() != nil {
		return
	}
	s.compaction, s.logBytes = newCommit(), 0
	s.push(request{action: compact, snapshot: snapshot})
}

// Compacting reports whether a compaction is queued or running.
func (s *Store) Compacting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.compaction != nil
}

// AwaitCompaction waits for the current compaction, if any, and returns the store's
// failure. Runs that are always too short for their compaction must sometimes wait here
// before Close, or the log grows without end.
func (s *Store) AwaitCompaction() error {
	s.mu.Lock()
	compaction := s.compaction
	s.mu.Unlock()
	return s.fail(compaction.Wait())
}

// startCompaction runs on the writer, at the snapshot's place in the order.
func (s *Store) startCompaction(snapshot []Record) {
	if s.closing.Load() || s.attempt(s.rotate) != nil {
		s.endCompaction(nil)
		return
	}
	m := s.manifest
	go func() { s.endCompaction(s.installSnapshot(m, snapshot)) }()
}

// rotate makes all that the snapshot covers durable, and starts the segment after it.
func (s *Store) rotate() error {
	if err := s.log.sync(); err != nil {
		return err
	}
	return s.startSegment(s.manifest.withLength(s.log.synced), s.segment+1)
}

func (s *Store) endCompaction(err error) {
	if err != nil && !errors.Is(err, errAbandoned) {
		_ = s.fail(fmt.Errorf("compact: %w", err)) // reported by later commits and by Close
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.compaction.finish(nil)
	s.compaction = nil
}

// installSnapshot puts records in place of all of m's files but the last.
func (s *Store) installSnapshot(m manifest, records []Record) error {
	snapshot := newEntry(snapshotFile, m.last().number)
	temp := s.folder.path(snapshot.name() + tempSuffix)
	file, err := s.folder.fs.Create(temp)
	if err != nil {
		return err
	}
	snapshot.length, err = writeSnapshot(&steppedWriter{file: file, abandon: &s.closing}, snapshot, records)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = s.folder.fs.Remove(temp) // frees the space early; Open would remove it too
		return err
	}
	if err := s.folder.publish(snapshot.name()); err != nil {
		return err
	}
	m.files = []entry{snapshot, m.last()}
	if err := s.setManifest(m); err != nil {
		return err
	}
	return s.folder.removeUnlisted(m)
}

// writeSnapshot returns the length of the synced file.
func writeSnapshot(out *steppedWriter, snapshot entry, records []Record) (int64, error) {
	e := newEncoder(out.file, snapshot, out)
	if err := e.put(snapshot.fileHeader()); err != nil {
		return 0, err
	}
	for _, record := range records {
		if err := e.write(record); err != nil {
			return 0, err
		}
	}
	if err := e.flush(); err != nil {
		return 0, err
	}
	return e.offset, out.file.Sync()
}

// steppedWriter syncs after every snapshotStep bytes, and gives up once abandon is set.
type steppedWriter struct {
	file    vfs.File
	offset  int64
	abandon *atomic.Bool
}

func (w *steppedWriter) Write(data []byte) (int, error) {
	written := 0
	for written < len(data) {
		if w.abandon.Load() {
			return written, errAbandoned
		}
		step := min(len(data)-written, int(snapshotStep-w.offset%snapshotStep))
		n, err := w.file.WriteAt(data[written:written+step], w.offset)
		written, w.offset = written+n, w.offset+int64(n)
		if err == nil && w.offset%snapshotStep == 0 {
			err = w.file.Sync()
		}
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
