// Package store keeps records durably in a checksummed log, and folds the changes to tables
// that they hold into sorted files. It knows bytes only: the engine says what a section
// means, and each table how its parts merge. docs/internals/store-format.md has the layout
// and the recovery rules.
//
// The first write or sync that fails ends the store's life: every later commit fails
// with that cause, and nothing is retried. Whether the commits that were then under way
// survive is known only at the next Open.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"tridentctl/executor/internal/store/corrupt"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/supervise"
)

// Store is a store open for writing. Its methods are safe from any goroutine.
type Store struct {
	folder  folder
	id      string
	lock    io.Closer
	options Options
	scratch *scratch

	// The writer goroutine owns these until it has stopped.
	log      *encoder
	segment  *openFile
	unsynced []change

	wake         supervise.Signal
	stopped      chan struct{}
	closing      atomic.Bool
	closeOnce    sync.Once
	closeErr     error
	lastSorted   atomic.Uint64
	foldsFromLog atomic.Bool // the last compaction read much of the log
	replication  replication
	closers      sync.WaitGroup // of files that are no longer needed

	// manifestMu is held while the set of files changes. It is taken before mu.
	manifestMu sync.Mutex
	manifest   manifest
	logs       []*openFile       // the listed files in which parts may lie
	listed     map[string]*table // the tables as they were before the first segment

	mu          sync.Mutex // never held across I/O
	progress    sync.Cond  // tells that a fold or a merge has moved on, or that the store has ended
	queue       []request
	tables      *tables
	files       *fileSet // nil once the store is closed
	logBytes    int64
	compacting  bool
	compactions int // that have ended
	merges      int // that are running
	failure     error
}

// Commit is the outcome of an append.
type Commit struct {
	done chan struct{}
	err  error
}

func newCommit() *Commit { return &Commit{done: make(chan struct{})} }

func (c *Commit) finish(err error) {
	c.err = err
	close(c.done)
}

// Wait returns nil once the record, and so every earlier one, is durable (after
// AppendUnsynced: written). Many may wait. A nil Commit is already durable.
func (c *Commit) Wait() error {
	if c == nil {
		return nil
	}
	<-c.done
	return c.err
}

