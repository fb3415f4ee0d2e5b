package tail

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/file/internal/content"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/identity"
)

// copyWait is how long a new file that repeats a known one must stay unchanged
// before it counts as input of its own, rather than as a rotation under way.
const copyWait = 5 * time.Second

// admission is what may be done with a file from which nothing has been read.
type admission uint8

const (
	// distinct: it may take a position, or else be read from its start.
	distinct   admission = iota
	mayInherit           // it may take a position, but must not be read from its start yet
	duplicate            // it repeats a file that is still in place, and must do neither yet
)

// admit starts a partition for each file that is to be read from its start, and returns those files.
func (s *source) admit(ctx context.Context) (map[*file]bool, error) {
	files := s.newFiles()
	for _, f := range files {
		if f.partition == nil && (f.backlog > 0 || f.unlisted && f.admission == distinct) {
			s.startPartition(f)
		}
	}
	files = slices.DeleteFunc(files, func(f *file) bool { return f.partition != nil || f.admission != distinct })
	// Until an unlisted file has been read, an archive of it cannot be recognised.
	if len(files) == 0 || slices.ContainsFunc(s.files, (*file).isDraining) {
		return nil, nil
	}
	if err := s.findCopies(ctx, files); err != nil {
		return nil, err
	}
	admitted := make(map[*file]bool, len(files))
	var copies []string
	for _, f := range files {
		if !f.copiedAt.IsZero() {
			// A longer copy may be about to be renamed over its original.
			if until := f.copiedAt.Add(copyWait); s.follow && s.clock.now().Before(until) {
				s.admitAt = earlier(s.admitAt, until)
				continue
			}
			copies = append(copies, f.Path)
		}
		s.startPartition(f)
		admitted[f] = true
	}
	s.warnOf(copies, "files repeat others that were read, and are read too, so those lines are counted twice; "+
		"keep copies where path does not match them")
	return admitted, nil
}

// findCopies sets copiedAt on those of the files that repeat one that has been read, and clears it on the rest.
func (s *source) findCopies(ctx context.Context, files []*file) error {
	read := s.readFiles()
	for _, f := range files {
		isCopy, err := s.isCopy(f, read)
		if errors.Is(err, errMoved) || disk.IsFailure(err) || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
		// Any other error is reported when the file is read.
		if !isCopy {
			f.copiedAt = time.Time{}
		} else if f.copiedAt.IsZero() {
			f.copiedAt = f.changed
		}
	}
	return nil
}

func (f *file) isDraining() bool {
	return f.unlisted && !f.drained && f.partition != nil && !f.partition.atEnd()
}

// holdBackCopies delays each new file that changed within copyWait and may be a copy under way.
func (s *source) holdBackCopies(ctx context.Context) error {
	s.admitAt = time.Time{}
	now := s.clock.now()
	young := slices.DeleteFunc(s.newFiles(), func(f *file) bool {
		return f.partition != nil || f.backlog > 0 || now.Sub(f.changed) >= copyWait
	})
	if len(young) == 0 {
		return nil
	}
	// Originals come before what may be copies of them.
	slices.SortStableFunc(young, func(a, b *file) int {
		return cmp.Or(cmp.Compare(compression.Of(a.Name), compression.Of(b.Name)), cmp.Compare(b.stamp.Size, a.stamp.Size))
	})
	known, err := s.knownFiles()
	if err != nil {
		return err
	}
	for _, f := range young {
		admission, err := s.classify(f, known)
		if err := cmp.Or(s.tolerateCutShort(f, err), ctx.Err()); err != nil {
			return err
		}
		if f.admission = max(f.admission, admission); f.admission != distinct {
			s.admitAt = earlier(s.admitAt, f.changed.Add(copyWait))
		}
		if f.admission != duplicate {
			known.add(f, f.head)
		}
	}
	return s.recheck()
}

// recheck looks at the files being read once more. A copy also differs from an
// original that was truncated a moment ago, and must then get its position.
func (s *source) recheck() error {
	now := s.clock.now()
	for _, f := range s.files {
		if !f.isNew() && !f.isArchive() {
			if err := f.refresh(now); err != nil {
				return err
			}
		}
	}
	return s.verify()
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
	for _, part := range s.partitions {
		if part.file == nil {
			if m := part.at.Fingerprint; m.Offset >= identity.WindowBytes {
				known.lost[m.Head] = max(known.lost[m.Head], m.Offset)
			}
			continue
		}
		head, err := s.head(part.file)
		if err != nil && !errors.Is(err, content.ErrCutShort) {
			return nil, err
		}
		known.files = append(known.files, original{head, part.file})
	}
	slices.SortFunc(known.files, func(a, b original) int { return compareHead(a, b.head) })
	return known, nil
}

// mayBeRewrite reports whether a file that starts like lost content, and is shorter, grows fast enough
// to be that content being written again. An edited log that gains a line now and then is not.
func (s *source) mayBeRewrite(f *file, end, lost int64) bool {
	if f.rewritten.at.IsZero() || end < f.rewritten.end || end-f.rewritten.end > lost/100 {
		f.rewritten = growth{f.changed, end}
	}
	until := f.rewritten.at.Add(copyWait)
	if !s.clock.now().Before(until) {
		return false
	}
	s.admitAt = earlier(s.admitAt, until)
	return true
}

// classify finds whether all that f holds so far is the start of known content.
func (s *source) classify(f *file, known *originals) (admission, error) {
	head, err := s.head(f)
	if err != nil {
		return distinct, err
	}
	first, _ := slices.BinarySearchFunc(known.files, head, compareHead)
	alike := known.files[first:]
	lost := known.lost[xxh3.Hash(head)]
	if lost == 0 && (len(alike) == 0 || !bytes.HasPrefix(alike[0].head, head)) {
		return distinct, nil
	}
	tail, end, err := s.window(f, math.MaxInt64)
	if err != nil {
		return duplicate, err
	}
	result := distinct
	if end < lost && !f.unlisted && s.mayBeRewrite(f, end, lost) {
		result = mayInherit
	}
	for _, o := range alike {
		if !bytes.HasPrefix(o.head, head) || s.clock.now().Sub(f.changed) >= copyWait {
			break
		}
		if o.file.unlisted && !f.isArchive() {
			continue
		}
		window, reached, err := s.window(o.file, end)
		switch {
		case err != nil && !errors.Is(err, content.ErrCutShort):
			return distinct, err
		case reached != end || !bytes.Equal(window, tail):
		case o.file.unlisted:
			result = mayInherit
		case f.unlisted && o.file.isArchive():
			s.drop(f) // It was only a step on the way to that archive.
			return duplicate, nil
		default:
			return duplicate, nil
		}
	}
	return result, nil
}
