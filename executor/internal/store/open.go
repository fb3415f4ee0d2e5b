package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/supervise"
)

// Options says how a store is read. The zero value treats every table as unknown.
type Options struct {
	// Replay is given the snapshot's records and then the log's. A record and its Data are
	// lent for the call; names may be kept.
	Replay func(Record) error
	// Merger returns that of a stored table, or nil if the table is only to be kept. It is
	// asked after Replay has seen the record with the table's first parts.
	Merger func(table string) Merger
	// Replayed, unless it is nil, is called after the last record. Has reports whether anything is
	// stored under a name. An error leaves the store as it was.
	Replayed func(has func(table string) bool) error
	// CacheBytes bounds the cache of indexes and filters.
	CacheBytes int64
	// FoldBytes is about the most that one call of Merger.Fold is given.
	FoldBytes int64
	// Up to FoldWorkers shards are folded at once, if together they have at most SharedFoldBytes of parts.
	FoldWorkers     int
	SharedFoldBytes int64

	// Compact is called when a table needs its parts folded, and must call Store.Compact.
	Compact func()
	// Migrating is told, before a store of an older format is changed, how many more bytes
	// of disk that may take.
	Migrating func(bytes int64)
	// Replica, unless it is nil, has each synced record before its commit ends.
	Replica Replica
}

// Open takes the store in dir for writing, creating it if need be. It reads the log and
// the directories of the sorted files. All that was replayed is durable once it returns.
func Open(fs vfs.FS, dir string, options Options) (*Store, error) {
	if err := fs.MkdirAll(dir); err != nil {
		return nil, fmt.Errorf("create the state folder: %w", err)
	}
	s := &Store{
		folder: folder{fs, dir}, options: options, scratch: newScratch(options), tables: newTables(),
		wake: supervise.NewSignal(), stopped: make(chan struct{}),
		replication: replication{wake: supervise.NewSignal()},
	}
	s.progress.L = &s.mu
	var err error
	if s.lock, err = s.folder.lock(); err != nil {
		return nil, err
	}
	if err := s.load(); err != nil {
		return nil, errors.Join(err, s.release())
	}
	if err := s.startReplication(); err != nil {
		return nil, errors.Join(err, s.release())
	}
	s.id = s.manifest.idText()
	s.lastSorted.Store(s.manifest.lastSorted)
	go s.writeLoop()
	return s, nil
}

func (s *Store) load() error {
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
		s.manifest.version = formatVersion
		return s.startSegment(s.manifest, 1)
	}
	if err := s.recoverLog(); err != nil {
		return err
	}
	return s.folder.removeUnlisted(s.manifest)
}

func (s *Store) recoverLog() error {
	v, err := s.folder.openView(s.manifest, s.scratch.cache)
	if err != nil {
		return err
	}
	defer v.close()
	s.listed, s.tables, err = v.load(s.options)
	if err != nil {
		return err
	}
	for _, source := range v.sources {
		s.logs = append(s.logs, source.openFile)
	}
	s.files, s.logBytes = s.listedFiles(), v.report().LogBytes+partCost*v.parts
	tail := v.tail()
	s.segment = tail.openFile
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
	path := s.folder.path(segment.name())
	file, err := s.folder.fs.Open(path)
	if err != nil {
		return err
	}
	s.segment = &openFile{entry: segment, file: file, path: path}
	s.logs = append(s.logs, s.segment)
	s.mu.Lock()
	previous := s.files
	s.files = s.listedFiles()
	s.mu.Unlock()
	previous.release()
	return s.continueSegment(segment)
}

func (s *Store) continueSegment(segment entry) error {
	file, err := s.folder.fs.OpenWrite(s.folder.path(segment.name()))
	if err != nil {
		return err
	}
	previous := s.log
	s.log = newEncoder(file, segment)
	if previous != nil {
		return previous.file.Close()
	}
	return nil
}
