package tail

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/glob"
	"tridentctl/plugins/file/internal/identity"
	"tridentctl/plugins/file/internal/position"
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
	part := f.partition
	switch {
	case part == nil, f.backlog > 0 && f.isNew():
	case part.atEnd():
		part.loss = lossNone
	case part.at.Started():
		part.loss = lossCertain
	case f.stamp.Size > 0 && !s.hasArchive(f):
		s.log.Warn("a file vanished before it was read", "file", f.Path)
	}
}

func (s *source) hasArchive(f *file) bool {
	return slices.ContainsFunc(compression.Kinds[:], func(c compression.Kind) bool { return s.byPath[f.Path+string(c)] != nil })
}

// isLeftOut reports whether a partition's file is still in place, though `path` no longer matches it.
func (s *source) isLeftOut(part *partition) bool {
	status, err := disk.Stat(s.locate(part.at.Name).Path)
	return err == nil && status.Stamp.Number == part.at.Stamp.Number && s.byInode[status.Inode] == nil
}

// reviewOrphans reports the partitions that have lost their file, and expires those that lost it long ago.
func (s *source) reviewOrphans() {
	s.orphans = s.orphans[:0]
	for _, part := range s.partitions {
		if part.file == nil {
			s.orphans = append(s.orphans, part)
		}
	}
	if len(s.orphans) == 0 {
		return
	}
	slices.SortFunc(s.orphans, func(a, b *partition) int {
		return cmp.Or(cmp.Compare(b.at.MissingSince, a.at.MissingSince), strings.Compare(a.id, b.id))
	})
	s.reportLosses()
	s.expire()
}

func (s *source) reportLosses() {
	var gone, replaced, leftOut []string
	for _, part := range s.orphans {
		if part.at.MissingSince != 0 || part.loss == lossReported || part.loss == lossNone {
			continue
		}
		path := s.locate(part.at.Name).Path
		successor := s.byPath[path]
		switch {
		case s.isLeftOut(part):
			leftOut = append(leftOut, path)
		case part.loss == lossCertain || !part.at.Is(position.Complete):
			s.log.Warn("a file vanished or was overwritten before all of it was read", "file", path, "lines_read", part.at.Cursor.Line)
		case successor != nil && (successor.isNew() || !glob.HasRotatedSuffix(path)):
			replaced = append(replaced, path)
		case compression.Of(path) != compression.None || part.at.Name != position.FirstName(part.id) || successor != nil:
			// The usual end of a rotated file.
		default:
			gone = append(gone, path)
		}
		part.loss = lossReported
	}
	s.warnOf(replaced, "files were truncated or replaced and are read from their start; lines that the old version had too are counted twice, "+
		"and any that it gained since it was last read are lost, as path matches no copy of it")
	s.warnOf(leftOut, "path no longer matches files that were read; their rows stay in the results")
	s.warnOf(gone, "files are gone; anything added to them since they were last read is lost")
}

func (s *source) expire() {
	inUse := map[string]bool{}
	for _, f := range s.files {
		inUse[filepath.Dir(f.Name)] = true
	}
	now, count := s.clock.now(), 0
	for _, part := range s.orphans {
		if part.at.MissingSince == 0 {
			continue
		}
		keep := keepUnmounted
		if inUse[filepath.Dir(part.at.Name)] {
			if keep, count = keepMissing, count+1; count > crowdedMissing {
				keep = keepCrowded
			}
		}
		missing := now.Sub(time.Unix(part.at.MissingSince, 0))
		part.expired = part.expired || missing >= keep && !s.isLeftOut(part)
		if missing >= unlistedGrace {
			part.recent = recentText{}
		}
	}
}

// mayBeEdited reports whether a file was written to without growing, in a part that its fingerprint does not cover.
func mayBeEdited(part *partition) bool {
	was, is := part.at.Stamp, part.file.stamp
	return part.at.Name == part.file.Name && part.at.Fingerprint.Offset > 2*identity.WindowBytes && is.Size == was.Size && is.Modified != was.Modified
}

func (s *source) warnOfEdits(partitions []*partition) {
	var paths []string
	for _, part := range partitions {
		if mayBeEdited(part) {
			paths = append(paths, part.file.Path)
		}
	}
	s.warnOf(paths, "files were modified but start and end as before, so they are not read again; "+
		"to count edits in the middle, run `tridentctl state rebuild` on the states that they feed")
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
