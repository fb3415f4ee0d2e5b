package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"tridentctl/plugins"
)

// stampResolution is the time within which two changes may leave one stamp.
const stampResolution = 20 * time.Millisecond

func (s *source) Emit(ctx context.Context, id string, from plugins.Position, limit plugins.Limit) (plugins.Emission, error) {
	emission, err := s.emit(ctx, id, from, limit)
	if err != nil {
		return emission, err
	}
	if !bytes.Equal(from, emission.To) {
		s.noteMove(id)
		if len(from) == 0 && s.positions >= 0 {
			s.positions++
		}
	}
	if s.env.Drain && s.follow {
		// A drain ends when no partition is ready, and only a listing knows whether other input is held back.
		emission.Progress = plugins.Ready
	}
	return emission, nil
}

func (s *source) emit(ctx context.Context, id string, from plugins.Position, limit plugins.Limit) (plugins.Emission, error) {
	if id == startedID {
		s.startStored = true
		return plugins.Emission{To: plugins.Position{positionVersion1}, Progress: plugins.Finished}, nil
	}
	t := s.tracks[id]
	if t == nil || !bytes.Equal(from, t.stored) {
		return plugins.Emission{}, fmt.Errorf("partition %q was not listed at this position", id)
	}
	now := s.clock.now()
	if t.file == nil {
		at := t.at
		at.missingSince = now.Unix()
		t.moveTo(at)
		return plugins.Emission{To: t.stored, Progress: plugins.Finished}, nil
	}
	pieces, err := s.advance(ctx, t, limit, now)
	if errors.Is(err, errMoved) || errors.Is(err, errMismatch) {
		s.stale = true
		return plugins.Emission{To: from, Progress: plugins.Ready}, nil
	} else if err != nil {
		return plugins.Emission{}, err
	}
	progress := s.progress(t, now, &outlook{})
	if progress != plugins.Ready && t.file.departed && !t.file.drained || t.file.departed && t.atEnd() {
		// Files that waited for this one can be decided now.
		t.file.drained, s.stale, progress = true, true, plugins.Ready
	}
	return plugins.Emission{Pieces: handOver(pieces), To: t.stored, Progress: progress}, nil
}

// advance moves a track on in its file.
func (s *source) advance(ctx context.Context, t *track, limit plugins.Limit, now time.Time) ([]*piece, error) {
	f := t.file
	if t.clipped != nil || t.atEnd() {
		s.relocate(t)
		return nil, nil
	}
	if err := f.open(now); err != nil {
		return nil, err
	}
	pieces, err := s.readOn(ctx, t, limit, now)
	if err != nil || s.readings > s.budget {
		f.stopReading()
	}
	switch {
	case errors.Is(err, io.EOF):
		return pieces, nil
	case errors.Is(err, errCutShort) && s.follow:
		f.idle, f.halfWritten = awaitsRest, true
		return pieces, nil
	case errors.Is(err, errMismatch):
		f.verified = false
	}
	if err != nil {
		release(pieces)
		return nil, err
	}
	return pieces, nil
}

// relocate records the file that now holds a track's content, which has nothing new.
func (s *source) relocate(t *track) {
	at := t.at
	at.name, at.stamp, at.missingSince = t.file.name, t.file.stamp, 0
	at.target = s.targetOf(t)
	if t.converted {
		at.flags |= skipped
	}
	if t.clipped != nil {
		at.mark, at.cursor.Offset, at.flags = *t.clipped, t.clipped.offset, complete|skipped
		t.clipped = nil
	}
	at.stamp.touched = 0
	t.moveTo(at)
}

// targetOf returns the name of a track's file without links.
func (s *source) targetOf(t *track) string {
	if t.file.departed || t.at.started() && !t.relocated() && t.at.stamp.number == t.file.stamp.number {
		return t.at.target
	}
	return s.links.target(t.file.location)
}

func (s *source) readOn(ctx context.Context, t *track, limit plugins.Limit, now time.Time) (pieces []*piece, err error) {
	f := t.file
	skipping := f.backlog > 0 && f.isNew()
	if !skipping && !s.settled(f, now) {
		return nil, io.EOF
	}
	if r := f.reading; r != nil && r.isStale(f.stamp) {
		r.close()
		f.reading = nil
	}
	if f.reading == nil {
		if err := s.beginReading(t, skipping); err != nil {
			return nil, err
		}
	}
	r := f.reading
	// If the file has grown since, the end of this reading is not the end of a line.
	grown := r.stamp.size != f.stamp.size
	final := s.isFinal(t, now) && (!grown || f.isArchive())
	if skipping {
		err = r.skip(final, ctx.Err)
	} else {
		pieces, err = r.take(limit, final)
	}
	to := r.position()
	to.settings, to.since, to.target = s.stored, t.at.since, s.targetOf(t)
	if err := s.confirm(f, t.at.mark, to.mark); err != nil {
		return pieces, err
	}
	if err != nil && !errors.Is(err, io.EOF) && (!errors.Is(err, errCutShort) || !s.follow) {
		return pieces, err
	}
	if errors.Is(err, io.EOF) {
		f.idle = s.idleness(final, grown)
	}
	if skipping {
		to.flags, to.since = to.flags|skipped, to.cursor.Offset
		if !to.started() {
			f.backlog = 0
		}
	}
	s.record(t, to, pieces, now)
	return pieces, err
}

func (s *source) beginReading(t *track, skipping bool) (err error) {
	f := t.file
	size := f.stamp.size
	if skipping {
		size = f.backlog
	}
	f.reading, err = s.read(f, f.name, size, t.at, math.MaxInt64)
	if errors.Is(err, errMismatch) {
		f.refuted = t.at.mark
	} else if err == nil && s.follow && f.held && t.recent.end != t.at.mark.offset {
		tail := f.reading.edges.tail
		t.recent.add(t.at.mark.offset-int64(len(tail)), tail)
	}
	return err
}

// confirm checks that the file was not truncated and written again while it was read.
func (s *source) confirm(f *file, marks ...mark) error {
	if text := f.reading.text; text.snapshot || text.decoded != nil {
		return nil
	}
	for _, m := range marks {
		if holds, err := m.isIn(f.descriptor); err != nil {
			return err
		} else if !holds {
			return errMismatch
		}
	}
	return nil
}

// idleness returns the state of a file whose reading has met its end.
func (s *source) idleness(final, grown bool) idleness {
	switch {
	case !s.follow:
		return exhausted
	case grown:
		return notIdle
	case final:
		return exhausted
	default:
		return awaitsLine
	}
}

func (s *source) record(t *track, to position, pieces []*piece, now time.Time) {
	if s.follow && t.file.held {
		offset := t.at.mark.offset
		for _, p := range pieces {
			if to.mark.offset-offset <= recentBytes+int64(p.Size()) {
				t.recent.add(offset, p.Bytes())
			}
			offset += int64(p.Size())
		}
	}
	// More of a half-written line is not worth a commit.
	if to.mark == t.at.mark && !to.is(complete) && !t.relocated() {
		return
	}
	if now.Sub(to.stamp.touchedAt()) < stampResolution {
		to.stamp.touched = 0 // The next run must check the content.
	}
	t.moveTo(to)
}
