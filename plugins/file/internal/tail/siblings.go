package tail

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/glob"
	"tridentctl/plugins/file/internal/position"
)

// siblingFinder looks for files that were rotated to a name that `path` does not match, in
// the folder that they were in. It reads each folder once.
type siblingFinder struct {
	source  *source
	folders map[string]*siblings
	failure error // the first that may have hidden a candidate
}

func (sf *siblingFinder) note(err error) {
	if disk.IsFailure(err) {
		sf.failure = cmp.Or(sf.failure, err)
	}
}

// siblings is the regular files of a folder that `path` does not match.
type siblings struct {
	entries  []entry // in order of path
	byNumber map[uint64]entry
}

func (s *source) locate(name string) disk.Location { return s.patterns[0].Locate(name) }

// realPaths returns where a position's file may have been, behind any links.
func (sf *siblingFinder) realPaths(at position.Position) []string {
	paths := []string{disk.FollowLinks(sf.source.locate(at.Name).Path)}
	if at.Target != "" {
		paths = append(paths, sf.source.links.Path(at.Target))
	}
	return slices.Compact(paths)
}

// find returns the candidate that holds a position's content, or nil if there surely is none.
// One that isKnown is taken without reading it.
func (sf *siblingFinder) find(at position.Position, isKnown func(*file) bool) (*file, error) {
	var unreadable []string
	for f := range sf.candidates(at) {
		if isKnown(f) {
			return f, nil
		}
		holds, err := sf.source.holds(f, at)
		isOriginal := f.stamp.Number == at.Stamp.Number && f.compression == compression.Of(f.Path)
		switch {
		case err == nil && holds:
			return f, nil
		case err == nil:
		case isOriginal || errors.Is(err, errMoved) || disk.IsFailure(err):
			return nil, err
		default: // It is outside `path`, so it need not be readable.
			unreadable = append(unreadable, f.Path)
		}
	}
	if sf.failure != nil {
		return nil, fmt.Errorf("looking for a rotated copy of %s: %w", sf.source.locate(at.Name).Path, sf.failure)
	}
	sf.source.warnOf(unreadable, "files are named as rotated copies of one that was being read, but are damaged or may not be read")
	return nil, nil
}

// candidates gives the unlisted files that may hold a position's content: its own inode, and
// then the rotated copies and archives of its name, the newest first.
func (sf *siblingFinder) candidates(at position.Position) iter.Seq[*file] {
	return func(yield func(*file) bool) {
		own := sf.source.locate(at.Name).Path
		status, err := disk.Stat(own)
		if sf.note(err); disk.IsFailure(err) {
			return
		}
		// A file that is still under its own name was taken out of `path` on purpose.
		leftOut := err == nil && sf.source.byInode[status.Inode] == nil
		if leftOut && status.Stamp.Number == at.Stamp.Number {
			return
		}
		for _, path := range sf.realPaths(at) {
			e, found := sf.folder(filepath.Dir(path)).byNumber[at.Stamp.Number]
			if found && sf.source.byInode[e.Inode] == nil && !yield(sf.file(at, e, compression.Of(at.Name))) {
				return
			}
		}
		if leftOut {
			return
		}
		for _, e := range sf.rotations(at) {
			if !yield(sf.file(at, e, compression.Of(e.Path))) {
				return
			}
		}
	}
}

func (sf *siblingFinder) file(at position.Position, e entry, c compression.Kind) *file {
	return &file{
		Location: disk.Location{Name: at.Name, Path: e.Path}, compression: c, hasIndex: sf.source.Input.NeedsIndex(), inode: e.Inode, stamp: e.Stamp,
		changed: earlier(sf.source.clock.now(), e.Stamp.ChangedAt()), unlisted: true,
	}
}

// rotations returns the unlisted files that are named as rotations of a position's file, the newest first.
func (sf *siblingFinder) rotations(at position.Position) (found []entry) {
	for _, path := range sf.realPaths(at) {
		entries := sf.folder(filepath.Dir(path)).entries
		first, _ := slices.BinarySearchFunc(entries, path, func(e entry, path string) int { return strings.Compare(e.Path, path) })
		for _, e := range entries[first:] {
			if !strings.HasPrefix(e.Path, path) {
				break
			}
			suffix := compression.Trim(e.Path[len(path):])
			isRotation := e.Path != path && glob.RotatedSuffix.FindString(suffix) == suffix
			seen := slices.ContainsFunc(found, func(other entry) bool { return other.Inode == e.Inode })
			if isRotation && !seen && sf.source.byInode[e.Inode] == nil {
				found = append(found, e)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b entry) int { return cmp.Compare(b.Stamp.Modified, a.Stamp.Modified) })
	return found
}

func (sf *siblingFinder) folder(folder string) *siblings {
	if known := sf.folders[folder]; known != nil {
		return known
	}
	u := &siblings{byNumber: map[uint64]entry{}}
	names, err := disk.ReadFolder(folder)
	sf.note(err)
	for _, name := range names {
		path := filepath.Join(folder, name.Name())
		if sf.source.byPath[path] != nil || !name.Type().IsRegular() {
			continue
		}
		status, err := disk.Stat(path)
		if sf.note(err); err == nil {
			e := entry{Location: disk.Location{Path: path}, Status: status}
			u.entries, u.byNumber[status.Stamp.Number] = append(u.entries, e), e
		}
	}
	if sf.folders == nil {
		sf.folders = map[string]*siblings{}
	}
	sf.folders[folder] = u
	return u
}

// matchSiblings finishes files that were rotated out of `path` while no descriptor was held.
func (s *source) matchSiblings(unmatched []*partition) error {
	finder := &siblingFinder{source: s}
	var found []*partition
	for _, part := range unmatched {
		if part.file != nil || part.at.MissingSince != 0 || part.loss == lossNone {
			continue
		}
		if err := s.matchSibling(part, finder); err != nil {
			return err
		}
		if part.sibling != nil {
			found = append(found, part)
		}
	}
	if s.scans == 1 {
		s.warnOfUnseenRotations(found, finder)
	}
	return nil
}

func (s *source) matchSibling(part *partition, finder *siblingFinder) error {
	isFinished := func(f *file) bool { return part.at.Is(position.Complete) && f.stamp.SameWrites(part.at.Stamp) }
	f, err := finder.find(part.at, isFinished)
	if f == nil {
		return err
	}
	own := s.locate(part.at.Name).Path
	if isFinished(f) {
		part.loss = lossNone
	} else {
		s.log.Warn("a file was rotated to a name that path does not match; reading the rest of it", "file", own, "now", f.Path)
		s.add(f)
		s.attach(part, f)
	}
	part.sibling, part.replaced = f, isReplaced(own, f)
	return nil
}

// warnOfUnseenRotations names the files that came and went between two runs.
func (s *source) warnOfUnseenRotations(found []*partition, finder *siblingFinder) {
	known := map[disk.Inode]bool{}
	for _, part := range found {
		known[part.sibling.inode] = true
	}
	var paths []string
	for _, part := range found {
		for _, e := range finder.rotations(part.at) {
			if !known[e.Inode] && e.Stamp.Modified > part.sibling.stamp.Modified && e.Stamp.Size > 0 {
				paths, known[e.Inode] = append(paths, e.Path), true
			}
		}
	}
	s.warnOf(paths, "files were written and rotated since the last run, and are not read, as path does not match them; "+
		"to read them, add their names to path")
}
