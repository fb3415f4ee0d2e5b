package tail

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/notify"
	"tridentctl/plugins/file/internal/position"
	"tridentctl/plugins/file/internal/settings"
)

// source is an open spout.
type source struct {
	*spout
	env     plugins.SpoutEnv
	log     *slog.Logger
	clock   clock
	watcher *notify.Watcher // nil without follow
	alarm   *time.Timer
	budget  int // descriptors to hold, and again to keep for unfinished readings

	files      []*file // in reading order
	byInode    map[disk.Inode]*file
	byPath     map[string]*file // under every name that matched
	partitions map[string]*partition
	active     []*file      // in the same order, those that a listing has to look at
	orphans    []*partition // those with no file, whose position is yet to say so or to be forgotten
	readings   int          // how many files have an open reader

	schedule
	scans       int
	firstRun    bool // `start: latest` applies to the first scan
	startStored bool
	drainBy     time.Time
	// isBehind is set once a file of changes has more than this batch takes. Later files then wait for it.
	isBehind bool

	moved     []string                      // the partitions that moved last, the latest last
	positions int                           // how many the engine is expected to have, or -1 if that is not known
	earlier   map[string]*settings.Settings // decoded from positions, by their stored form
	links     disk.LinkResolver
	listed    time.Time // the last call of Partitions
	measured  measurement

	toldChange    time.Time
	toldHeldBack  bool
	toldTemporary map[string]bool
}

func newSource(s *spout, env plugins.SpoutEnv, c clock) *source {
	env.Log = cmp.Or(env.Log, slog.New(slog.DiscardHandler))
	return &source{
		spout: s, env: env, log: env.Log, clock: c, budget: disk.DescriptorBudget(),
		byInode: map[disk.Inode]*file{}, partitions: map[string]*partition{},
		schedule: schedule{stale: true}, earlier: map[string]*settings.Settings{},
	}
}

func (s *source) Partitions(ctx context.Context, positions map[string]plugins.Position) (plugins.Listing, error) {
	s.isBehind = false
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
			s.listed = s.clock.now()
			s.warnOfHeldBack(next)
			return listing, nil
		}
		if err := s.clock.sleep(ctx, pause); err != nil {
			return listing, nil //nolint:nilerr // a signal ends the wait, and is no failure
		}
	}
}

// remembered is how many of the latest moves are checked for having been undone.
const remembered = 32

// noteMove records that a partition's position is about to change.
func (s *source) noteMove(id string) {
	s.moved = append(slices.DeleteFunc(s.moved, func(other string) bool { return other == id }), id)
	s.moved = s.moved[max(0, len(s.moved)-remembered):]
}

// isInStep reports whether the engine's positions are those last emitted, without looking at them
// all. A failure undoes batches from the newest back, so it shows in the latest moves.
func (s *source) isInStep(positions map[string]plugins.Position) bool {
	return !s.stale && len(positions) == s.positions && !slices.ContainsFunc(s.moved, func(id string) bool {
		return s.partitions[id] != nil && !bytes.Equal(positions[id], s.partitions[id].stored)
	})
}

// resume takes up the engine's positions where they differ from the last emitted:
// at the start, after a failure and after a replay.
func (s *source) resume(positions map[string]plugins.Position) error {
	if s.isInStep(positions) {
		return nil
	}
	s.positions = len(positions)
	_, startStored := positions[startedID]
	if s.scans == 0 {
		s.firstRun = s.Latest && len(positions) == 0
	} else if startStored && !s.startStored {
		// A replay has shown that an earlier run was the first.
		for _, f := range s.files {
			f.backlog = 0
		}
	}
	s.startStored = startStored

	known := 0
	for id, part := range s.partitions {
		stored, found := positions[id]
		if found {
			known++
		}
		if !bytes.Equal(stored, part.stored) {
			if err := s.rewind(part, stored); err != nil {
				return err
			}
		}
	}
	if known == len(positions) || startStored && known == len(positions)-1 {
		return nil
	}
	for id, stored := range positions {
		if s.partitions[id] == nil && id != startedID && len(stored) > 0 {
			s.partitions[id] = &partition{id: id}
			if err := s.rewind(s.partitions[id], stored); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *source) rewind(part *partition, stored plugins.Position) error {
	at, err := position.Decode(part.id, stored)
	if err != nil {
		return fmt.Errorf("partition %q: %w; go back to that spout or version, or run `tridentctl state reset` "+
			"to read all input again; what came from input that is gone is then lost", part.id, err)
	}
	part.at, part.stored, part.converted, s.stale = at, stored, false, true
	if f := part.file; f != nil && !at.Started() {
		f.stopReading()
		f.idle, part.shortEnd = notIdle, nil
	} else {
		s.detach(part)
	}
	return nil
}

func (s *source) Close() error {
	if s.alarm != nil {
		s.alarm.Stop()
	}
	for _, f := range s.files {
		f.close()
	}
	return s.watcher.Close()
}

// Stall implements plugins.Stalling.
func (s *source) Stall() (stall plugins.Stall) {
	if s.follow && s.scans > 0 && len(s.files) == 0 && s.measured.bytes == 0 {
		for _, p := range s.patterns {
			stall.Unmatched = append(stall.Unmatched, p.Locate(p.Text).Path)
		}
	}
	return stall
}
