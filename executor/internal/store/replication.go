package store

import (
	"errors"
	"io"
	"sync"

	"tridentctl/executor/internal/supervise"
)

// Replica keeps a copy of a store elsewhere. Its methods wait while that is out of reach,
// and any error that they return ends the store's life.
type Replica interface {
	// Upload copies a finished file ahead of the first image that has it, so that no commit
	// waits for a large file. The copy is kept at least until release is called.
	Upload(File) (release func(), err error)
	// Publish makes the copy equal to an image. One goroutine calls it at a time.
	Publish(Image) error
	// Confirm fails if another run may have taken over.
	Confirm() error
}

// ReplicaError is a failure of the Replica, and not of the state folder.
type ReplicaError struct{ error }

func (e ReplicaError) Unwrap() error { return e.error }

// syncedGroup is the commits of one fsync.
type syncedGroup struct {
	changes []change
	commits []*Commit
}

// replication is the stage between the log's fsync and the end of a commit. It has a
// goroutine of its own, so that whatever is synced during one upload shares the next.
type replication struct {
	wake    supervise.Signal
	running sync.WaitGroup

	// These need the store's mu.
	groups []syncedGroup
	synced Position
}

// Confirm fails if the store has a replica that another run may have taken over. Output
// that was committed some time ago is sent only after this.
func (s *Store) Confirm() error {
	if s == nil || s.options.Replica == nil {
		return nil
	}
	if err := s.options.Replica.Confirm(); err != nil {
		return s.fail(ReplicaError{err})
	}
	return nil
}

// startReplication first gives the replica all that was recovered.
func (s *Store) startReplication() error {
	if s.options.Replica == nil {
		return nil
	}
	s.replication.synced = Position{s.segment.number, s.log.synced}
	if err := s.publishImage(s.replication.synced); err != nil {
		return err
	}
	s.replication.running.Go(func() {
		for range s.replication.wake {
			s.replicateSynced()
		}
	})
	return nil
}

// stopReplication comes after the last change to the files.
func (s *Store) stopReplication() {
	close(s.replication.wake)
	s.replication.running.Wait()
}

// complete ends the commits of an fsync, once the replica has them too. The writer calls it.
func (s *Store) complete(group syncedGroup) {
	if s.options.Replica == nil {
		s.finish(nil, group)
		return
	}
	s.mu.Lock()
	s.replication.groups = append(s.replication.groups, group)
	s.replication.synced = Position{s.segment.number, s.log.synced}
	s.mu.Unlock()
	s.replication.wake.Raise()
}

// finish shows the groups' parts to snapshots, unless they have failed, and ends their commits.
func (s *Store) finish(err error, groups ...syncedGroup) {
	for _, group := range groups {
		if err == nil {
			s.mu.Lock()
			s.tables.publish(group.changes)
			s.mu.Unlock()
		}
		for _, commit := range group.commits {
			commit.finish(err)
		}
	}
}

func (s *Store) replicateSynced() {
	s.mu.Lock()
	groups, synced := s.replication.groups, s.replication.synced
	s.replication.groups = nil
	s.mu.Unlock()
	s.finish(s.attempt(func() error { return s.publishImage(synced) }), groups...)
}

// publishImage gives the replica the listed files, with the log as far as it is synced.
func (s *Store) publishImage(synced Position) error {
	s.manifestMu.Lock()
	m := s.manifest
	s.mu.Lock()
	open, release := s.files.files, s.holdFiles()
	s.mu.Unlock()
	defer release()
	if last := m.last(); last.number == synced.Segment {
		m = m.withLength(max(last.length, synced.Offset))
	}
	image := m.image(open)
	// The snapshot is not kept open once it is replayed, and an edit may remove it after the unlock.
	if first := m.files[0]; first.kind == snapshotFile {
		file, err := s.folder.fs.Open(s.folder.path(first.name()))
		if err != nil {
			s.manifestMu.Unlock()
			return err
		}
		defer file.Close() //nolint:errcheck // only read
		image.Files[len(image.Files)-len(m.files)].Content = file
	}
	s.manifestMu.Unlock()
	if err := s.options.Replica.Publish(image); err != nil {
		return ReplicaError{err}
	}
	return nil
}

// upload gives the replica, if there is one, a new sorted file.
func (s *Store) upload(f *openFile) (err error) {
	if s.options.Replica == nil {
		return nil
	}
	f.releaseCopy, err = s.options.Replica.Upload(f.asFile(untilClosing{f.file, s}))
	switch {
	case err == nil:
		return nil
	case s.closing.Load(), errors.Is(err, errAbandoned):
		return errAbandoned
	}
	return ReplicaError{err}
}

// untilClosing is a file that cannot be read once its store is closing.
type untilClosing struct {
	file  io.ReaderAt
	store *Store
}

func (f untilClosing) ReadAt(data []byte, offset int64) (int, error) {
	if f.store.closing.Load() {
		return 0, errAbandoned
	}
	return f.file.ReadAt(data, offset)
}
