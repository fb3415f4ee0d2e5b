package file

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"math"

	"tridentctl/plugins"
)

// Replay changes no track: any file that gives the recorded checksum gives the
// same tuples, and the next listing works out whose file is whose.
func (s *source) Replay(ctx context.Context, id string, fromStored, toStored plugins.Position) ([]plugins.Piece, error) {
	s.noteMove(id)
	s.positions = -1
	if id == startedID {
		return nil, nil
	}
	from, fromErr := decodePosition(id, fromStored)
	to, toErr := decodePosition(id, toStored)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	if to.settings != "" && to.settings != s.stored && to.missingSince == 0 {
		return nil, plugins.ErrInputChanged
	}
	converts := from.started() && from.settings != to.settings
	if to.is(skipped) || !converts && to.cursor.Offset <= from.cursor.Offset {
		return nil, nil
	}
	for f := range s.replayCandidates(id, to) {
		pieces, err := s.replayFrom(ctx, f, from, to)
		if err == nil {
			return handOver(pieces), nil
		}
		release(pieces)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	// An error that lasts shows itself when the batch is cut afresh.
	return nil, plugins.ErrInputChanged
}

// replayCandidates gives the files that may hold the text before a position, the likeliest first.
func (s *source) replayCandidates(id string, to position) iter.Seq[*file] {
	return func(yield func(*file) bool) {
		own := s.byPath[s.locate(to.name).path]
		if t := s.tracks[id]; t != nil && t.at.started() && t.file != nil {
			own = t.file
		}
		if own != nil && !yield(own) {
			return
		}
		for _, f := range s.files {
			// A file that another position holds is other input, however alike.
			if f == own || !f.isNew() && f.track.id != id {
				continue
			}
			if head, err := s.head(f); err == nil && to.mark.startsLike(head) && !yield(f) {
				return
			}
		}
		(&strayFinder{source: s}).candidates(to)(yield)
	}
}

func (s *source) replayFrom(ctx context.Context, f *file, from, to position) (_ []*piece, err error) {
	if from.started() && from.settings == "" {
		if from, err = s.inferEncoding(f, from); err != nil {
			return nil, err
		}
	}
	if from.settings != "" && from.settings != s.stored {
		if from, err = s.convert(ctx, f, from); err != nil || from.mark == to.mark {
			return nil, err
		}
	}
	if err := f.open(s.clock.now()); err != nil {
		return nil, err
	}
	defer f.rest()
	r, err := s.read(f, to.name, f.stamp.size, from, to.cursor.Offset)
	if err != nil {
		return nil, err
	}
	defer r.close()
	pieces, err := r.take(plugins.Limit{Bytes: math.MaxInt}, true)
	if !errors.Is(err, io.EOF) {
		return pieces, cmp.Or(err, errMismatch)
	}
	if reached := r.position(); reached.mark != to.mark || reached.sum != to.sum {
		return pieces, errMismatch
	}
	return pieces, nil
}
