package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"tridentctl/executor/internal/store/sstable"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/supervise"
)

// maxFanIn is the most runs that are merged at once, which bounds a merge's memory.
const maxFanIn = 24

// merge is the work of putting one file in place of some adjacent files of a table.
type merge struct {
	name   string
	table  *table
	inputs []*openFile
	runs   [][]*sstable.Run // all of the table's, by shard
}

// startMerges starts those that are due. The caller holds manifestMu.
func (s *Store) startMerges() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, t := range s.listed {
		if s.refusal() != nil || t.merger == nil || s.tables.latest[name] != t {
			continue
		}
		if t.needsMeasuring(s.options.FoldBytes) {
			m, files := &merge{name: name, table: t, runs: t.runs}, t.files
			t.merges.startMeasuring(files)
			s.inBackground(m, func() error { return s.measure(m, files) })
		}
		m := &merge{name: name, table: t, runs: t.runs, inputs: t.chooseMerge()}
		if len(m.inputs) > 0 {
			s.inBackground(m, func() error { return s.merge(m) })
		}
	}
}

// inBackground runs work with the current files held open. The caller holds both locks.
func (s *Store) inBackground(m *merge, work func() error) {
	release := s.holdFiles()
	s.merges++
	go func() {
		err := work()
		release()
		s.mu.Lock()
		defer s.mu.Unlock()
		if err != nil && !errors.Is(err, errAbandoned) {
			_ = s.failLocked(fmt.Errorf("merge the files of %s: %w", m.name, err)) // reported by later commits and by Close
		}
		s.merges--
		s.progress.Broadcast()
	}()
}

// AwaitMerges waits until no compaction or merge is running, and returns the store's failure.
func (s *Store) AwaitMerges() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.compacting || s.merges > 0 {
		s.progress.Wait()
	}
	return s.failure
}

// measure estimates a table's live bytes, by merging a sample of it into nothing. A shard
// that is too large for a sample is taken to be as live as it was after the last full merge.
func (s *Store) measure(m *merge, files []*openFile) error {
	total, live := sizeOf(files), files[0].length
	if shard, size := sampleShard(m.runs); size > 0 && size <= total/4 {
		var kept int64
		err := supervise.Guard(func() error {
			builder := sstable.NewBuilder(nowhere{abandon: &s.closing}, "", sstable.Salt{}, nil)
			run, err := s.mergeRuns(builder, m.table.merger, m.runs[shard], true, false)
			if run != nil {
				kept = run.Bytes
			}
			return err
		})
		if err != nil {
			return err
		}
		live = int64(float64(total) * float64(kept) / float64(size))
	}
	s.manifestMu.Lock()
	defer s.manifestMu.Unlock()
	s.mu.Lock()
	m.table.merges.measured(total, live)
	s.mu.Unlock()
	s.startMerges()
	return nil
}

// sampleShard picks a shard at random, each in proportion to its size.
func sampleShard(byShard [][]*sstable.Run) (shard int, size int64) {
	var total int64
	for i, runs := range byShard {
		bytes := bytesOf(runs)
		total += bytes
		if bytes > 0 && rand.Int64N(total) < bytes {
			shard, size = i, bytes
		}
	}
	return shard, size
}

// nowhere is a file that drops what is written to it.
type nowhere struct {
	vfs.File
	abandon *atomic.Bool
}

func (f nowhere) WriteAt(data []byte, _ int64) (int, error) {
	if f.abandon.Load() {
		return 0, errAbandoned
	}
	return len(data), nil
}

func (s *Store) merge(m *merge) error {
	t := m.table
	output, err := s.writeSorted(sortedFile, func(written int) { s.noteProgress(m, written) }, func(builder *sstable.Builder) error {
		return s.mergeShards(builder, m)
	})
	if err != nil {
		return err
	}
	var outputs []*openFile
	if output != nil {
		outputs = append(outputs, output)
	}
	defer newFileSet(outputs).release()
	if err := s.folder.fs.SyncDir(s.folder.dir); err != nil {
		return err
	}
	return s.changeFiles(func(e *edit) {
		s.mu.Lock()
		defer s.mu.Unlock()
		t.merges.ended(m.inputs)
		e.files[t] = outputs // which the edit removes, if the table has been emptied and is not listed
		if start := slices.Index(t.files, m.inputs[0]); start >= 0 {
			e.files[t] = slices.Concat(t.files[:start], outputs, t.files[start+len(m.inputs):])
		}
	})
}

func (s *Store) mergeShards(builder *sstable.Builder, m *merge) error {
	isInput := map[*sstable.Run]bool{}
	for _, f := range m.inputs {
		for _, run := range f.sorted.Runs {
			isInput[run] = true
		}
	}
	for _, all := range m.runs {
		runs := slices.DeleteFunc(slices.Clone(all), func(run *sstable.Run) bool { return !isInput[run] })
		if len(runs) == 0 {
			continue
		}
		if _, err := s.mergeRuns(builder, m.table.merger, runs, runs[0] == all[0], runs[0].Base); err != nil {
			return err
		}
	}
	return nil
}

// mergeRuns adds a run that stands for some of one shard. Too many are merged in passes.
func (s *Store) mergeRuns(builder *sstable.Builder, merger Merger, runs []*sstable.Run, bottom, isBase bool) (*sstable.Run, error) {
	shard := runs[0].Shard
	for len(runs) > maxFanIn {
		pass, err := s.mergeInGroups(merger, runs, bottom)
		if err != nil {
			return nil, err
		}
		runs = nil
		if pass != nil {
			defer s.discard(pass) // There are few passes, and each reads the one before.
			runs = pass.sorted.Runs
		}
	}
	return builder.AddRun(shard, func(out *sstable.Writer) error {
		if isBase {
			out.SetBase()
		}
		if len(runs) == 0 {
			return nil
		}
		return merger.Merge(shard, runs, bottom, out)
	})
}

// mergeInGroups writes a temporary file with a run for each maxFanIn of the given ones.
func (s *Store) mergeInGroups(merger Merger, runs []*sstable.Run, bottom bool) (*openFile, error) {
	return s.writeSorted(sortedFile, nil, func(builder *sstable.Builder) error {
		for group := range slices.Chunk(runs, maxFanIn) {
			if _, err := s.mergeRuns(builder, merger, group, bottom && group[0] == runs[0], false); err != nil {
				return err
			}
		}
		return nil
	})
}
