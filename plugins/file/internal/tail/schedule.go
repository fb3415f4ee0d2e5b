package tail

import (
	"context"
	"errors"
	"slices"
	"time"
)

// Scans are spaced by multiples of what a listing takes, so that their share of
// a core is bounded however many files there are.
const (
	eventSpacing     = 4   // between scans that events ask for
	pollSpacing      = 400 // between scans that look for what no event told
	unwatchedSpacing = 20  // between scans when events cannot be had

	minPoll = time.Second
	maxPoll = 5 * time.Minute
	// unwatchedPoll is the pace for files that no watch covers.
	unwatchedPoll = 200 * time.Millisecond
)

// schedule decides when the files are listed again. Without follow that is only
// when one turns out to have been moved or rewritten.
type schedule struct {
	stale    bool // scan before the next batch
	scanSoon bool // scan as soon as the spacing allows
	scanned  time.Time
	cost     time.Duration // of the last listing
	admitAt  time.Time     // when the wait of a possible copy ends
	unlisted []*file
}

func (s *source) nextScan() time.Time {
	pause := min(max(minPoll, pollSpacing*s.cost), maxPoll)
	if s.scanSoon {
		pause = eventSpacing * s.cost
	} else if s.watcher.IsPolling() {
		pause = max(unwatchedPoll, unwatchedSpacing*s.cost)
	}
	if s.admitAt.IsZero() {
		return s.scanned.Add(pause)
	}
	return s.scanned.Add(min(pause, max(s.admitAt.Sub(s.scanned), eventSpacing*s.cost)))
}

// update brings what is known of the files up to date, as cheaply as it can.
func (s *source) update(ctx context.Context) error {
	if s.follow {
		if err := s.takeEvents(); err != nil {
			return err
		}
		s.stale = s.stale || !s.clock.now().Before(s.nextScan())
	}
	for s.stale && ctx.Err() == nil {
		s.stale, s.scanSoon = false, false
		if err := s.scan(ctx); err != nil {
			if s.stale = true; !errors.Is(err, errMoved) {
				return err
			}
		}
	}
	return ctx.Err()
}

// takeEvents handles a write to a file being read with one stat, and leaves the rest to a scan.
func (s *source) takeEvents() error {
	written, namesChanged := s.watcher.Take()
	s.scanSoon = s.scanSoon || namesChanged
	suspects := slices.Clone(s.unlisted)
	for path := range written {
		if f := s.byPath[path]; f != nil {
			f.verified = false
			suspects = append(suspects, f)
		}
	}
	now := s.clock.now()
	for _, f := range suspects {
		before := f.stamp
		err := f.refresh(now)
		if err != nil && !errors.Is(err, errMoved) {
			return err
		}
		s.activate(f)
		if err != nil || f.isNew() && f.stamp != before {
			s.scanSoon = true
		}
	}
	return nil
}

func (s *source) setAlarm(next deadlines) {
	if !s.follow || s.env.Wake == nil {
		return
	}
	now := s.clock.now()
	at := earlier(s.nextScan(), next.settled)
	if next.release.After(now) {
		at = earlier(at, next.release)
	}
	if len(s.unlisted) > 0 {
		at = earlier(at, now.Add(unwatchedPoll))
	}
	if s.alarm == nil {
		s.alarm = time.AfterFunc(at.Sub(now), s.env.Wake)
	} else {
		s.alarm.Reset(at.Sub(now))
	}
}

// drainPause returns how long to wait before a draining run may call itself caught
// up. Such a run ends at the first listing with nothing ready, and would leave
// behind input that is only held back for a few seconds.
func (s *source) drainPause(next deadlines) time.Duration {
	if !s.env.Drain || !s.follow || next.ready || next.release.IsZero() && !s.scanSoon {
		return 0
	}
	now := s.clock.now()
	if s.drainBy.IsZero() {
		s.drainBy = now.Add(copyWait + writerGrace)
	}
	return min(s.drainBy.Sub(now), 50*time.Millisecond)
}

// warnOfHeldBack names the files that a draining run is about to leave undecided.
func (s *source) warnOfHeldBack(next deadlines) {
	if !s.env.Drain || next.ready || s.toldHeldBack || s.admitAt.IsZero() {
		return
	}
	var paths []string
	for _, f := range s.newFiles() {
		if f.partition == nil {
			paths = append(paths, f.Path)
		}
	}
	s.toldHeldBack = true
	s.warnOf(paths, "files are left for the next run, as they keep changing and may be copies that are being written")
}
