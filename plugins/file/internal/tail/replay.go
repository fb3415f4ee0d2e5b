package tail

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"math"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/position"
	"tridentctl/plugins/file/internal/records"
)

// Replay changes no partition: any file that gives the recorded checksum gives the
// same tuples, and the next listing works out whose file is whose.
func (s *source) Replay(ctx context.Context, id string, fromStored, toStored plugins.Position) ([]plugins.Piece, error) {
	s.noteMove(id)
	s.positions = -1
	if id == startedID {
		return nil, nil
	}
	from, fromErr := position.Decode(id, fromStored)
	to, toErr := position.Decode(id, toStored)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	if to.Settings != "" && to.Settings != s.Stored && to.MissingSince == 0 {
		return nil, plugins.ErrInputChanged
	}
	converts := from.Started() && from.Settings != to.Settings
	if to.Is(position.Skipped) || !converts && to.Cursor.Offset <= from.Cursor.Offset {
		return nil, nil
	}
	for f := range s.replayCandidates(id, to) {
		pieces, err := s.replayFrom(ctx, f, from, to)
		if err == nil {
			return records.AsPieces(pieces), nil
		}
		records.Release(pieces)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	// An error that lasts shows itself when the batch is read afresh.
	return nil, plugins.ErrInputChanged
}

// replayCandidates gives the files that may hold the text before a position, the likeliest first.
func (s *source) replayCandidates(id string, to position.Position) iter.Seq[*file] {
	return func(yield func(*file) bool) {
		own := s.byPath[s.locate(to.Name).Path]
		if part := s.partitions[id]; part != nil && part.at.Started() && part.file != nil {
			own = part.file
		}
		if own != nil && !yield(own) {
			return
		}
		for _, f := range s.files {
			// A file that another position holds is other input, however alike.
			if f == own || !f.isNew() && f.partition.id != id {
				continue
			}
			if head, err := s.head(f); err == nil && to.Fingerprint.StartsLike(head) && !yield(f) {
				return
			}
		}
		(&siblingFinder{source: s}).candidates(to)(yield)
	}
}

func (s *source) replayFrom(ctx context.Context, f *file, from, to position.Position) (_ []*records.Piece, err error) {
	if from.Started() && from.Settings == "" {
		if from, err = s.inferEncoding(f, from); err != nil {
			return nil, err
		}
	}
	if from.Settings != "" && from.Settings != s.Stored {
		if from, err = s.convert(ctx, f, from); err != nil || from.Fingerprint == to.Fingerprint {
			return nil, err
		}
	}
	if err := f.open(s.clock.now()); err != nil {
		return nil, err
	}
	defer f.closeIfUnused()
	// Times that have no year must get the one that they got before.
	r, err := s.read(f, to.Name, f.stamp.Size, to.Stamp.Modified, from, to.Cursor.Offset)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	pieces, err := r.Take(plugins.Limit{Bytes: math.MaxInt}, true)
	if !errors.Is(err, io.EOF) {
		return pieces, cmp.Or(err, records.ErrMismatch)
	}
	reached := r.Position()
	if to.Settings == "" {
		reached.Sum = records.Version1Sum(pieces)
	}
	if reached.Fingerprint != to.Fingerprint || reached.Sum != to.Sum {
		return pieces, records.ErrMismatch
	}
	return pieces, nil
}
