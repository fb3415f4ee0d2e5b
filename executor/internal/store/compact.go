package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Checkpoint is what a compaction cannot read from the log. Its bytes are the store's until
// Compacting is false.
type Checkpoint struct {
	// Records stand for all sections so far but those that change tables.
	Records []Record
	// Outstanding, unless it is nil, is called after the folds, in the background, and gives one more
	// such record. It may leave out what records that were appended since have made void, if it says so.
	Outstanding func() (record Record, leavesOut bool)
	// Whole may have parts that stand for all of a table. They are folded in place of those
	// in the log, which saves time if they are fewer.
	Whole map[string][][]byte
	// Rewrites may have tables that are to be stored in another form. No merge may be running, and
	// nothing may be appended until the compaction has ended.
	Rewrites map[string]Rewrite
	// Replacements may have tables that get other contents, on the same terms.
	Replacements map[string]Replacement
}

// Compact seals the log. In the background it then folds the tables' parts into sorted
// files, and replaces the rest with the checkpoint. The caller must keep other appends out
// between making the checkpoint and this call. While Compacting is true, it does nothing.
// A compaction that fails, fails the store.
func (s *Store) Compact(checkpoint Checkpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.compacting || s.refusal() != nil {
		return
	}
	s.compacting, s.logBytes = true, 0
	for _, t := range s.tables.latest {
		t.versions.Sealed, t.loggedBytes = t.versions.Committed, 0
	}
	s.push(request{action: compact, checkpoint: checkpoint})
}

// Compacting reports whether a compaction is queued or running.
func (s *Store) Compacting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.compacting
}

// AwaitCompaction waits for the current compaction, if any, and returns the store's failure.
func (s *Store) AwaitCompaction() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ended := s.compactions; s.compacting && s.compactions == ended; {
		s.progress.Wait()
	}
	return s.failure
}

// sealedTable is a table as it was when the log was sealed.
type sealedTable struct {
	*tableView
	table    *table
	version  uint64
	whole    [][]byte
	hasWhole bool
	rewrite  Rewrite   // or zero
	file     *openFile // what its parts were folded into, if anything
}

// compaction is the work of one call of Compact.
type compaction struct {
	records     []Record
	outstanding func() (Record, bool)
	tables      map[string]*sealedTable
	segment     entry     // the first that it does not cover
	sealed      *openFile // the last that it does
	sealedBytes int64
	release     func()

	replacements map[string]Replacement
	replaced     map[string][]*openFile // the copies of their files
}

// startCompaction runs on the writer, at the checkpoint's place in the order.
func (s *Store) startCompaction(checkpoint Checkpoint) {
	sealed, sealedBytes := s.segment, s.log.offset
	if s.closing.Load() || s.attempt(s.rotate) != nil {
		s.endCompaction(nil)
		return
	}
	c := &compaction{records: checkpoint.Records, outstanding: checkpoint.Outstanding, tables: map[string]*sealedTable{}, segment: s.segment.entry, replacements: checkpoint.Replacements}
	c.sealed, c.sealedBytes = sealed, sealedBytes
	s.mu.Lock()
	for name, t := range s.tables.durable {
		whole, hasWhole := checkpoint.Whole[name]
		c.tables[name] = &sealedTable{tableView: t.view(s.scratch), table: t, version: t.durableVersion, whole: whole, hasWhole: hasWhole, rewrite: checkpoint.Rewrites[name]}
	}
	for name := range c.replacements {
		delete(c.tables, name)
	}
	c.release = s.holdFiles()
	s.mu.Unlock()
	go func() {
		err := s.compact(c)
		c.release()
		s.endCompaction(err)
	}()
}

// rotate makes all that the checkpoint covers durable, and starts the segment after it.
func (s *Store) rotate() error {
	sealed := newCommit()
	s.syncLog(sealed)
	if err := sealed.Wait(); err != nil {
		return err
	}
	s.manifestMu.Lock()
	defer s.manifestMu.Unlock()
	if err := s.fail(nil); err != nil {
		return err
	}
	if s.manifest.version < formatVersion && s.options.Migrating != nil {
		s.options.Migrating(migrationBytes(s.manifest.withLength(s.log.synced)))
	}
	return s.startSegment(s.manifest.withLength(s.log.synced), s.segment.number+1)
}

// migrationBytes allows for the worst case: short keys that were written once, to each of
// which a sorted file adds a time and a share of its index and filter.
func migrationBytes(m manifest) int64 {
	size := int64(1 << 20)
	for _, e := range m.files {
		size += 3 * e.length
	}
	return size
}

func (s *Store) endCompaction(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && !errors.Is(err, errAbandoned) {
		_ = s.failLocked(fmt.Errorf("compact: %w", err)) // reported by later commits and by Close
	}
	s.compacting, s.compactions = false, s.compactions+1
	s.progress.Broadcast()
}

func (s *Store) compact(c *compaction) error {
	s.cacheForFolds(c)
	written, err := s.copyReplacements(c)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.tables)) {
		t := c.tables[name]
		s.awaitRoom(t.table)
		t.file, err = s.foldTable(t)
		if err != nil {
			s.discard(written...)
			return fmt.Errorf("%s: %w", name, err)
		}
		if t.file != nil {
			written = append(written, t.file)
		}
	}
	defer newFileSet(written).release()
	var snapshot entry
	if err = s.addOutstanding(c); err == nil {
		snapshot, err = s.writeSnapshot(c.segment.number, c.records) // its last step syncs the folder
	}
	if err != nil {
		for _, f := range written {
			_ = s.folder.fs.Remove(f.path) // frees the space early; Open would remove it too
		}
		return err
	}
	return s.changeFiles(func(e *edit) { e.compact(c, snapshot) })
}

// addOutstanding completes a compaction's records. What made the rest void is durable once it returns.
func (s *Store) addOutstanding(c *compaction) error {
	if c.outstanding == nil {
		return nil
	}
	record, leavesOut := c.outstanding()
	if len(record) > 0 {
		c.records = append(c.records, record)
	}
	if !leavesOut {
		return nil
	}
	err := s.enqueue(request{action: barrier}, 0).Wait()
	if errors.Is(err, ErrClosed) {
		return errAbandoned
	}
	return err
}

// writeSnapshot makes a durable file of records, which the manifest does not list yet.
func (s *Store) writeSnapshot(number uint64, records []Record) (entry, error) {
	snapshot := newEntry(snapshotFile, number)
	temp := s.folder.path(snapshot.name() + tempSuffix)
	file, err := s.folder.fs.Create(temp)
	if err != nil {
		return entry{}, err
	}
	snapshot.length, err = writeRecords(steppedFile{File: file, abandon: &s.closing}, snapshot, records)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = s.folder.fs.Remove(temp) // frees the space early; Open would remove it too
		return entry{}, err
	}
	return snapshot, s.folder.publish(snapshot.name())
}

// writeRecords returns the length of the synced file.
func writeRecords(file steppedFile, snapshot entry, records []Record) (int64, error) {
	if _, err := file.WriteAt(snapshot.fileHeader(), 0); err != nil {
		return 0, err
	}
	e := newEncoder(file, snapshot)
	for _, record := range records {
		e.write(record, cacheAll)
	}
	if err := e.flush(); err != nil {
		return 0, err
	}
	return e.offset, file.Sync()
}
