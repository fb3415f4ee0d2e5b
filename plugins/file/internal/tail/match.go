package tail

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/file/internal/content"
	"tridentctl/plugins/file/internal/position"
)

// match gives each started partition the file that holds its content, if there is one.
func (s *source) match(ctx context.Context) error {
	for _, f := range s.files {
		f.admission = distinct
	}
	if err := s.inferEncodings(ctx); err != nil {
		return err
	}
	if err := s.verify(); err != nil {
		return err
	}
	if _, err := s.matchOwn(ctx, sameFile); err != nil {
		return err
	}
	if err := s.matchReplacements(); err != nil {
		return err
	}
	if s.follow {
		if err := s.holdBackCopies(ctx); err != nil {
			return err
		}
	}
	guessed, err := s.matchOwn(ctx, sameInode, sameName)
	if err != nil {
		return err
	}
	if err := s.matchByContent(ctx, s.unmatched(), guessed); err != nil {
		return err
	}
	if err := s.matchShortCopies(s.unmatched()); err != nil {
		return err
	}
	return s.matchSiblings(s.unmatched())
}

// verify detaches each partition from a file that has changed and no longer matches.
func (s *source) verify() error {
	for _, f := range s.files {
		if f.isNew() || f.verified && f.partition.shortEnd == nil {
			continue
		}
		part := f.partition
		holds, err := s.holds(f, part.at)
		if err != nil {
			return err
		}
		if f.verified = holds; !holds {
			f.backlog = 0
			s.detach(part)
		}
	}
	return nil
}

// unmatched returns the partitions whose file is gone or is unlisted. The furthest read
// come first, since a file that suits one of them also suits any prefix of it.
func (s *source) unmatched() []*partition {
	var unmatched []*partition
	for _, part := range s.partitions {
		if part.at.Started() && !part.expired && (part.file == nil || part.file.unlisted) {
			unmatched = append(unmatched, part)
		}
	}
	slices.SortFunc(unmatched, func(a, b *partition) int {
		return cmp.Or(cmp.Compare(b.at.Fingerprint.Offset, a.at.Fingerprint.Offset), strings.Compare(a.id, b.id))
	})
	return unmatched
}

// holds reports whether a file matches a position, without reading it if its stamp tells.
func (s *source) holds(f *file, at position.Position) (holds bool, err error) {
	as, err := s.settingsOf(at)
	switch {
	case err != nil, f.mismatched == at.Fingerprint:
		return false, err
	case f.stamp.SameWrites(at.Stamp) && (f.compression == compression.Bzip2 || f.compression == compression.XZ):
		// A position of version 1 in such a file is in its compressed bytes, so only the stamp can tell.
		return true, nil
	case f.head != nil && as.Encoding == s.Encoding && !at.Fingerprint.StartsLike(f.head):
		return false, nil
	case f.stamp == at.Stamp:
		return true, nil
	case f.isArchive() && f.stamp.SameWrites(at.Stamp):
		head, err := s.headAs(f, as)
		return at.Fingerprint.StartsLike(head), s.tolerateCutShort(f, err)
	}
	err = s.inspectAs(f, as, func(text *content.Text) error {
		_, holds, err = text.Reach(at.Fingerprint)
		return err
	})
	return holds, s.tolerateCutShort(f, err)
}

// tolerateCutShort passes over the error of an archive that may still be being written.
func (s *source) tolerateCutShort(f *file, err error) error {
	if errors.Is(err, content.ErrCutShort) && (s.follow || !s.settled(f, s.clock.now())) {
		f.admission = max(f.admission, mayInherit)
		return nil
	}
	return err
}

// matchKind is a way in which a position points at a file.
type matchKind uint8

const (
	sameFile matchKind = iota // its inode, with the name or the last write unchanged
	sameInode
	sameName
)

// matchOwn tries the files that positions point at, one kind of match after another. It
// returns the partitions that it matched.
func (s *source) matchOwn(ctx context.Context, kinds ...matchKind) (matched []*partition, err error) {
	unmatched := s.unmatched()
	if len(unmatched) == 0 {
		return nil, nil
	}
	byName, byNumber := map[string]*file{}, map[uint64]*file{}
	for _, f := range s.candidates() {
		byName[f.Name], byNumber[f.stamp.Number] = f, f
	}
	for _, kind := range kinds {
		for _, part := range unmatched {
			f := byName[part.at.Name]
			if kind != sameName && (f == nil || f.stamp.Number != part.at.Stamp.Number) {
				f = byNumber[part.at.Stamp.Number]
			}
			if part.file != nil || f == nil || !f.isNew() || part.pointsAt(f) != (kind == sameFile) {
				continue
			}
			holds, err := s.holds(f, part.at)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			if holds {
				s.attach(part, f)
				matched = append(matched, part)
			}
		}
	}
	if s.scans == 1 {
		s.warnOfEdits(matched)
	}
	return matched, nil
}

func (part *partition) pointsAt(f *file) bool {
	return f.stamp.Number == part.at.Stamp.Number && (f.Name == part.at.Name || f.stamp.SameWrites(part.at.Stamp))
}

// candidates returns the files that a position could pass to. Unlisted ones come first,
// since an archive of such a file can only take over from it.
func (s *source) candidates() []*file {
	var unlisted, listed []*file
	for _, f := range s.newFiles() {
		switch {
		case f.admission == duplicate:
		case f.unlisted:
			unlisted = append(unlisted, f)
		default:
			listed = append(listed, f)
		}
	}
	return append(unlisted, listed...)
}

// newFiles returns the files that hold something, of which nothing has been read.
func (s *source) newFiles() []*file {
	var files []*file
	for _, f := range s.files {
		if f.isNew() && f.stamp.Size > 0 && s.byInode[f.inode] == f {
			files = append(files, f)
		}
	}
	return files
}
