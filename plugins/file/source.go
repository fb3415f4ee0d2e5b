package file

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"tridentctl/plugins"
)

// source is an open spout.
type source struct {
	*spout
	env     plugins.SpoutEnv
	log     *slog.Logger
	clock   clock
	watcher *watcher // nil without follow
	alarm   *time.Timer
	budget  int // descriptors to hold, and again to keep for unfinished readings

	files    []*file // in reading order
	byInode  map[inode]*file
	byPath   map[string]*file // under every name that matched
	tracks   map[string]*track
	orphans  []*track // those with no file
	readings int      // how many files have one

	schedule
	scans       int
	firstRun    bool // `start: latest` applies to the first scan
	startStored bool
	drainBy     time.Time
}

func newSource(s *spout, env plugins.SpoutEnv, c clock) *source {
	log := env.Log
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	return &source{
		spout: s, env: env, log: log, clock: c, budget: descriptorBudget(),
		byInode: map[inode]*file{}, tracks: map[string]*track{},
		schedule: schedule{stale: true},
	}
}

func (s *source) Partitions(ctx context.Context, positions map[string]plugins.Position) (plugins.Listing, error) {
	if err := s.resume(positions); err != nil {
		return plugins.Listing{}, err
	}
	for {
		if err := s.update(ctx); err != nil {
			return plugins.Listing{}, err
		}
		listing, next := s.listing()
		pause := s.drainPause(next)
		if pause <= 0 {
			s.setAlarm(next)
			return listing, nil
		}
		if err := s.clock.sleep(ctx, pause); err != nil {
			return listing, nil //nolint:nilerr // a signal ends the wait, and is no failure
		}
	}
}

// resume takes up the engine's positions where they differ from the last emitted:
// at the start, after a failure and after a replay.
func (s *source) resume(positions map[string]plugins.Position) error {
	_, startStored := positions[startedID]
	if s.scans == 0 {
		s.firstRun = s.latest && len(positions) == 0
	} else if startStored && !s.startStored {
		// A replay has shown that an earlier run was the first.
		for _, f := range s.files {
			f.backlog = 0
		}
	}
	s.startStored = startStored

	known := 0
	for id, t := range s.tracks {
		stored, found := positions[id]
		if found {
			known++
		}
		if !bytes.Equal(stored, t.stored) {
			if err := s.rewind(t, stored); err != nil {
				return err
			}
		}
	}
	if known == len(positions) || startStored && known == len(positions)-1 {
		return nil
	}
	for id, stored := range positions {
		if s.tracks[id] == nil && id != startedID && len(stored) > 0 {
			s.tracks[id] = &track{id: id}
			if err := s.rewind(s.tracks[id], stored); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *source) rewind(t *track, stored plugins.Position) error {
	at, err := decodePosition(t.id, stored)
	if err != nil {
		return fmt.Errorf("partition %q: %w; `tridentctl state reset` starts afresh", t.id, err)
	}
	t.at, t.stored, s.stale = at, stored, true
	if f := t.file; f != nil && !at.started() {
		f.stopReading()
		f.idle, t.clipped = notIdle, nil
	} else {
		s.detach(t)
	}
	return nil
}

// outlook is what a listing leaves to be done.
type outlook struct {
	ready   bool
	release time.Time // when input that is held back only to be safe is let go
	settled time.Time // when the next file has settled
}

func (s *source) listing() (plugins.Listing, outlook) {
	listing := plugins.Listing{Partitions: make([]plugins.Partition, 0, len(s.files)+1), Endless: s.follow}
	next := outlook{release: s.admitAt}
	add := func(id, name string, progress plugins.Progress) {
		listing.Partitions = append(listing.Partitions, plugins.Partition{ID: id, Name: name, Progress: progress})
		next.ready = next.ready || progress == plugins.Ready
	}
	now := s.clock.now()
	for _, f := range s.files {
		if f.track != nil {
			add(f.track.id, f.path, s.progress(f.track, now, &next))
		}
	}
	for _, t := range s.orphans {
		if t.expired {
			listing.Forget = append(listing.Forget, t.id)
		} else if t.at.missingSince == 0 {
			add(t.id, "", plugins.Ready)
		}
	}
	if s.latest && !s.startStored {
		add(startedID, "", plugins.Ready)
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

func (s *source) Close() error {
	if s.alarm != nil {
		s.alarm.Stop()
	}
	for _, f := range s.files {
		f.close()
	}
	return s.watcher.close()
}
