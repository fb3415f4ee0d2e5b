package spill

import (
	"errors"
	"math"
	"slices"

	"tridentctl/executor/internal/store/sstable"
	"tridentctl/executor/internal/store/vfs"
)

const (
	sorterBytes = 8 << 20
	// sorterFanIn is the most runs that are merged at once. Each takes about 100 KiB.
	sorterFanIn = 128
)

// Sorter sorts any number of records in bounded memory, through a temporary file if they are
// many. The zero value is empty.
type Sorter struct {
	limit int // of the list's bytes, if not sorterBytes
	list  List

	file    vfs.File
	builder *sstable.Builder
	runs    []*sstable.Run

	isSorted bool
	unread   sources // once it is sorted
}

// Add adds a copy of a record.
func (s *Sorter) Add(r Record) error {
	s.list.Add(r)
	if s.limit == 0 {
		s.limit = sorterBytes
	}
	if s.list.bytes() < s.limit {
		return nil
	}
	return s.addRun(s.list.Drain)
}

func (s *Sorter) addRun(write func(Visitor) error) error {
	if s.file == nil {
		s.file = vfs.NewTemp(0).Unnamed()
		s.builder = sstable.NewBuilder(s.file, "a temporary file", sstable.Salt{}, nil)
	}
	run, err := s.builder.AddRun(0, func(out *sstable.Writer) error { return writeRun(out, false, write) })
	if run != nil {
		s.runs = append(s.runs, run)
	}
	return err
}

// Drain visits the records in order, and empties the sorter.
func (s *Sorter) Drain(visit Visitor) error {
	_, err := s.Read(visit)
	return errors.Join(err, s.Close())
}

// Read visits the records in order, and reports whether none is left. A record that gets ErrStop
// is the next call's first. Nothing may be added after the first call.
func (s *Sorter) Read(visit Visitor) (done bool, err error) {
	if !s.isSorted {
		if err := s.sort(); err != nil {
			return false, err
		}
	}
	err = s.unread.resume(func(from *source) error { return visit(from.Record) })
	return len(s.unread) == 0, err
}

func (s *Sorter) sort() error {
	s.isSorted = true
	if s.file == nil {
		s.list.sort()
		s.unread.addList(&s.list, nil, 0, math.MaxUint64, 0)
		return s.unread.begin()
	}
	err := s.addRun(s.list.Drain)
	s.list = List{}
	for err == nil {
		if _, err = s.builder.Finish(); err != nil || len(s.runs) <= sorterFanIn {
			break
		}
		err = s.mergeInGroups()
	}
	if err != nil {
		return err
	}
	s.unread = wholeRuns(s.runs)
	return s.unread.begin()
}

func (s *Sorter) mergeInGroups() error {
	old := Sorter{file: s.file, runs: s.runs}
	s.file, s.runs = nil, nil
	for group := range slices.Chunk(old.runs, sorterFanIn) {
		if err := s.addRun(wholeRuns(group).each); err != nil {
			return errors.Join(err, old.Close())
		}
	}
	return old.Close()
}

func wholeRuns(runs []*sstable.Run) (all sources) {
	for _, run := range runs {
		all.addRun(run, 0, math.MaxUint64, 0)
	}
	return all
}

// Close empties the sorter, and frees its file.
func (s *Sorter) Close() error {
	file := s.file
	*s = Sorter{limit: s.limit}
	if file == nil {
		return nil
	}
	return file.Close()
}

// Sorting calls work with a sorter, which it closes afterwards.
func Sorting(work func(*Sorter) error) error {
	var s Sorter
	if err := work(&s); err != nil {
		_ = s.Close() // the first error is the one to report
		return err
	}
	return s.Close()
}
