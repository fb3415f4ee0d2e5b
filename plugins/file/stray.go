package file

import (
	"cmp"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// strayFinder looks for files that were rotated to a name that `path` does not match, in
// the folder that they were in. It reads each folder once.
type strayFinder struct {
	source  *source
	folders map[string]*unlisted
}

// unlisted is the regular files of a folder that `path` does not match.
type unlisted struct {
	entries  []entry // in order of path
	byNumber map[uint64]entry
}

func (s *source) locate(name string) location { return s.patterns[0].locate(name) }

// realPaths returns where a position's file may have been, behind any links.
func (sf *strayFinder) realPaths(at position) []string {
	paths := []string{followLinks(sf.source.locate(at.name).path)}
	if at.target != "" {
		paths = append(paths, sf.source.links.path(at.target))
	}
	return slices.Compact(paths)
}

// candidates gives the unlisted files that may hold a position's content: its own inode, and
// then the rotated copies and archives of its name, the newest first.
func (sf *strayFinder) candidates(at position) iter.Seq[*file] {
	return func(yield func(*file) bool) {
		own := sf.source.locate(at.name).path
		status, err := statPath(own)
		// A file that is still under its own name was taken out of `path` on purpose.
		leftOut := err == nil && sf.source.byInode[status.inode] == nil
		if leftOut && status.stamp.number == at.stamp.number {
			return
		}
		for _, path := range sf.realPaths(at) {
			e, found := sf.folder(filepath.Dir(path)).byNumber[at.stamp.number]
			if found && sf.source.byInode[e.inode] == nil && !yield(sf.file(at, e, compressionOf(at.name))) {
				return
			}
		}
		if leftOut {
			return
		}
		for _, e := range sf.rotations(at) {
			if !yield(sf.file(at, e, compressionOf(e.path))) {
				return
			}
		}
	}
}

func (sf *strayFinder) file(at position, e entry, c compression) *file {
	return &file{
		location: location{name: at.name, path: e.path}, compression: c, inode: e.inode, stamp: e.stamp,
		changed: earlier(sf.source.clock.now(), e.stamp.touchedAt()), departed: true,
	}
}

// rotations returns the unlisted files that are named as rotations of a position's file, the newest first.
func (sf *strayFinder) rotations(at position) (found []entry) {
	for _, path := range sf.realPaths(at) {
		entries := sf.folder(filepath.Dir(path)).entries
		first, _ := slices.BinarySearchFunc(entries, path, func(e entry, path string) int { return strings.Compare(e.path, path) })
		for _, e := range entries[first:] {
			if !strings.HasPrefix(e.path, path) {
				break
			}
			suffix := withoutCompression(e.path[len(path):])
			isRotation := e.path != path && rotatedSuffix.FindString(suffix) == suffix
			seen := slices.ContainsFunc(found, func(other entry) bool { return other.inode == e.inode })
			if isRotation && !seen && sf.source.byInode[e.inode] == nil {
				found = append(found, e)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b entry) int { return cmp.Compare(b.stamp.modified, a.stamp.modified) })
	return found
}

func (sf *strayFinder) folder(folder string) *unlisted {
	if known := sf.folders[folder]; known != nil {
		return known
	}
	u := &unlisted{byNumber: map[uint64]entry{}}
	names, _ := os.ReadDir(folder) // Whatever cannot be found is reported as gone.
	for _, name := range names {
		path := filepath.Join(folder, name.Name())
		if sf.source.byPath[path] != nil || !name.Type().IsRegular() {
			continue
		}
		if status, err := statPath(path); err == nil {
			e := entry{location: location{path: path}, status: status}
			u.entries, u.byNumber[status.stamp.number] = append(u.entries, e), e
		}
	}
	if sf.folders == nil {
		sf.folders = map[string]*unlisted{}
	}
	sf.folders[folder] = u
	return u
}

// matchStrays finishes files that were rotated out of `path` while no descriptor was held.
func (s *source) matchStrays(seekers []*track) error {
	finder := &strayFinder{source: s}
	var found []*track
	for _, t := range seekers {
		if t.file != nil || t.at.missingSince != 0 || t.loss == lossNone {
			continue
		}
		if err := s.matchStray(t, finder); err != nil {
			return err
		}
		if t.stray != nil {
			found = append(found, t)
		}
	}
	if s.scans == 1 {
		s.warnOfUnseenRotations(found, finder)
	}
	return nil
}

func (s *source) matchStray(t *track, finder *strayFinder) error {
	own := s.locate(t.at.name).path
	for f := range finder.candidates(t.at) {
		finished := t.at.is(complete) && f.stamp.sameWrites(t.at.stamp)
		if !finished {
			holds, err := s.holds(f, t.at)
			// Only the file itself must be readable; others are outside `path`.
			if err != nil && (f.stamp.number == t.at.stamp.number && f.compression == compressionOf(f.path) || !isUnreadable(err)) {
				return err
			}
			if !holds || err != nil {
				continue
			}
			s.log.Warn("a file was rotated to a name that path does not match; reading the rest of it", "file", own, "now", f.path)
			s.add(f)
			s.attach(t, f)
		} else {
			t.loss = lossNone
		}
		t.stray, t.replaced = f, isReplaced(own, f)
		return nil
	}
	return nil
}

// warnOfUnseenRotations names the files that came and went between two runs.
func (s *source) warnOfUnseenRotations(found []*track, finder *strayFinder) {
	known := map[inode]bool{}
	for _, t := range found {
		known[t.stray.inode] = true
	}
	var paths []string
	for _, t := range found {
		for _, e := range finder.rotations(t.at) {
			if !known[e.inode] && e.stamp.modified > t.stray.stamp.modified && e.stamp.size > 0 {
				paths, known[e.inode] = append(paths, e.path), true
			}
		}
	}
	s.warnOf(paths, "files were written and rotated since the last run, and are not read, as path does not match them; "+
		"to read them, add their names to path")
}
