package file

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
)

// linger is how long a departed file is kept after its last change, for a writer
// that has not yet opened its successor.
const linger = time.Minute

// entry is a file that `path` matches.
type entry struct {
	location
	status
	isLiteral bool // `path` names it without a wildcard
}

// scan lists the files, and decides which track each of them belongs to. After
// errMoved it must be run again.
func (s *source) scan(ctx context.Context) error {
	began := s.clock.now()
	entries, err := s.list(ctx)
	if err != nil {
		return err
	}
	s.cost = s.clock.now().Sub(began)
	if err := s.takeIn(entries); err != nil {
		return err
	}
	s.scans++
	s.links = linkResolver{topology: s.patterns[0].folder}
	if err := s.match(ctx); err != nil {
		return err
	}
	if err := s.convertPositions(ctx); err != nil {
		return err
	}
	admitted, err := s.admit(ctx)
	if err != nil {
		return err
	}
	s.arrange()
	s.review()
	s.warnOfReplacements(admitted)
	if s.follow {
		s.hold()
	}
	s.activateAll()
	s.scanned = s.clock.now()
	return nil
}

// list returns the regular files that match, in name order.
func (s *source) list(ctx context.Context) ([]entry, error) {
	watched := map[string]bool{}
	watch := func(path string) {
		if s.follow && !watched[path] {
			watched[path] = true
			s.watcher.add(path)
		}
	}
	entries, temporary, err := s.walk(ctx, watch, func(p pattern) error {
		if s.scans == 0 && (!s.follow || p.isNoFile()) {
			return p.matchesNothing()
		}
		return nil
	})
	s.noteTemporary(temporary)
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return entries, err
}

