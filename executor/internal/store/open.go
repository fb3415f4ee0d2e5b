package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"tridentctl/executor/internal/store/vfs"
)

// Open takes the store in dir for writing, creating it if need be, and replays the
// snapshot's records and then the log's. A record and its Data are lent for the call to
// replay; names may be kept. All that was replayed is durable once Open returns.
func Open(fs vfs.FS, dir string, replay func(Record) error) (*Store, error) {
	if err := fs.MkdirAll(dir); err != nil {
		return nil, fmt.Errorf("create the state folder: %w", err)
	}
	s := &Store{folder: folder{fs, dir}, wake: make(chan struct{}, 1), stopped: make(chan struct{})}
	var err error
	if s.lock, err = s.folder.lock(); err != nil {
		return nil, err
	}
	if err := s.load(replay); err != nil {
		return nil, errors.Join(err, s.release())
	}
	s.id = s.manifest.idText()
	go s.writeLoop()
	return s, nil
}

func (s *Store) load(replay func(Record) error) error {
	// A killed run may have renamed a manifest without making that durable.
	err := s.folder.fs.SyncDir(s.folder.dir)
	if err != nil {
		return err
	}
	s.manifest, err = s.folder.loadManifest()
	if errors.Is(err, ErrNoStore) {
		// The manifest comes first, so that data without one always means damage.
		s.manifest = newManifest()
		err = s.folder.writeManifest(s.manifest)
	}
	if err != nil {
		return err
	}
	if len(s.manifest.files) == 0 {
		if err := s.folder.removeUnlisted(s.manifest); err != nil {
			return err
		}
		return s.startSegment(s.manifest, 1)
	}
	if err := s.recoverLog(replay); err != nil {
		return err
	}
	return s.folder.removeUnlisted(s.manifest)
}

func (s *Store) recoverLog(replay func(Record) error) error {
	v, err := s.folder.openView(s.manifest)
	if err != nil {
		return err
	}
	defer v.close()
	if err := v.replayDurable(replay); err != nil {
		return err
	}
	s.logBytes = v.report().LogBytes
	tail := v.tail()
	if err := s.continueSegment(s.manifest.withLength(tail.end).last()); err != nil {
		return err
	}
	return repairTail(s.log.file, tail)
}

// repairTail drops a torn tail, and writes again the records that nothing proves synced.
// After a failed fsync the kernel may keep serving pages that it will never write, and
// a later fsync succeeds without them.
func repairTail(file vfs.File, tail *source) error {
	if tail.size == tail.proven {
		return nil
	}
	if tail.size > tail.end {
		if err := file.Truncate(tail.end); err != nil {
			return err
		}
	}
	return writeSynced(file, tail.proven, io.NewSectionReader(file, tail.proven, tail.end-tail.proven))
}

// startSegment adds an empty segment to m, makes both durable, and appends there from now on.
func (s *Store) startSegment(m manifest, number uint64) error {
	segment := newEntry(logFile, number)
	if err := s.folder.writeFile(segment.name(), bytes.NewReader(segment.fileHeader())); err != nil {
		return err
	}
	if err := s.folder.fs.SyncDir(s.folder.dir); err != nil {
		return err
	}
	m.files = append(slices.Clip(m.files), segment)
	if err := s.setManifest(m); err != nil {
		return err
	}
	return s.continueSegment(segment)
}

func (s *Store) continueSegment(segment entry) error {
	file, err := s.folder.fs.OpenWrite(s.folder.path(segment.name()))
	if err != nil {
		return err
	}
	previous := s.log
	s.log, s.segment = newEncoder(file, segment, io.NewOffsetWriter(file, segment.length)), segment.number
	if previous != nil {
		s.log.buffer = previous.buffer[:0]
		return previous.file.Close()
	}
	return nil
}