// WaitContext is Wait, unless the context ends first.
func (c *Commit) WaitContext(ctx context.Context) error {
	if c == nil {
		return nil
	}
	select {
	case <-c.done:
		return c.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// ID is random. It survives compaction and backup, and is new after Reset.
func (s *Store) ID() string { return s.id }

// Append queues a record and never waits for I/O, so the caller must bound what it has in
// flight. Log order is call order. The record and its bytes are the store's until Wait returns.
func (s *Store) Append(record Record) *Commit {
	return s.AppendAfter(nil, record)
}

// AppendAfter is Append for a record that refers to something outside the store. Neither it nor any later record
// is written before await has returned, and an error from that fails the store. Await may be nil.
func (s *Store) AppendAfter(await func() error, record Record) *Commit {
	return s.enqueue(request{action: appendSynced, record: record, await: await}, recordHeaderSize+record.bodySize())
}

// AppendUnsynced is Append without the fsync. Once written, the record survives a killed
// process; it survives a power cut only after a later Append or Close.
func (s *Store) AppendUnsynced(record Record) *Commit {
	return s.enqueue(request{action: appendUnsynced, record: record}, recordHeaderSize+record.bodySize())
}

func (s *Store) enqueue(r request, size int64) *Commit {
	r.commit = newCommit()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refusal(); err != nil {
		r.commit.finish(err)
		return r.commit
	}
	var err error
	r.changes, err = s.tables.route(r.record)
	if err != nil {
		r.commit.finish(s.failLocked(err))
		return r.commit
	}
	s.logBytes += size + partCost*int64(len(r.changes))
	s.push(r)
	return r.commit
}

// refusal says why nothing more can be queued, if so. The caller holds mu.
func (s *Store) refusal() error {
	if s.failure == nil && s.closing.Load() {
		return ErrClosed
	}
	return s.failure
}

// push needs mu held.
func (s *Store) push(r request) {
	s.queue = append(s.queue, r)
	s.wake.Raise()
}

// LogBytes is the size of the records appended, or queued, since the last Compact.
// It starts at the size of the log after the snapshot. Each part counts for a little more.
func (s *Store) LogBytes() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logBytes
}

// MemoryBytes returns about how much memory the store may be using.
func (s *Store) MemoryBytes() int64 {
	return s.scratch.cache.Bytes() + foldCopies*max(s.options.FoldBytes, s.options.SharedFoldBytes)
}

// IsTemporary reports whether the store ends with the process.
func (s *Store) IsTemporary() bool {
	_, is := s.folder.fs.(*vfs.Temp)
	return is
}

// IsOldFormat reports whether the store has yet to be migrated, which the next compaction does.
func (s *Store) IsOldFormat() bool {
	s.manifestMu.Lock()
	defer s.manifestMu.Unlock()
	return s.manifest.version < formatVersion
}

// setManifest needs manifestMu held, once the store is open.
func (s *Store) setManifest(m manifest) error {
	if err := s.folder.writeManifest(m); err != nil {
		// Either manifest may be the durable one now, so no other may be written.
		return s.fail(err)
	}
	s.manifest = m
	return nil
}

// fail makes err, if any, the store's failure unless it has one, and returns the failure.
func (s *Store) fail(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failLocked(err)
}

func (s *Store) failLocked(err error) error {
	if s.failure != nil || err == nil {
		return s.failure
	}
	s.failure = fmt.Errorf("cannot store state in %s: %w; once that is put right, the next run goes on from the last commit", s.folder.dir, err)
	if failure, isReplica := errors.AsType[ReplicaError](err); isReplica {
		s.failure = failure.error
	} else if failure, isAwaited := errors.AsType[awaitedError](err); isAwaited {
		s.failure = failure.error
	} else if temp, isTemp := s.folder.fs.(*vfs.Temp); isTemp && temp.Folder == "" {
		s.failure = fmt.Errorf("cannot keep state in temporary files in %s: %w; set TMPDIR to a folder with room, or allow more memory", s.folder.dir, err)
	} else if damage, isCorrupt := errors.AsType[*corrupt.Error](err); isCorrupt {
		s.failure = damage // which has its own advice
	}
	s.progress.Broadcast()
	return s.failure
}

// Close makes every append durable and releases the lock. It abandons running
// folds and merges, waiting only for their current step. It returns the store's failure, if any,
// and may be called again.
func (s *Store) Close() error {
	s.closeOnce.Do(func() {
		s.mu.Lock()
		s.closing.Store(true)
		s.push(request{action: stop, commit: newCommit()})
		s.progress.Broadcast()
		s.mu.Unlock()
		<-s.stopped
		_ = s.AwaitMerges()
		s.stopReplication()
		err := s.fail(nil)
		if err == nil {
			err = s.fail(s.recordLength())
		}
		s.closeErr = cmp.Or(err, s.release()) // unwrapped, so a caller can tell that it has seen it
	})
	return s.closeErr
}

// recordLength puts the log's length in the manifest, since no later record will vouch for the last ones.
func (s *Store) recordLength() error {
	s.manifestMu.Lock()
	defer s.manifestMu.Unlock()
	if s.manifest.last().length == s.log.synced {
		return nil
	}
	return s.setManifest(s.manifest.withLength(s.log.synced))
}

func (s *Store) release() error {
	s.mu.Lock()
	files := s.files
	s.files = nil
	s.mu.Unlock()
	files.release()
	s.closers.Wait()
	var err error
	if s.log != nil {
		err = s.log.file.Close()
	}
	return errors.Join(err, s.lock.Close())
}
