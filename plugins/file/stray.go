package file

import (
	"os"
	"path/filepath"
)

// strayFinder looks for files that were renamed, within their folder, to something
// that `path` does not match. It reads each folder once.
type strayFinder struct {
	source  *source
	folders map[string]map[uint64]entry
}

func (s *source) locate(name string) location { return s.patterns[0].locate(name) }

// find returns the unlisted file that a position was taken from, or nil.
func (sf *strayFinder) find(at position) *file {
	own := sf.source.locate(at.name)
	folder := filepath.Dir(own.path)
	if sf.folders[folder] == nil {
		if sf.folders == nil {
			sf.folders = map[string]map[uint64]entry{}
		}
		sf.folders[folder] = sf.unlisted(folder)
	}
	e, found := sf.folders[folder][at.stamp.number]
	// Under its own name, the file was taken out of `path` on purpose.
	if !found || e.path == own.path || sf.source.byInode[e.inode] != nil {
		return nil
	}
	return &file{
		location: location{name: at.name, path: e.path}, inode: e.inode, stamp: e.stamp,
		changed: earlier(sf.source.clock.now(), e.stamp.touchedAt()), departed: true,
	}
}

func (sf *strayFinder) unlisted(folder string) map[uint64]entry {
	entries := map[uint64]entry{}
	names, _ := os.ReadDir(folder) // Whatever cannot be found is reported as gone.
	for _, name := range names {
		path := filepath.Join(folder, name.Name())
		if sf.source.byPath[path] != nil || !name.Type().IsRegular() {
			continue
		}
		if status, err := statPath(path); err == nil {
			entries[status.stamp.number] = entry{location{path: path}, status}
		}
	}
	return entries
}

// matchStrays finishes files that were rotated out of `path` while no descriptor was held.
func (s *source) matchStrays(seekers []*track) error {
	finder := strayFinder{source: s}
	for _, t := range seekers {
		if t.file != nil || t.at.missingSince != 0 {
			continue
		}
		f := finder.find(t.at)
		if f == nil {
			continue
		}
		if t.at.is(complete) && f.stamp.sameWrites(t.at.stamp) {
			t.loss = lossNone
			continue
		}
		holds, err := s.holds(f, t.at)
		if err != nil {
			return err
		}
		if holds {
			s.log.Warn("a file was renamed to something that path does not match; reading the rest of it",
				"file", s.locate(f.name).path, "now", f.path)
			s.add(f)
			s.attach(t, f)
		}
	}
	return nil
}
