package file

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// match gives each started track the file that holds its content, if there is one.
func (s *source) match(ctx context.Context) error {
	if err := s.verify(); err != nil {
		return err
	}
	seekers := s.seekers()
	if len(seekers) == 0 {
		return nil
	}
	guessed, err := s.matchOwn(ctx, seekers)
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
		f.undecided = false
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
	switch {
	case f.refuted == at.mark, f.head != nil && !at.mark.startsLike(f.head):
		return false, nil
	case f.stamp == at.stamp:
		return true, nil
	case f.isArchive() && f.stamp.sameWrites(at.stamp):
		head, err := s.head(f)
		return at.mark.startsLike(head), s.excuse(f, err)
	}
	err = s.inspect(f, func(t *text) error {
		_, holds, err = t.reach(at.mark)
		return err
	})
	return holds, s.excuse(f, err)
}

// excuse passes over the error of an archive that may still be being written.
func (s *source) excuse(f *file, err error) error {
	if errors.Is(err, errCutShort) && (s.follow || !s.settled(f, s.clock.now())) {
		f.undecided = true
		return nil
	}
	return err
}

// matchOwn tries the files that a position points at: by name and inode, then by
// inode, then by name. It returns the tracks whose match another may better.
func (s *source) matchOwn(ctx context.Context, seekers []*track) (guessed []*track, err error) {
	byName, byNumber := map[string]*file{}, map[uint64]*file{}
	for _, f := range s.files {
		if f.isNew() && s.byInode[f.inode] == f {
			byNumber[f.stamp.number] = f
			if !f.departed {
				byName[f.name] = f
			}
		}
	}
	var edited []string
	for round := range 3 {
		for _, t := range seekers {
			f := byName[t.at.name]
			both := f != nil && f.stamp.number == t.at.stamp.number
			if round == 1 {
				f = byNumber[t.at.stamp.number]
			}
			if t.file != nil || f == nil || !f.isNew() || both != (round == 0) {
				continue
			}
			holds, err := s.holds(f, t.at)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			if !holds {
				continue
			}
			s.attach(t, f)
			if !both && !f.stamp.sameWrites(t.at.stamp) {
				guessed = append(guessed, t)
			}
			if s.scans == 1 && mayBeEdited(t) {
				edited = append(edited, f.path)
			}
		}
	}
	s.warnOfEdits(edited)
	return guessed, nil
}

// matchByContent passes each position to one new file that matches it. A track
// that was matched by a guess gives way, if it has somewhere else to go.
func (s *source) matchByContent(ctx context.Context, seekers, guessed []*track) error {
	candidates := s.newFiles()
	if len(seekers) == 0 || len(candidates) == 0 {
		return nil
	}
	index := newMarkIndex(slices.Concat(seekers, guessed))
	yielding := map[*file]bool{}
	for _, t := range guessed {
		candidates, yielding[t.file] = append(candidates, t.file), true
	}
	suits := map[mark][]*file{}
	for _, f := range candidates {
		marks, err := s.marksIn(f, index)
		if err := cmp.Or(s.excuse(f, err), ctx.Err()); err != nil {
			return err
		}
		for _, m := range marks {
			suits[m] = append(suits[m], f)
		}
	}
	free := func(m mark) *file {
		files := suits[m]
		for len(files) > 0 && !files[0].isNew() && !yielding[files[0]] {
			files = files[1:]
		}
		if suits[m] = files; len(files) > 0 && files[0].isNew() {
			return files[0]
		}
		return nil
	}
	for _, t := range seekers {
		f := free(t.at.mark)
		if t.file != nil && !t.atEnd() {
			// What is left of the departed file decides whether these continue it.
			for _, f := range suits[t.at.mark] {
				f.undecided = true
			}
			continue
		}
		for i := 0; f == nil && i < len(suits[t.at.mark]); i++ {
			if taken := suits[t.at.mark][i]; yielding[taken] {
				if other := free(taken.track.at.mark); other != nil {
					s.attach(taken.track, other)
					f, yielding[taken] = taken, false
				}
			}
		}
		if f != nil {
			s.attach(t, f)
		}
	}
	return nil
}

// newFiles returns the files that a position could pass to.
func (s *source) newFiles() []*file {
	var files []*file
	for _, f := range s.files {
		if f.isNew() && f.stamp.size > 0 && s.byInode[f.inode] == f {
			files = append(files, f)
		}
	}
	return files
}

// markIndex finds marks by the length and the hash of their first window.
type markIndex map[int]map[uint64]map[mark]bool

func newMarkIndex(tracks []*track) markIndex {
	index := markIndex{}
	for _, t := range tracks {
		m := t.at.mark
		if index[m.headBytes()] == nil {
			index[m.headBytes()] = map[uint64]map[mark]bool{}
		}
		byHead := index[m.headBytes()]
		if byHead[m.head] == nil {
			byHead[m.head] = map[mark]bool{}
		}
		byHead[m.head][m] = true
	}
	return index
}

// marksIn returns the marks that a file matches, in one pass over it at most.
func (s *source) marksIn(f *file, index markIndex) (found []mark, err error) {
	head, err := s.head(f)
	if err != nil {
		return nil, err
	}
	var likely []mark
	for n, byHead := range index {
		if n <= len(head) {
			likely = slices.AppendSeq(likely, maps.Keys(byHead[xxh3.Hash(head[:n])]))
		}
	}
	if len(likely) == 0 {
		return nil, nil
	}
	slices.SortFunc(likely, func(a, b mark) int { return cmp.Compare(a.offset, b.offset) })
	err = s.inspect(f, func(t *text) error {
		for _, m := range likely {
			tail, err := t.seek(m.offset)
			if err != nil || t.offset < m.offset {
				return err
			}
			if xxh3.Hash(tail) == m.tail && m != f.refuted {
				found = append(found, m)
			}
		}
		return nil
	})
	return found, err
}