// walk returns the regular files that match, with the temporary files of other tools apart.
// It calls unmatched, unless that is nil, for each pattern that matches none.
func (s *source) walk(ctx context.Context, watch func(string), unmatched func(pattern) error) (entries, temporary []entry, err error) {
	entries = make([]entry, 0, len(s.files))
	for _, p := range s.patterns {
		before := len(entries)
		err := p.walk(watch, func(at location, isLiteral bool) error {
			status, err := statPath(at.path)
			if err == nil && status.regular {
				entries = append(entries, entry{at, status, isLiteral})
			} else if err != nil && !isAbsent(err) {
				return err
			}
			return ctx.Err()
		})
		if err == nil && len(entries) == before && unmatched != nil {
			err = unmatched(p)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	paths := sync.OnceValue(func() map[string]bool {
		paths := make(map[string]bool, len(entries))
		for _, e := range entries {
			paths[e.path] = paths[e.path] || e.isLiteral
		}
		return paths
	})
	isListed := func(path string) bool {
		_, listed := paths()[path]
		return listed || s.byPath[path] != nil // An editor may have moved it aside a moment ago.
	}
	input := make([]entry, 0, len(entries))
	for _, e := range entries {
		if isTemporary(e.path, isListed) && !paths()[e.path] {
			temporary = append(temporary, e)
		} else {
			input = append(input, e)
		}
	}
	return input, temporary, nil
}

// noteTemporary tells once of each temporary file that stays, or that this run will not see renamed.
func (s *source) noteTemporary(entries []entry) {
	var paths []string
	told := map[string]bool{}
	for _, e := range entries {
		stays := s.clock.now().Sub(e.stamp.touchedAt()) >= abandonedAfter
		if told[e.path] = s.toldTemporary[e.path]; !told[e.path] && (stays || !s.follow || s.env.Drain) {
			paths, told[e.path] = append(paths, e.path), true
		}
	}
	s.toldTemporary = told
	s.warnOf(paths, "files are not read, as they are named like those that rsync, sed and editors work with; "+
		"to read one, add its name to path")
}

// takeIn makes the known files those of a listing, and those that have departed from it.
func (s *source) takeIn(entries []entry) error {
	now := s.clock.now()
	previous, known := s.files, s.byInode
	s.files = make([]*file, 0, len(entries))
	s.byInode, s.byPath = make(map[inode]*file, len(entries)), make(map[string]*file, len(entries))
	for _, e := range entries {
		f := s.byInode[e.inode]
		if f == nil {
			f = s.recognise(known[e.inode], e, now)
			s.add(f)
		}
		s.byPath[e.path] = f
	}
	var failure error
	for _, f := range previous {
		if s.byInode[f.inode] != f {
			failure = errors.Join(failure, s.depart(f, now))
		}
	}
	return failure
}

func (s *source) add(f *file) {
	s.files, s.byInode[f.inode] = append(s.files, f), f
}

func (s *source) recognise(f *file, e entry, now time.Time) *file {
	if f == nil {
		f = &file{location: e.location, compression: compressionOf(e.name), inode: e.inode, stamp: e.stamp, changed: now}
		if s.scans == 0 {
			f.changed = earlier(now, e.stamp.touchedAt())
			if s.firstRun {
				f.backlog = e.stamp.size
			}
		}
		return f
	}
	if f.name != e.name {
		f.stopReading()
		f.learned = learned{}
	}
	// With no descriptor to pin it, the inode may have been reused by another file.
	replaced := f.name != e.name && f.descriptor == nil && !f.stamp.sameWrites(e.stamp)
	if f.track != nil && f.isNew() && (replaced || e.stamp.size < f.stamp.size) {
		s.detach(f.track)
	}
	f.location, f.compression, f.departed, f.drained = e.location, compressionOf(e.name), false, false
	f.observe(e.stamp, now)
	return f
}

// depart deals with a file that no longer matches. It is kept if it can still be reached.
func (s *source) depart(f *file, now time.Time) error {
	reachable := f.descriptor != nil || f.departed
	if !reachable || s.byInode[f.inode] != nil {
		s.noteVanished(f)
		s.drop(f)
		return nil
	}
	if !f.departed {
		f.departed, f.held, f.changed = true, true, now
		if f.track != nil {
			f.track.replaced = isReplaced(f.path, f)
		}
	}
	err := f.refresh(now)
	switch t := f.track; {
	case err != nil:
		s.noteVanished(f)
	case f.stamp.size == 0 && now.Sub(f.changed) >= linger:
	case t != nil && t.atEnd() && now.Sub(f.changed) >= linger:
		t.loss = lossNone
	case t == nil && now.Sub(f.changed) >= linger:
	default:
		s.add(f)
		return nil
	}
	s.drop(f)
	if errors.Is(err, errMoved) {
		return nil
	}
	return err
}

// drop forgets a file. The next call of arrange takes it out of s.files.
func (s *source) drop(f *file) {
	if f.track != nil {
		s.detach(f.track)
	}
	f.close()
	if s.byInode[f.inode] == f {
		delete(s.byInode, f.inode)
	}
}

// arrange puts the files in name order. A rotated file goes under its first name,
// ahead of the file that has that name now.
func (s *source) arrange() {
	s.files = slices.DeleteFunc(s.files, func(f *file) bool { return s.byInode[f.inode] != f })
	for _, f := range s.files {
		if f.aliased = false; f.track != nil && !f.departed && !f.isArchive() && f.track.rotated() {
			status, err := statPath(s.locate(firstName(f.track.id)).path)
			f.aliased = err == nil && status.inode == f.inode
		}
	}
	place := func(f *file) (name string, age int64) {
		if f.track != nil && f.track.rotated() {
			return firstName(f.track.id), f.stamp.modified
		}
		return f.name, 1<<63 - 1
	}
	slices.SortStableFunc(s.files, func(a, b *file) int {
		aName, aAge := place(a)
		bName, bAge := place(b)
		return cmp.Or(strings.Compare(aName, bName), cmp.Compare(aAge, bAge))
	})
	s.departed = s.departed[:0]
	for _, f := range s.files {
		if f.departed {
			s.departed = append(s.departed, f)
		}
	}
}

// hold keeps the most recently written files open, since those are the ones that get rotated.
func (s *source) hold() {
	var live []*file
	for _, f := range s.files {
		if !f.departed && !f.isArchive() && (f.track != nil || f.stamp.size == 0) {
			live = append(live, f)
		} else if !f.departed {
			f.held = false
			f.rest()
		}
	}
	if len(live) > s.budget {
		slices.SortStableFunc(live, func(a, b *file) int { return cmp.Compare(b.stamp.modified, a.stamp.modified) })
	}
	// Files that have departed count too, but leave room for their successors.
	room := max(s.budget-len(s.departed), s.budget/2)
	s.releaseDeparted(len(s.departed) - s.budget)
	now := s.clock.now()
	for i, f := range live {
		if f.held = i < room; !f.held {
			f.rest()
			if f.track != nil {
				f.track.recent = recentText{}
			}
		} else if f.descriptor == nil {
			before := f.stamp
			// Any lasting error is reported when the file is read.
			err := f.open(now)
			s.prompted = s.prompted || errors.Is(err, errMoved) || f.stamp != before
		}
	}
}

// releaseDeparted lets go of up to n departed files that have been read, the quietest first.
func (s *source) releaseDeparted(n int) {
	if n <= 0 {
		return
	}
	slices.SortFunc(s.departed, func(a, b *file) int { return a.changed.Compare(b.changed) })
	for _, f := range s.departed {
		if t := f.track; n > 0 && (t == nil || t.atEnd() || f.stamp.size == 0) {
			if n--; t != nil {
				t.loss = lossNone
			}
			s.drop(f)
		}
	}
	s.arrange()
}
