package file

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"tridentctl/plugins"
)

// activateAll numbers the files that have a track, and has the next listing look at each.
func (s *source) activateAll() {
	s.active = s.active[:0]
	for _, f := range s.files {
		if f.track != nil {
			f.place, s.active = len(s.active), append(s.active, f)
		}
	}
}

// activate has listings look at a file again.
func (s *source) activate(f *file) {
	i, found := slices.BinarySearchFunc(s.active, f.place, func(other *file, place int) int { return cmp.Compare(other.place, place) })
	if !found && f.track != nil {
		s.active = slices.Insert(s.active, i, f)
	}
}

// outlook is what a listing leaves to be done.
type outlook struct {
	ready   bool
	release time.Time // when input that is held back only to be safe is let go
	settled time.Time // when the next file has settled
}

// listing returns the partitions. A fully read file that the engine has no use for is
// left out, and not looked at again until it changes.
func (s *source) listing() (plugins.Listing, outlook) {
	listing := plugins.Listing{Endless: s.follow}
	next := outlook{release: s.admitAt}
	add := func(id, name string, place int, progress plugins.Progress) {
		listing.Partitions = append(listing.Partitions, plugins.Partition{ID: id, Name: name, Progress: progress})
		listing.Places = append(listing.Places, place)
		next.ready = next.ready || progress == plugins.Ready
	}
	now := s.clock.now()
	active := s.active[:0]
	for _, f := range s.active {
		progress := s.progress(f.track, now, &next)
		omitted := progress == plugins.Finished && s.env.OmitFinished || progress == plugins.CaughtUp && s.env.OmitCaughtUp
		if !omitted {
			add(f.track.id, f.path, f.place, progress)
		}
		if !omitted || !f.track.atEnd() {
			active = append(active, f)
		}
	}
	s.active = active
	s.orphans = slices.DeleteFunc(s.orphans, func(t *track) bool { return !t.expired && t.at.missingSince != 0 })
	for _, t := range s.orphans {
		if t.expired {
			listing.Forget = append(listing.Forget, t.id)
		} else {
			add(t.id, "", 0, plugins.Ready)
		}
	}
	if s.latest && !s.startStored {
		add(startedID, "", 0, plugins.Ready)
	}
	return listing, next
}

// progress tells whether a track's file has more to give, and adds to next when that will change.
func (s *source) progress(t *track, now time.Time, next *outlook) plugins.Progress {
	f := t.file
	switch {
	case t.clipped != nil, f.backlog > 0 && f.isNew():
		return plugins.Ready
	case t.atEnd() && t.relocated():
		return plugins.Ready
	case t.atEnd() || f.idle == exhausted:
	case !s.settled(f, now):
		next.settled = earlier(next.settled, s.settlesAt(f))
	case f.halfWritten && f.reading == nil && now.Sub(f.changed) < writerGrace:
		// Each try decompresses from the start, so do not try after every write.
		next.release = earlier(next.release, f.changed.Add(writerGrace))
	case f.idle == notIdle, f.idle == awaitsLine && s.isFinal(t, now):
		return plugins.Ready
	case f.idle == awaitsLine && t.rotated():
		next.release = earlier(next.release, f.changed.Add(writerGrace))
	case f.idle == awaitsLine:
		s.noteUnfinished(t, now)
	}
	// A rotated file that has gone quiet must not hold a watermark back for ever.
	if !s.follow || t.atEnd() && (s.isFinal(t, now) || s.isBackup(f) && now.Sub(f.changed) >= writerGrace) {
		return plugins.Finished
	}
	return plugins.CaughtUp
}

// isBackup reports whether a file is named as a rotated copy of another that matches,
// like app.log.1 or app.log-20260102. Its rotation may have come before it was first seen.
func (s *source) isBackup(f *file) bool {
	stem := strings.TrimRight(f.path, "0123456789._-")
	return stem != f.path && strings.ContainsRune("._-", rune(f.path[len(stem)])) && s.byPath[stem] != nil
}

// abandonedAfter is how long an unfinished record stands still before that is worth a warning.
const abandonedAfter = time.Minute

// noteUnfinished tells once of a last record that is held back, since an export
// with no final newline would otherwise be a row short in silence.
func (s *source) noteUnfinished(t *track, now time.Time) {
	f, level := t.file, slog.LevelInfo
	if now.Sub(earlier(time.Unix(0, f.stamp.modified), f.changed)) >= abandonedAfter {
		level = slog.LevelWarn
	}
	if !f.toldUnfinished && (s.env.Drain || level == slog.LevelWarn) {
		f.toldUnfinished = true
		s.log.Log(context.Background(), level, fmt.Sprintf("%s:%d is not read yet, as it lacks a newline or a closing quote; "+
			"for files that arrive whole, use `settle` in place of `follow`", f.path, t.at.cursor.Line+1))
	}
}

func (s *source) settlesAt(f *file) time.Time {
	return earlier(time.Unix(0, f.stamp.modified), f.changed).Add(s.settle)
}

func (s *source) settled(f *file, now time.Time) bool {
	return s.settle == 0 || f.departed || !now.Before(s.settlesAt(f))
}

// writerGrace is how long a renamed file must be quiet before its writer is taken
// to have let go of it. Until then a half-written line may still be finished.
const writerGrace = time.Second

// isFinal reports whether the end of a track's file ends a line.
func (s *source) isFinal(t *track, now time.Time) bool {
	return !s.follow || t.file.isArchive() || t.rotated() && now.Sub(t.file.changed) >= writerGrace
}
