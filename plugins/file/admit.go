package file

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/zeebo/xxh3"
)

// copyWait is how long a new file that repeats a known one must stay unchanged
// before it counts as input of its own, rather than as a rotation under way.
const copyWait = 5 * time.Second

// admit starts a track for each file that is to be read from its start.
func (s *source) admit(ctx context.Context) error {
	s.admitAt = time.Time{}
	// Until a departed file has been read, an archive of it cannot be recognised.
	draining := slices.ContainsFunc(s.files, (*file).isDraining)
	var young []*file
	now := s.clock.now()
	for _, f := range s.newFiles() {
		switch {
		case f.track != nil:
		case f.backlog > 0:
			s.startTrack(f)
		case f.undecided, draining:
		case s.follow && !f.departed && now.Sub(f.changed) < copyWait:
			young = append(young, f)
		default:
			s.startTrack(f)
		}
	}
	if len(young) == 0 {
		return nil
	}
	return s.admitYoung(ctx, young)
}

func (f *file) isDraining() bool {
	return f.departed && !f.drained && f.track != nil && !f.track.atEnd()
}

// admitYoung admits the files that differ from every known one.
func (s *source) admitYoung(ctx context.Context, young []*file) error {
	// Originals come before what may be copies of them.
	slices.SortStableFunc(young, func(a, b *file) int {
		return cmp.Or(cmp.Compare(compressionOf(a.name), compressionOf(b.name)), cmp.Compare(b.stamp.size, a.stamp.size))
	})
	known, err := s.knownFiles()
	if err != nil {
		return err
	}
	var distinct []*file
	for _, f := range young {
		repeats, err := s.repeatsKnown(f, known)
		if err := cmp.Or(s.excuse(f, err), ctx.Err()); err != nil {
			return err
		}
		if repeats || f.undecided {
			s.admitAt = earlier(s.admitAt, f.changed.Add(copyWait))
		} else {
			distinct = append(distinct, f)
			known.add(f, f.head)
		}
	}
	if len(distinct) == 0 {
		return nil
	}
	// A copy also differs from an original that was truncated a moment ago. The
	// position must have its chance to pass before the copy is read from its start.
	if err := s.recheck(ctx); err != nil {
		return err
	}
	for _, f := range distinct {
		if f.track == nil && !f.undecided {
			s.startTrack(f)
		}
	}
	return nil
}

func (s *source) recheck(ctx context.Context) error {
	now := s.clock.now()
	for _, f := range s.files {
		if !f.isNew() && !f.isArchive() {
			if err := f.refresh(now); err != nil {
				return err
			}
		}
	}
	return s.match(ctx)
}

// originals holds the files that a new one may repeat, sorted by their first window.
type originals struct {
	files []original
	lost  map[uint64]int64 // for each whole first window of content with no file, how far it was read
}

type original struct {
	head []byte
	file *file
}

func compareHead(o original, head []byte) int { return bytes.Compare(o.head, head) }

func (o *originals) add(f *file, head []byte) {
	i, _ := slices.BinarySearchFunc(o.files, head, compareHead)
	o.files = slices.Insert(o.files, i, original{head, f})
}

func (s *source) knownFiles() (*originals, error) {
	known := &originals{lost: map[uint64]int64{}}
	for _, t := range s.tracks {
		if t.file == nil {
			if m := t.at.mark; m.offset >= windowBytes {
				known.lost[m.head] = max(known.lost[m.head], m.offset)
			}
			continue
		}
		head, err := s.head(t.file)
		if err != nil && !errors.Is(err, errCutShort) {
			return nil, err
		}
		known.files = append(known.files, original{head, t.file})
	}
	slices.SortFunc(known.files, func(a, b original) int { return compareHead(a, b.head) })
	return known, nil
}

// repeatsKnown reports whether all that f holds so far is the start of known content.
func (s *source) repeatsKnown(f *file, known *originals) (bool, error) {
	head, err := s.head(f)
	if err != nil {
		return false, err
	}
	first, _ := slices.BinarySearchFunc(known.files, head, compareHead)
	alike := known.files[first:]
	lost := known.lost[xxh3.Hash(head)]
	if lost == 0 && (len(alike) == 0 || !bytes.HasPrefix(alike[0].head, head)) {
		return false, nil
	}
	tail, end, err := s.window(f, math.MaxInt64)
	if err != nil || end < lost { // The latter may be a file that is being written again in place.
		return true, err
	}
	for _, o := range alike {
		if !bytes.HasPrefix(o.head, head) || s.clock.now().Sub(f.changed) >= copyWait {
			break
		}
		if o.file.departed && !f.isArchive() {
			continue
		}
		window, reached, err := s.window(o.file, end)
		if err != nil && !errors.Is(err, errCutShort) {
			return false, err
		}
		if reached == end && bytes.Equal(window, tail) {
			return true, nil
		}
	}
	return false, nil
}
