package tail

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"tridentctl/plugins/file/internal/content"
	"tridentctl/plugins/file/internal/identity"
	"tridentctl/plugins/file/internal/settings"
)

// assignment is the choice of files for positions that point at none.
type assignment struct {
	*source
	suits     map[identity.Fingerprint][]*file
	tentative map[*file]bool // matched by a guess: an inode or a name may have been reused
}

// matchByContent passes each position to one new file that matches it.
func (s *source) matchByContent(ctx context.Context, unmatched, guessed []*partition) error {
	candidates := s.candidates()
	if len(unmatched) == 0 || len(candidates)+len(guessed) == 0 {
		return nil
	}
	p := assignment{source: s, suits: map[identity.Fingerprint][]*file{}, tentative: map[*file]bool{}}
	for _, part := range guessed {
		candidates, p.tentative[part.file] = append(candidates, part.file), true
	}
	bySettings := map[*settings.Settings][]*partition{}
	for _, part := range slices.Concat(unmatched, guessed) {
		as, err := s.settingsOf(part.at)
		if err != nil {
			return err
		}
		if as.Encoding == s.Encoding {
			as = s.Settings
		}
		bySettings[as] = append(bySettings[as], part)
	}
	for as, partitions := range bySettings {
		index := newFingerprintIndex(partitions)
		for _, f := range candidates {
			fingerprints, err := s.fingerprintsIn(f, as, index)
			if err := cmp.Or(s.tolerateCutShort(f, err), ctx.Err()); err != nil {
				return err
			}
			for _, m := range fingerprints {
				p.suits[m] = append(p.suits[m], f)
			}
		}
	}
	for _, part := range unmatched {
		p.place(part)
	}
	return nil
}

func (p assignment) place(part *partition) {
	if part.file != nil && !part.atEnd() {
		// What is left of the unlisted file decides whether these continue it.
		for _, f := range p.suits[part.at.Fingerprint] {
			f.admission = max(f.admission, mayInherit)
		}
		return
	}
	if f := p.free(part.at.Fingerprint); f != nil {
		p.attach(part, f)
		return
	}
	for _, f := range p.suits[part.at.Fingerprint] {
		if !p.tentative[f] || f.partition == nil {
			continue
		}
		if other := p.free(f.partition.at.Fingerprint); other != nil {
			p.attach(f.partition, other)
		} else if !p.outranks(part, f.partition) {
			continue
		}
		p.tentative[f] = false
		p.attach(part, f)
		return
	}
}

// outranks reports whether part has the better claim to the file that owner was guessed to have.
func (p assignment) outranks(part, owner *partition) bool {
	return part.at.MissingSince == 0 && part.at.Fingerprint.Offset > owner.at.Fingerprint.Offset &&
		(owner.at.MissingSince != 0 || owner.file.isArchive() || p.wasTruncated(part))
}

func (p assignment) free(m identity.Fingerprint) *file {
	files := p.suits[m]
	// Many files may be identical, so those taken for good are not looked at again.
	for len(files) > 0 && !files[0].isNew() && !p.tentative[files[0]] {
		files = files[1:]
	}
	if p.suits[m] = files; len(files) > 0 && files[0].isNew() {
		return files[0]
	}
	return nil
}

// wasTruncated reports whether a partition's own file is still in place, with other content.
func (s *source) wasTruncated(part *partition) bool {
	own := s.byPath[s.locate(part.at.Name).Path]
	return part.file == nil && own != nil && own.stamp.Number == part.at.Stamp.Number
}

// fingerprintIndex finds fingerprints by the length and the hash of their first window.
type fingerprintIndex map[int]map[uint64]map[identity.Fingerprint]bool

func newFingerprintIndex(partitions []*partition) fingerprintIndex {
	index := fingerprintIndex{}
	for _, part := range partitions {
		m := part.at.Fingerprint
		if index[m.HeadBytes()] == nil {
			index[m.HeadBytes()] = map[uint64]map[identity.Fingerprint]bool{}
		}
		byHead := index[m.HeadBytes()]
		if byHead[m.Head] == nil {
			byHead[m.Head] = map[identity.Fingerprint]bool{}
		}
		byHead[m.Head][m] = true
	}
	return index
}

// fingerprintsIn returns the fingerprints that a file matches, in one pass over it at most.
func (s *source) fingerprintsIn(f *file, as *settings.Settings, index fingerprintIndex) (found []identity.Fingerprint, err error) {
	head, err := s.headAs(f, as)
	if err != nil {
		return nil, err
	}
	var likely []identity.Fingerprint
	for n, byHead := range index {
		if n <= len(head) {
			likely = slices.AppendSeq(likely, maps.Keys(byHead[xxh3.Hash(head[:n])]))
		}
	}
	if len(likely) == 0 {
		return nil, nil
	}
	slices.SortFunc(likely, func(a, b identity.Fingerprint) int { return cmp.Compare(a.Offset, b.Offset) })
	err = s.inspectAs(f, as, func(text *content.Text) error {
		for _, m := range likely {
			tail, err := text.SkipTo(m.Offset)
			if err != nil || text.Offset < m.Offset {
				return err
			}
			if xxh3.Hash(tail) == m.Tail && m != f.mismatched {
				found = append(found, m)
			}
		}
		return nil
	})
	return found, err
}
