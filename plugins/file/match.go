package file

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
)

// match gives each started track the file that holds its content, if there is one.
func (s *source) match(ctx context.Context) error {
	for _, f := range s.files {
		f.verdict = distinct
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
		if err := s.screen(ctx); err != nil {
			return err
		}
	}
	guessed, err := s.matchOwn(ctx, sameInode, sameName)
	if err != nil {
		return err
	}
	if err := s.matchByContent(ctx, s.seekers(), guessed); err != nil {
		return err
	}
	if err := s.matchShortCopies(s.seekers()); err != nil {
		return err
	}
	return s.matchStrays(s.seekers())
}

// verify parts each track from a file that has changed and no longer matches.
func (s *source) verify() error {
	for _, f := range s.files {
		if f.isNew() || f.verified && f.track.clipped == nil {
			continue
		}
		t := f.track
		holds, err := s.holds(f, t.at)
		if err != nil {
			return err
		}
		if f.verified = holds; !holds {
			f.backlog = 0
			s.detach(t)
		}
	}
	return nil
}

// seekers returns the tracks whose file is gone or has departed. The furthest read
// come first, since a file that suits one of them also suits any prefix of it.
func (s *source) seekers() []*track {
	var seekers []*track
	for _, t := range s.tracks {
		if t.at.started() && !t.expired && (t.file == nil || t.file.departed) {
			seekers = append(seekers, t)
		}
	}
	slices.SortFunc(seekers, func(a, b *track) int {
		return cmp.Or(cmp.Compare(b.at.mark.offset, a.at.mark.offset), strings.Compare(a.id, b.id))
	})
	return seekers
}

// holds reports whether a file matches a position, without reading it if its stamp tells.
func (s *source) holds(f *file, at position) (holds bool, err error) {
	as, err := s.settingsOf(at)
	switch {
	case err != nil, f.refuted == at.mark:
		return false, err
	case f.stamp.sameWrites(at.stamp) && (f.compression == bzipped || f.compression == xzipped):
		// A position of version 1 in such a file is in its compressed bytes, so only the stamp can tell.
		return true, nil
	case f.head != nil && as.encoding == s.encoding && !at.mark.startsLike(f.head):
		return false, nil
	case f.stamp == at.stamp:
		return true, nil
	case f.isArchive() && f.stamp.sameWrites(at.stamp):
		head, err := s.headAs(f, as)
		return at.mark.startsLike(head), s.excuse(f, err)
	}
	err = s.inspectAs(f, as, func(t *text) error {
		_, holds, err = t.reach(at.mark)
		return err
	})
	return holds, s.excuse(f, err)
}

// excuse passes over the error of an archive that may still be being written.
func (s *source) excuse(f *file, err error) error {
	if errors.Is(err, errCutShort) && (s.follow || !s.settled(f, s.clock.now())) {
		f.verdict = max(f.verdict, heir)
		return nil
	}
	return err
}

// kinship is a way in which a position points at a file.
type kinship uint8

const (
	sameFile kinship = iota // its inode, with the name or the last write unchanged
	sameInode
	sameName
)

// matchOwn tries the files that positions point at, one kinship after another. It
// returns the tracks that it matched.
func (s *source) matchOwn(ctx context.Context, kinships ...kinship) (matched []*track, err error) {
	seekers := s.seekers()
	if len(seekers) == 0 {
		return nil, nil
	}
	byName, byNumber := map[string]*file{}, map[uint64]*file{}
	for _, f := range s.heirs() {
		byName[f.name], byNumber[f.stamp.number] = f, f
	}
	for _, kin := range kinships {
		for _, t := range seekers {
			f := byName[t.at.name]
			if kin != sameName && (f == nil || f.stamp.number != t.at.stamp.number) {
				f = byNumber[t.at.stamp.number]
			}
			if t.file != nil || f == nil || !f.isNew() || t.pointsAt(f) != (kin == sameFile) {
				continue
			}
			holds, err := s.holds(f, t.at)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			if holds {
				s.attach(t, f)
				matched = append(matched, t)
			}
		}
	}
	if s.scans == 1 {
		s.warnOfEdits(matched)
	}
	return matched, nil
}

func (t *track) pointsAt(f *file) bool {
	return f.stamp.number == t.at.stamp.number && (f.name == t.at.name || f.stamp.sameWrites(t.at.stamp))
}

// heirs returns the files that a position could pass to. Departed ones come first,
// since an archive of such a file can only take over from it.
func (s *source) heirs() []*file {
	var departed, listed []*file
	for _, f := range s.newFiles() {
		switch {
		case f.verdict == duplicate:
		case f.departed:
			departed = append(departed, f)
		default:
			listed = append(listed, f)
		}
	}
	return append(departed, listed...)
}

// newFiles returns the files that hold something, of which nothing has been read.
func (s *source) newFiles() []*file {
	var files []*file
	for _, f := range s.files {
		if f.isNew() && f.stamp.size > 0 && s.byInode[f.inode] == f {
			files = append(files, f)
		}
	}
	return files
}
