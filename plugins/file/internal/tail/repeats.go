package tail

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"tridentctl/plugins/file/internal/content"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/glob"
	"tridentctl/plugins/file/internal/identity"
	"tridentctl/plugins/file/internal/position"
)

// mostAlike bounds how many files with the same start a new one is compared with.
const mostAlike = 8

// readFiles finds the files that have been read from, by the length and the hash of their first window.
type readFiles map[int]map[uint64][]*file

func (s *source) readFiles() readFiles {
	files := slices.DeleteFunc(slices.Clone(s.files), func(f *file) bool {
		return f.isNew() || f.unlisted || f.partition.at.IsOnlyHeader()
	})
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Compare(b.stamp.Modified, a.stamp.Modified) })
	index := readFiles{}
	for _, f := range files {
		m := f.partition.at.Fingerprint
		if index[m.HeadBytes()] == nil {
			index[m.HeadBytes()] = map[uint64][]*file{}
		}
		if alike := index[m.HeadBytes()]; len(alike[m.Head]) < mostAlike {
			alike[m.Head] = append(alike[m.Head], f)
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
		if status, err := f.descriptor.Stat(); err == nil && status.Unlinked {
			return true
		}
	}
	return slices.ContainsFunc(glob.BackupSuffixes, func(suffix string) bool {
		status, err := disk.Stat(disk.FollowLinks(path) + suffix)
		return err == nil && status.Inode == f.inode
	})
}

// matchReplacements passes each position of a replaced file to a longer version of it. Finishing
// the old one first would take a half-written last line, which the new one completes, for a record.
func (s *source) matchReplacements() error {
	for _, old := range s.files {
		part := old.partition
		if !old.unlisted || part == nil || !part.replaced {
			continue
		}
		f := s.byPath[s.locate(old.Name).Path]
		if f == nil || !f.isNew() || f.stamp.Size == 0 {
			continue
		}
		continues, err := s.continues(f, part)
		if err := s.tolerateCutShort(f, err); err != nil {
			return err
		}
		if continues && part.at.Started() {
			s.attach(part, f)
		} else if continues {
			s.drop(old)
		}
	}
	return nil
}

// continues reports whether f holds all that a partition's file does, read or not.
func (s *source) continues(f *file, part *partition) (bool, error) {
	if part.at.Started() {
		if holds, err := s.holds(f, part.at); !holds || err != nil || part.file.halfWritten {
			return holds, err
		}
	}
	agree, covers, err := s.compareEnds(part.file, f)
	return agree && covers, err
}

// warnOfReplacements tells of each file that is read from its start, though it seems
// to be an edited version of the one that had its name.
func (s *source) warnOfReplacements(admitted map[*file]bool) {
	var paths []string
	for _, part := range s.partitions {
		old := cmp.Or(part.file, part.sibling)
		if old == nil || !part.at.Started() || part.toldReplaced {
			continue
		}
		name, isBackup := part.at.Name, glob.HasBackupSuffix(old.Name) && !glob.HasBackupSuffix(position.FirstName(part.id))
		if isBackup {
			name = position.FirstName(part.id)
		} else if !old.unlisted && old.Name == name {
			continue
		}
		f := s.byPath[s.locate(name).Path]
		if f == nil || f.partition == nil || f.partition == part || glob.HasRotatedSuffix(name) && !admitted[f] {
			continue
		}
		if part.replaced || isBackup || admitted[f] && s.holdsLastRead(f, old, part.at) {
			paths, part.toldReplaced = append(paths, f.Path), true
		}
	}
	s.warnOf(paths, "files were replaced and are read from their start; lines that the old version had too are counted twice")
}

// holdsLastRead reports whether the text last read from the old file is anywhere in f.
func (s *source) holdsLastRead(f, old *file, at position.Position) (found bool) {
	if f.isArchive() || old.isArchive() || at.IsOnlyHeader() {
		return false
	}
	window, _, err := s.window(old, at.Fingerprint.Offset)
	if err != nil || len(window) == 0 {
		return false
	}
	// An error only costs a warning, and is reported when the file is read.
	_ = s.inspect(f, func(text *content.Text) error {
		buffer := make([]byte, len(window)+64<<10)
		for kept := 0; ; kept = copy(buffer, identity.LastBytes(buffer, len(window))) {
			n, err := io.ReadFull(text, buffer[kept:])
			if found = bytes.Contains(buffer[:kept+n], window); found || err != nil {
				return err
			}
		}
	})
	return found
}
