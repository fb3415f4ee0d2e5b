// Package store keeps records durably in a checksummed log with snapshots. It knows
// bytes only: the engine says what a section means. docs/internals/store-format.md has the layout
// and the recovery rules.
//
// The first write or sync that fails ends the store's life: every later commit fails
// with that cause, and nothing is retried. Whether the commits that were then under way
// survive is known only at the next Open.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
)

// Store is a store open for writing. Its methods are safe from any goroutine.
type Store struct {
	folder folder
	id     string
	lock   io.Closer

	// The writer goroutine owns these until it has stopped.
	log     *encoder
	segment uint64

	wake      chan struct{}
	stopped   chan struct{}
	closing   atomic.Bool
	closeOnce sync.Once
	closeErr  error

	// manifestMu keeps compaction from removing files while Replay opens them.
	manifestMu sync.Mutex
	manifest   manifest

	mu         sync.Mutex // never held across I/O
	queue      []request
	logBytes   int64
	compaction *Commit // nil unless one is queued or running
	failure    error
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

// ID is random. It survives compaction and backup, and is new after Reset.
func (s *Store) ID() string { return s.id }

// Append queues a record and never waits for I/O, so the caller must bound what it has in
// flight. Log order is call order. The record and its bytes are the store's until Wait returns.
func (s *Store) Append(record Record) *Commit {
	return s.enqueue(request{action: appendSynced, record: record}, recordHeaderSize+record.bodySize())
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
	s.logBytes += size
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
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// LogBytes is the size of the records appended, or queued, since the last Compact.
// It starts at the size of the log after the snapshot.
func (s *Store) LogBytes() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logBytes
}

// Replay makes the queued appends durable, then replays everything as Open did.
// It may or may not include records that are appended while it runs.
func (s *Store) Replay(replay func(Record) error) error {
	var synced position
	if err := s.enqueue(request{action: barrier, reached: &synced}, 0).Wait(); err != nil {
		return err
	}
	v, err := s.openCurrent(synced)
	if err != nil {
		return err
	}
	defer v.close()
	return v.replay(replay)
}

// openCurrent opens a view in which damage before synced cannot pass for a torn tail.
func (s *Store) openCurrent(synced position) (*view, error) {
	s.manifestMu.Lock()
	defer s.manifestMu.Unlock()
	m := s.manifest
	if m.last().number == synced.segment {
		m = m.withLength(synced.offset)
	}
	return s.folder.openView(m)
}

// setManifest is never called twice at once: a compaction's two calls follow each
// other, only one runs at a time, and Close waits for it.
func (s *Store) setManifest(m manifest) error {
	if err := s.folder.writeManifest(m); err != nil {
		return err
	}
	s.manifestMu.Lock()
	defer s.manifestMu.Unlock()
	s.manifest = m
	return nil
}

// fail makes err, if any, the store's failure unless it has one, and returns the failure.
func (s *Store) fail(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil && err != nil {
		s.failure = fmt.Errorf("cannot store state in %s: %w; once that is put right, the next run goes on from the last commit", s.folder.dir, err)
	}
	return s.failure
}

// Close makes every append durable and releases the lock. It abandons a running
// compaction, waiting only for its current step. It returns the store's failure, if any,
// and may be called again.
func (s *Store) Close() error {
	s.closeOnce.Do(func() {
		s.mu.Lock()
		s.closing.Store(true)
		s.push(request{action: stop, commit: newCommit()})
		s.mu.Unlock()
		<-s.stopped
		err := s.AwaitCompaction()
		if err == nil {
			err = s.fail(s.seal())
		}
		s.closeErr = cmp.Or(err, s.release()) // unwrapped, so a caller can tell that it has seen it
	})
	return s.closeErr
}

// seal records the log's length, since no later record will vouch for the last ones.
func (s *Store) seal() error {
	if s.manifest.last().length == s.log.synced {
		return nil
	}
	return s.setManifest(s.manifest.withLength(s.log.synced))
}

func (s *Store) release() error {
	var err error
	if s.log != nil {
		err = s.log.file.Close()
	}
	return errors.Join(err, s.lock.Close())
}
