package store

type action int

const (
	appendSynced action = iota
	appendUnsynced
	barrier // syncs the log
	compact
	stop
)

// request is one item in the writer's queue.
type request struct {
	action     action
	commit     *Commit
	record     Record
	await      func() error // or nil
	changes    []change     // one for each section that changes a table
	checkpoint Checkpoint
}

// awaitedError is a failure of what a record waited for, and not of the state folder.
type awaitedError struct{ error }

// writeLoop is the only goroutine that touches the log. Whatever is queued during one
// fsync shares the next.
func (s *Store) writeLoop() {
	defer close(s.stopped)
	var requests []request
	for range s.wake {
		s.mu.Lock()
		requests, s.queue = s.queue, requests[:0]
		s.mu.Unlock()
		s.serve(requests)
		if n := len(requests); n > 0 && requests[n-1].action == stop {
			return
		}
		clear(requests)
	}
}

// serve commits the requests in groups, which compactions and waits divide.
func (s *Store) serve(requests []request) {
	start := 0
	for i, r := range requests {
		if r.action == compact {
			s.commitGroup(requests[start:i])
			s.startCompaction(r.checkpoint)
			start = i + 1
		} else if r.await != nil && i > start { // The records before it need not wait.
			s.commitGroup(requests[start:i])
			start = i
		}
	}
	s.commitGroup(requests[start:])
}

func (s *Store) commitGroup(group []request) {
	err := s.attempt(func() error { return s.writeGroup(group) })
	var commits []*Commit
	for _, r := range group {
		if r.action == appendUnsynced {
			r.commit.finish(err)
		} else {
			commits = append(commits, r.commit)
		}
	}
	if len(commits) > 0 {
		s.syncLog(commits...)
	}
}

func (s *Store) writeGroup(group []request) error {
	for _, r := range group {
		if r.action != appendSynced && r.action != appendUnsynced {
			continue
		}
		if r.await != nil {
			if err := r.await(); err != nil {
				return awaitedError{err}
			}
		}
		offset := s.log.offset
		s.log.write(r.record, s.cachePolicy())
		locate(r.changes, r.record, s.segment, offset, s.log.sums)
		s.unsynced = append(s.unsynced, r.changes...)
	}
	return s.log.flush()
}

// syncLog makes the log durable, and then completes the commits.
func (s *Store) syncLog(commits ...*Commit) {
	group := syncedGroup{s.unsynced, commits}
	s.unsynced = nil
	if err := s.attempt(s.log.sync); err != nil {
		s.finish(err, group)
		return
	}
	s.complete(group)
}

// attempt runs step unless the store has failed, and returns the store's failure.
func (s *Store) attempt(step func() error) error {
	if err := s.fail(nil); err != nil {
		return err
	}
	return s.fail(step())
}
