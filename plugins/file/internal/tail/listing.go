package tail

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

// activateAll numbers the files that have a partition, and has the next listing look at each.
func (s *source) activateAll() {
	s.active = s.active[:0]
	for _, f := range s.files {
		if f.partition != nil {
			f.place, s.active = len(s.active), append(s.active, f)
		}
	}
}

// activate has listings look at a file again.
func (s *source) activate(f *file) {
	i, found := slices.BinarySearchFunc(s.active, f.place, func(other *file, place int) int { return cmp.Compare(other.place, place) })
	if !found && f.partition != nil {
		s.active = slices.Insert(s.active, i, f)
	}
}

// deadlines tells when a listing will next have something to read.
type deadlines struct {
	ready   bool
	release time.Time // when input that is held back only to be safe is let go
	settled time.Time // when the next file has settled
}

// listing returns the partitions. A fully read file that the engine has no use for is
// left out, and not looked at again until it changes.
func (s *source) listing() (plugins.Listing, deadlines) {
	listing := plugins.Listing{Endless: s.follow}
	next := deadlines{release: s.admitAt}
	add := func(id, name string, place int, progress plugins.Progress) {
		listing.Partitions = append(listing.Partitions, plugins.Partition{ID: id, Name: name, Progress: progress})
		listing.Places = append(listing.Places, place)
		next.ready = next.ready || progress == plugins.Ready
	}
	now := s.clock.now()
	active := s.active[:0]
	for _, f := range s.active {
		progress := s.progress(f.partition, now, &next)
		omitted := progress == plugins.Finished && s.env.OmitFinished || progress == plugins.CaughtUp && s.env.OmitCaughtUp
		if !omitted {
			add(f.partition.id, f.Path, f.place, progress)
		}
		if !omitted || !f.partition.atEnd() {
			active = append(active, f)
		}
	}
	s.active = active
	s.orphans = slices.DeleteFunc(s.orphans, func(part *partition) bool { return !part.expired && part.at.MissingSince != 0 })
	for _, part := range s.orphans {
		if part.expired {
			listing.Forget = append(listing.Forget, part.id)
		} else {
			add(part.id, "", 0, plugins.Ready)
		}
	}
	if s.Latest && !s.startStored {
		add(startedID, "", 0, plugins.Ready)
	}
	return listing, next
}

// progress tells whether a partition's file has more to give, and adds to next when that will change.
func (s *source) progress(part *partition, now time.Time, next *deadlines) plugins.Progress {
	f := part.file
	switch {
	case part.shortEnd != nil, f.backlog > 0 && f.isNew():
		return plugins.Ready
	case part.atEnd() && part.relocated():
		return plugins.Ready
	case part.atEnd() || f.idle == exhausted:
	case !s.settled(f, now):
		next.settled = earlier(next.settled, s.settlesAt(f))
	case f.halfWritten && f.reading == nil && now.Sub(f.changed) < writerGrace:
		// Each try decompresses from the start, so do not try after every write.
		next.release = earlier(next.release, f.changed.Add(writerGrace))
	case f.idle == notIdle, f.idle == awaitsLine && s.isFinal(part, now):
		return plugins.Ready
	case f.idle == awaitsQuiet && now.Before(quietAt(f)):
		next.release = earlier(next.release, quietAt(f))
	case f.idle == awaitsQuiet:
		return plugins.Ready
	case f.idle == awaitsLine && part.rotated():
		next.release = earlier(next.release, f.changed.Add(writerGrace))
	case f.idle == awaitsLine, f.idle == awaitsRest && f.hasIndex:
		s.noteUnfinished(part, now)
	}
	// A rotated file that has gone quiet must not hold a watermark back for ever.
	if !s.follow || part.atEnd() && (s.isFinal(part, now) || s.isBackup(f) && now.Sub(f.changed) >= writerGrace) {
		return plugins.Finished
	}
	return plugins.CaughtUp
}

// isBackup reports whether a file is named as a rotated copy of another that matches,
// like app.log.1 or app.log-20260102. Its rotation may have come before it was first seen.
func (s *source) isBackup(f *file) bool {
	stem := strings.TrimRight(f.Path, "0123456789._-")
	return stem != f.Path && strings.ContainsRune("._-", rune(f.Path[len(stem)])) && s.byPath[stem] != nil
}

// abandonedAfter is how long an unfinished record stands still before that is worth a warning.
const abandonedAfter = time.Minute

// noteUnfinished tells once of a last record or a file that is held back, since an export
// with no final newline would otherwise be a row short in silence.
func (s *source) noteUnfinished(part *partition, now time.Time) {
	f, level := part.file, slog.LevelInfo
	if now.Sub(earlier(time.Unix(0, f.stamp.Modified), f.changed)) >= abandonedAfter {
		level = slog.LevelWarn
	}
	if f.toldUnfinished || !s.env.Drain && level != slog.LevelWarn {
		return
	}
	f.toldUnfinished = true
	message := fmt.Sprintf("%s:%d is not read yet, as it lacks a newline, a closing quote or a closing bracket; "+
		"for files that arrive whole, use `settle` in place of `follow`", f.Path, part.at.Cursor.Line+1)
	if f.hasIndex {
		message = f.Path + " is not read yet, as it has no footer; it is still being written, or was cut short"
	}
	s.log.Log(context.Background(), level, message)
}

func (s *source) settlesAt(f *file) time.Time {
	return earlier(time.Unix(0, f.stamp.Modified), f.changed).Add(s.settle)
}

func (s *source) settled(f *file, now time.Time) bool {
	return s.settle == 0 || f.unlisted || !now.Before(s.settlesAt(f))
}

// writerGrace is how long a renamed file must be quiet before its writer is taken
// to have let go of it. Until then a half-written line may still be finished.
const writerGrace = time.Second

// quietAt returns when a file's last record of several lines is taken to have all of them.
func quietAt(f *file) time.Time { return f.changed.Add(writerGrace) }

// isFinal reports whether the end of a partition's file ends a line.
func (s *source) isFinal(part *partition, now time.Time) bool {
	return !s.follow || part.file.isArchive() || part.rotated() && now.Sub(part.file.changed) >= writerGrace
}
