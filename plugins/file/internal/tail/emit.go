package tail

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/content"
	"tridentctl/plugins/file/internal/identity"
	"tridentctl/plugins/file/internal/position"
	"tridentctl/plugins/file/internal/records"
)

// stampResolution is the time within which two changes may leave one stamp.
const stampResolution = 20 * time.Millisecond

func (s *source) Emit(ctx context.Context, id string, from plugins.Position, limit plugins.Limit) (plugins.Emission, error) {
	if s.isBehind {
		return plugins.Emission{To: from, Progress: plugins.Ready}, nil
	}
	emission, err := s.emit(ctx, id, from, limit)
	if err != nil {
		return emission, err
	}
	s.isBehind = s.EmitsChanges() && emission.Progress == plugins.Ready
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
		return plugins.Emission{To: plugins.Position{position.Version1}, Progress: plugins.Finished}, nil
	}
	part := s.partitions[id]
	if part == nil || !bytes.Equal(from, part.stored) {
		return plugins.Emission{}, fmt.Errorf("partition %q was not listed at this position", id)
	}
	now := s.clock.now()
	if part.file == nil {
		at := part.at
		at.MissingSince = now.Unix()
		part.moveTo(at)
		return plugins.Emission{To: part.stored, Progress: plugins.Finished}, nil
	}
	pieces, err := s.advance(ctx, part, limit, now)
	if errors.Is(err, errMoved) || errors.Is(err, records.ErrMismatch) {
		s.stale = true
		return plugins.Emission{To: from, Progress: plugins.Ready}, nil
	} else if err != nil {
		return plugins.Emission{}, err
	}
	progress := s.progress(part, now, &deadlines{})
	if progress != plugins.Ready && part.file.unlisted && !part.file.drained || part.file.unlisted && part.atEnd() {
		// Files that waited for this one can be decided now.
		part.file.drained, s.stale, progress = true, true, plugins.Ready
	}
	return plugins.Emission{Pieces: records.AsPieces(pieces), To: part.stored, Progress: progress}, nil
}

// advance moves a partition on in its file.
func (s *source) advance(ctx context.Context, part *partition, limit plugins.Limit, now time.Time) ([]*records.Piece, error) {
	f := part.file
	if part.shortEnd != nil || part.atEnd() {
		s.relocate(part)
		return nil, nil
	}
	if err := f.open(now); err != nil {
		return nil, err
	}
	pieces, err := s.readOn(ctx, part, limit, now)
	if err != nil || s.readings > s.budget {
		f.stopReading()
	}
	switch {
	case errors.Is(err, io.EOF):
		return pieces, nil
	case errors.Is(err, content.ErrCutShort) && s.follow:
		f.idle, f.halfWritten = awaitsRest, true
		return pieces, nil
	case errors.Is(err, records.ErrMismatch):
		f.verified = false
	}
	if err != nil {
		records.Release(pieces)
		return nil, err
	}
	return pieces, nil
}

// relocate records the file that now holds a partition's content, which has nothing new.
func (s *source) relocate(part *partition) {
	at := part.at
	at.Name, at.Stamp, at.MissingSince = part.file.Name, part.file.stamp, 0
	at.Target = s.targetOf(part)
	if part.converted {
		at.Flags |= position.Skipped
	}
	if part.shortEnd != nil {
		at.Fingerprint, at.Cursor.Offset, at.Flags = *part.shortEnd, part.shortEnd.Offset, position.Complete|position.Skipped|at.Flags&position.StartUnknown
		part.shortEnd = nil
	}
	at.Stamp.ChangeTime = 0
	part.moveTo(at)
}

// targetOf returns the name of a partition's file without links.
func (s *source) targetOf(part *partition) string {
	if part.file.unlisted || part.at.Started() && !part.relocated() && part.at.Stamp.Number == part.file.stamp.Number {
		return part.at.Target
	}
	return s.links.Target(part.file.Location)
}

