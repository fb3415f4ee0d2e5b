package file

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// How long a position outlives its file, in case that comes back.
const (
	keepMissing = 7 * 24 * time.Hour
	// keepUnmounted applies if nothing else matches in the file's folder either.
	keepUnmounted = 90 * 24 * time.Hour
	// Past crowdedMissing positions of the first kind, the oldest are kept for keepCrowded only.
	crowdedMissing = 10_000
	keepCrowded    = time.Hour
)

// loss is what is known of unread input in a file that has gone.
type loss uint8

const (
	lossUnknown loss = iota
	lossNone
	lossCertain
	lossReported
)

// noteVanished records what went with a file that can no longer be reached.
func (s *source) noteVanished(f *file) {
	t := f.track
	switch {
	case t == nil, f.backlog > 0 && f.isNew():
	case t.atEnd():
		t.loss = lossNone
	case t.at.started():
		t.loss = lossCertain
	case f.stamp.size > 0 && !s.hasArchive(f):
		s.log.Warn("a file vanished before it was read", "file", f.path)
	}
}

func (s *source) hasArchive(f *file) bool {
	return slices.ContainsFunc(compressions[:], func(c compression) bool { return s.byPath[f.path+string(c)] != nil })
}

// isLeftOut reports whether a track's file is still in place, though `path` no longer matches it.
func (s *source) isLeftOut(t *track) bool {
	status, err := statPath(s.locate(t.at.name).path)
	return err == nil && status.stamp.number == t.at.stamp.number && s.byInode[status.inode] == nil
}

// review reports the tracks that have lost their file, and expires those that lost it long ago.
func (s *source) review() {
	s.orphans = s.orphans[:0]
	for _, t := range s.tracks {
		if t.file == nil {
			s.orphans = append(s.orphans, t)
		}
	}
	if len(s.orphans) == 0 {
		return
	}
	slices.SortFunc(s.orphans, func(a, b *track) int {
		return cmp.Or(cmp.Compare(b.at.missingSince, a.at.missingSince), strings.Compare(a.id, b.id))
	})
	s.reportLosses()
	s.expire()
}

func (s *source) reportLosses() {
	var gone, replaced, leftOut []string
	for _, t := range s.orphans {
		if t.at.missingSince != 0 || t.loss == lossReported || t.loss == lossNone {
			continue
		}
		path := s.locate(t.at.name).path
		successor := s.byPath[path]
		switch {
		case s.isLeftOut(t):
			leftOut = append(leftOut, path)
		case t.loss == lossCertain || !t.at.is(complete):
			s.log.Warn("a file vanished or was overwritten before all of it was read", "file", path, "lines_read", t.at.cursor.Line)
		case successor != nil && (successor.isNew() || !hasRotatedSuffix(path)):
			replaced = append(replaced, path)
		case compressionOf(path) != uncompressed || t.at.name != firstName(t.id) || successor != nil:
			// The usual end of a rotated file.
		default:
			gone = append(gone, path)
		}
		t.loss = lossReported
	}
	s.warnOf(replaced, "files were truncated or replaced and are read from their start; lines that the old version had too are counted twice, "+
		"and any that it gained since it was last read are lost, as path matches no copy of it")
	s.warnOf(leftOut, "path no longer matches files that were read; their rows stay in the results")
	s.warnOf(gone, "files are gone; anything added to them since they were last read is lost")
}

func (s *source) expire() {
	inUse := map[string]bool{}
	for _, f := range s.files {
		inUse[filepath.Dir(f.name)] = true
	}
	now, count := s.clock.now(), 0
	for _, t := range s.orphans {
		if t.at.missingSince == 0 {
			continue
		}
		keep := keepUnmounted
		if inUse[filepath.Dir(t.at.name)] {
			if keep, count = keepMissing, count+1; count > crowdedMissing {
				keep = keepCrowded
			}
		}
		missing := now.Sub(time.Unix(t.at.missingSince, 0))
		t.expired = t.expired || missing >= keep && !s.isLeftOut(t)
		if missing >= linger {
			t.recent = recentText{}
		}
	}
}

// mayBeEdited reports whether a file was written to without growing, in a part that its mark does not cover.
func mayBeEdited(t *track) bool {
	was, is := t.at.stamp, t.file.stamp
	return t.at.name == t.file.name && t.at.mark.offset > 2*windowBytes && is.size == was.size && is.modified != was.modified
}

func (s *source) warnOfEdits(tracks []*track) {
	var paths []string
	for _, t := range tracks {
		if mayBeEdited(t) {
			paths = append(paths, t.file.path)
		}
	}
	s.warnOf(paths, "files were modified but start and end as before, so they are not read again; "+
		"to count edits in the middle, run `tridentctl state reset`, which reads all input again and loses what came from input that is gone")
}

// warnOf gives one warning for many files.
func (s *source) warnOf(paths []string, message string) {
	const shown = 10
	if len(paths) == 0 {
		return
	}
	slices.Sort(paths)
	attributes := []any{"files", strings.Join(paths[:min(len(paths), shown)], ", ")}
	if len(paths) > shown {
		attributes = append(attributes, "more", len(paths)-shown)
	}
	s.log.Warn(message, attributes...)
}
