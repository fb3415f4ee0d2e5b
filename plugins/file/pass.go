package file

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"
)

// passing is the choice of files for positions that point at none.
type passing struct {
	*source
	suits    map[mark][]*file
	yielding map[*file]bool // matched by a guess: an inode or a name may have been reused
}

// matchByContent passes each position to one new file that matches it.
func (s *source) matchByContent(ctx context.Context, seekers, guessed []*track) error {
	candidates := s.heirs()
	if len(seekers) == 0 || len(candidates)+len(guessed) == 0 {
		return nil
	}
	p := passing{source: s, suits: map[mark][]*file{}, yielding: map[*file]bool{}}
	for _, t := range guessed {
		candidates, p.yielding[t.file] = append(candidates, t.file), true
	}
	bySettings := map[*settings][]*track{}
	for _, t := range slices.Concat(seekers, guessed) {
		as, err := s.settingsOf(t.at)
		if err != nil {
			return err
		}
		if as.encoding == s.encoding {
			as = s.settings
		}
		bySettings[as] = append(bySettings[as], t)
	}
	for as, tracks := range bySettings {
		index := newMarkIndex(tracks)
		for _, f := range candidates {
			marks, err := s.marksIn(f, as, index)
			if err := cmp.Or(s.excuse(f, err), ctx.Err()); err != nil {
				return err
			}
			for _, m := range marks {
				p.suits[m] = append(p.suits[m], f)
			}
		}
	}
	for _, t := range seekers {
		p.place(t)
	}
	return nil
}

func (p passing) place(t *track) {
	if t.file != nil && !t.atEnd() {
		// What is left of the departed file decides whether these continue it.
		for _, f := range p.suits[t.at.mark] {
			f.verdict = max(f.verdict, heir)
		}
		return
	}
	if f := p.free(t.at.mark); f != nil {
		p.attach(t, f)
		return
	}
	for _, f := range p.suits[t.at.mark] {
		if !p.yielding[f] || f.track == nil {
			continue
		}
		if other := p.free(f.track.at.mark); other != nil {
			p.attach(f.track, other)
		} else if !p.outranks(t, f.track) {
			continue
		}
		p.yielding[f] = false
		p.attach(t, f)
		return
	}
}

// outranks reports whether t has the better claim to the file that holder was guessed to have.
func (p passing) outranks(t, holder *track) bool {
	return t.at.missingSince == 0 && t.at.mark.offset > holder.at.mark.offset &&
		(holder.at.missingSince != 0 || holder.file.isArchive() || p.wasTruncated(t))
}

func (p passing) free(m mark) *file {
	files := p.suits[m]
	// Many files may be identical, so those taken for good are not looked at again.
	for len(files) > 0 && !files[0].isNew() && !p.yielding[files[0]] {
		files = files[1:]
	}
	if p.suits[m] = files; len(files) > 0 && files[0].isNew() {
		return files[0]
	}
	return nil
}

// wasTruncated reports whether a track's own file is still in place, with other content.
func (s *source) wasTruncated(t *track) bool {
	own := s.byPath[s.locate(t.at.name).path]
	return t.file == nil && own != nil && own.stamp.number == t.at.stamp.number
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
func (s *source) marksIn(f *file, as *settings, index markIndex) (found []mark, err error) {
	head, err := s.headAs(f, as)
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
	err = s.inspectAs(f, as, func(t *text) error {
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