func (s *source) readOn(ctx context.Context, part *partition, limit plugins.Limit, now time.Time) (pieces []*records.Piece, err error) {
	f := part.file
	skipping := f.backlog > 0 && f.isNew()
	if !skipping && !s.settled(f, now) {
		return nil, io.EOF
	}
	if r := f.reading; r != nil && r.IsStale(f.stamp) {
		r.Close()
		f.reading = nil
	}
	if f.reading == nil {
		if err := s.beginReading(part, skipping); err != nil {
			return nil, err
		}
	}
	r := f.reading
	before := r.Text.InFile(part.at.Fingerprint)
	// If the file has grown since, the end of this reading is not the end of a line.
	grown := r.Stamp.Size != f.stamp.Size
	final := s.isFinal(part, now) && (!grown || f.isArchive())
	// What `start: latest` passes over is not to be given later for want of a next record.
	quiet := skipping || !grown && !now.Before(quietAt(f))
	if r.SetQuiet(quiet); skipping {
		err = r.Skip(final, ctx.Err)
	} else {
		pieces, err = r.Take(limit, final)
	}
	to := r.Position()
	to.Settings, to.Since, to.Target = s.Stored, part.at.Since, s.targetOf(part)
	to.Flags |= part.at.Flags & position.StartUnknown
	if err := s.confirm(f, before, r.Text.InFile(to.Fingerprint)); err != nil {
		return pieces, err
	}
	if err != nil && !errors.Is(err, io.EOF) && (!errors.Is(err, content.ErrCutShort) || !s.follow) {
		return pieces, err
	}
	if errors.Is(err, io.EOF) {
		f.idle = s.idleness(final, grown, quiet)
	}
	if skipping {
		to.Flags, to.Since = to.Flags|position.Skipped, to.Cursor.Offset
		if !to.Started() {
			f.backlog = 0
		}
	}
	s.record(part, to, pieces, now)
	return pieces, err
}

func (s *source) beginReading(part *partition, skipping bool) (err error) {
	f := part.file
	size := f.stamp.Size
	if skipping {
		size = f.backlog
	}
	f.reading, err = s.read(f, f.Name, size, f.stamp.Modified, part.at, math.MaxInt64)
	if err == nil && f.wasCut {
		f.wasCut = false
		s.log.Warn("a file was cut short before all of it was read; what it has left is read", "file", f.Path)
	}
	if errors.Is(err, records.ErrMismatch) {
		f.mismatched = part.at.Fingerprint
	} else if err == nil && s.follow && f.held && part.recent.end != part.at.Fingerprint.Offset {
		tail := f.reading.Windows.Tail
		part.recent.add(part.at.Fingerprint.Offset-int64(len(tail)), tail)
	}
	return err
}

// confirm checks that the file was not cut, or written again, while it was read.
func (s *source) confirm(f *file, fingerprints ...identity.Fingerprint) error {
	r := f.reading
	if r.Text.Snapshot {
		return nil
	}
	switch status, err := f.descriptor.Stat(); {
	case err != nil:
		return err
	case status.Stamp.Size < r.Stamp.Size, r.Text.Index != nil && !status.Stamp.SameWrites(r.Stamp):
		return records.ErrMismatch
	case r.Text.Index != nil:
		return nil
	}
	for _, m := range fingerprints {
		if holds, err := m.IsIn(f.descriptor); err != nil {
			return err
		} else if !holds {
			return records.ErrMismatch
		}
	}
	return nil
}

// idleness returns the state of a file whose reading has met its end.
func (s *source) idleness(final, grown, quiet bool) idleness {
	switch {
	case !s.follow:
		return exhausted
	case grown:
		return notIdle
	case final:
		return exhausted
	case s.Input.JoinsLines() && !quiet:
		return awaitsQuiet
	default:
		return awaitsLine
	}
}

func (s *source) record(part *partition, to position.Position, pieces []*records.Piece, now time.Time) {
	if s.follow && part.file.held {
		offset := part.at.Fingerprint.Offset
		for _, p := range pieces {
			if to.Fingerprint.Offset-offset <= recentBytes+int64(len(p.Bytes())) {
				part.recent.add(offset, p.Bytes())
			}
			offset += int64(len(p.Bytes()))
		}
	}
	// More of a half-written line is not worth a commit.
	if to.Fingerprint == part.at.Fingerprint && !to.Is(position.Complete) && !part.relocated() {
		return
	}
	if now.Sub(to.Stamp.ChangedAt()) < stampResolution {
		to.Stamp.ChangeTime = 0 // The next run must check the content.
	}
	part.moveTo(to)
}
