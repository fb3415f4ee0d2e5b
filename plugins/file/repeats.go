package file

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/zeebo/xxh3"
)

// mostAlike bounds how many files with the same start a new one is compared with.
const mostAlike = 8

// readFiles finds the files that have been read from, by the length and the hash of their first window.
type readFiles map[int]map[uint64][]*file

func (s *source) readFiles() readFiles {
	files := slices.DeleteFunc(slices.Clone(s.files), func(f *file) bool {
		return f.isNew() || f.departed || f.track.at.isOnlyHeader()
	})
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Compare(b.stamp.modified, a.stamp.modified) })
	index := readFiles{}
	for _, f := range files {
		m := f.track.at.mark
		if index[m.headBytes()] == nil {
			index[m.headBytes()] = map[uint64][]*file{}
		}
		if alike := index[m.headBytes()]; len(alike[m.head]) < mostAlike {
			alike[m.head] = append(alike[m.head], f)
		}
	}
	return index
}

// isCopy reports whether a new file and one that has been read agree as far as the shorter goes.
func (s *source) isCopy(f *file, read readFiles) (bool, error) {
	if len(read) == 0 {
		return false, nil
	}
	head, err := s.head(f)
	if err != nil {
		return false, err
	}
	for n, alike := range read {
		if n > len(head) {
			continue
		}
		for _, original := range alike[xxh3.Hash(head[:n])] {
			if agree, _, err := s.compareEnds(original, f); agree || err != nil {
				return agree, err
			}
		}
	}
	return false, nil
}

// compareEnds reports whether two files have the same window where the shorter
// ends, and whether the second is at least as long as the first.
func (s *source) compareEnds(first, second *file) (agree, covers bool, err error) {
	want, end, err := s.window(first, math.MaxInt64)
	if err != nil {
		return false, false, err
	}
	got, reached, err := s.window(second, end)
	if err == nil && reached < end {
		want, _, err = s.window(first, reached)
	}
	return err == nil && bytes.Equal(got, want), reached == end, err
}

// isReplaced reports whether a file that has left its path was overwritten by a
// rename or set aside as a backup, and so not rotated.
func isReplaced(path string, f *file) bool {
	if f.descriptor != nil {
		if status, err := f.descriptor.stat(); err == nil && status.unlinked {
			return true
		}
	}
	return slices.ContainsFunc(backupSuffixes, func(suffix string) bool {
		status, err := statPath(followLinks(path) + suffix)
		return err == nil && status.inode == f.inode
	})
}

// matchReplacements passes each position of a replaced file to a longer version of it. Finishing
// the old one first would take a half-written last line, which the new one completes, for a record.
func (s *source) matchReplacements() error {
	for _, old := range s.files {
		t := old.track
		if !old.departed || t == nil || !t.replaced {
			continue
		}
		f := s.byPath[s.locate(old.name).path]
		if f == nil || !f.isNew() || f.stamp.size == 0 {
			continue
		}
		continues, err := s.continues(f, t)
		if err := s.excuse(f, err); err != nil {
			return err
		}
		if continues && t.at.started() {
			s.attach(t, f)
		} else if continues {
			s.drop(old)
		}
	}
	return nil
}

// continues reports whether f holds all that a track's file does, read or not.
func (s *source) continues(f *file, t *track) (bool, error) {
	if t.at.started() {
		if holds, err := s.holds(f, t.at); !holds || err != nil || t.file.halfWritten {
			return holds, err
		}
	}
	agree, covers, err := s.compareEnds(t.file, f)
	return agree && covers, err
}

// warnOfReplacements tells of each file that is read from its start, though it seems
// to be an edited version of the one that had its name.
func (s *source) warnOfReplacements(admitted map[*file]bool) {
	var paths []string
	for _, t := range s.tracks {
		old := cmp.Or(t.file, t.stray)
		if old == nil || !t.at.started() || t.toldReplaced {
			continue
		}
		name, isBackup := t.at.name, hasBackupSuffix(old.name) && !hasBackupSuffix(firstName(t.id))
		if isBackup {
			name = firstName(t.id)
		} else if !old.departed && old.name == name {
			continue
		}
		f := s.byPath[s.locate(name).path]
		if f == nil || f.track == nil || f.track == t || hasRotatedSuffix(name) && !admitted[f] {
			continue
		}
		if t.replaced || isBackup || admitted[f] && s.holdsLastRead(f, old, t.at) {
			paths, t.toldReplaced = append(paths, f.path), true
		}
	}
	s.warnOf(paths, "files were replaced and are read from their start; lines that the old version had too are counted twice")
}

// holdsLastRead reports whether the text last read from the old file is anywhere in f.
func (s *source) holdsLastRead(f, old *file, at position) (found bool) {
	if f.isArchive() || old.isArchive() || at.isOnlyHeader() {
		return false
	}
	window, _, err := s.window(old, at.mark.offset)
	if err != nil || len(window) == 0 {
		return false
	}
	// An error only costs a warning, and is reported when the file is read.
	_ = s.inspect(f, func(t *text) error {
		buffer := make([]byte, len(window)+64<<10)
		for kept := 0; ; kept = copy(buffer, lastBytes(buffer, len(window))) {
			n, err := io.ReadFull(t, buffer[kept:])
			if found = bytes.Contains(buffer[:kept+n], window); found || err != nil {
				return err
			}
		}
	})
	return found
}

// isUnreadable reports whether an error is about a file's bytes, and so does not call for another scan.
func isUnreadable(err error) bool { return err != nil && !errors.Is(err, errMoved) }
