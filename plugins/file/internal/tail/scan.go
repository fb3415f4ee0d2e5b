package tail

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"tridentctl/plugins/file/compression"
	"tridentctl/plugins/file/internal/disk"
	"tridentctl/plugins/file/internal/glob"
	"tridentctl/plugins/file/internal/position"
)

// unlistedGrace is how long an unlisted file is kept after its last change, for a writer
// that has not yet opened its successor.
const unlistedGrace = time.Minute

// scan lists the files, and decides which partition each of them belongs to. After
// errMoved it must be run again.
func (s *source) scan(ctx context.Context) error {
	began := s.clock.now()
	entries, err := s.list(ctx)
	if err != nil {
		return err
	}
	s.cost = s.clock.now().Sub(began)
	if err := s.updateFiles(entries); err != nil {
		return err
	}
	s.scans++
	s.links = disk.LinkResolver{Topology: s.patterns[0].Folder}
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
	s.sortFiles()
	s.reviewOrphans()
	s.warnOfReplacements(admitted)
	if s.follow {
		s.holdOpen()
	}
	s.activateAll()
	s.scanned = s.clock.now()
	return nil
}

// updateFiles makes the known files those of a listing, and those that have left it.
func (s *source) updateFiles(entries []entry) error {
	now := s.clock.now()
	previous, known := s.files, s.byInode
	s.files = make([]*file, 0, len(entries))
	s.byInode, s.byPath = make(map[disk.Inode]*file, len(entries)), make(map[string]*file, len(entries))
	for _, e := range entries {
		f := s.byInode[e.Inode]
		if f == nil {
			f = s.recognise(known[e.Inode], e, now)
			s.add(f)
		}
		s.byPath[e.Path] = f
	}
	var failure error
	for _, f := range previous {
		if s.byInode[f.inode] != f {
			failure = errors.Join(failure, s.unlist(f, now))
		}
	}
	return failure
}

func (s *source) add(f *file) {
	s.files, s.byInode[f.inode] = append(s.files, f), f
}

func (s *source) recognise(f *file, e entry, now time.Time) *file {
	if f == nil {
		f = &file{Location: e.Location, compression: compression.Of(e.Name), hasIndex: s.Input.NeedsIndex(), inode: e.Inode, stamp: e.Stamp, changed: now}
		if s.scans == 0 {
			f.changed = earlier(now, e.Stamp.ChangedAt())
			if s.firstRun {
				f.backlog = e.Stamp.Size
			}
		}
		return f
	}
	if f.Name != e.Name {
		f.stopReading()
		f.cached = cached{}
	}
	// With no descriptor to pin it, the inode may have been reused by another file.
	replaced := f.Name != e.Name && f.descriptor == nil && !f.stamp.SameWrites(e.Stamp)
	if f.partition != nil && f.isNew() && (replaced || e.Stamp.Size < f.stamp.Size) {
		s.detach(f.partition)
	}
	f.Location, f.compression, f.unlisted, f.drained = e.Location, compression.Of(e.Name), false, false
	f.observe(e.Stamp, now)
	return f
}

// unlist deals with a file that no longer matches. It is kept if it can still be reached.
func (s *source) unlist(f *file, now time.Time) error {
	reachable := f.descriptor != nil || f.unlisted
	if !reachable || s.byInode[f.inode] != nil {
		s.noteVanished(f)
		s.drop(f)
		return nil
	}
	if !f.unlisted {
		f.unlisted, f.held, f.changed = true, true, now
		if f.partition != nil {
			f.partition.replaced = isReplaced(f.Path, f)
		}
	}
	err := f.refresh(now)
	switch part := f.partition; {
	case err != nil:
		s.noteVanished(f)
	case f.stamp.Size == 0 && now.Sub(f.changed) >= unlistedGrace:
	case part != nil && part.atEnd() && now.Sub(f.changed) >= unlistedGrace:
		part.loss = lossNone
	case part == nil && now.Sub(f.changed) >= unlistedGrace:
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

// drop forgets a file. The next call of sortFiles takes it out of s.files.
func (s *source) drop(f *file) {
	if f.partition != nil {
		s.detach(f.partition)
	}
	f.close()
	if s.byInode[f.inode] == f {
		delete(s.byInode, f.inode)
	}
}

// sortFiles puts the files in name order. A rotated file goes under its first name,
// ahead of the file that has that name now.
func (s *source) sortFiles() {
	s.files = slices.DeleteFunc(s.files, func(f *file) bool { return s.byInode[f.inode] != f })
	for _, f := range s.files {
		if f.aliased = false; f.partition != nil && !f.unlisted && !f.isArchive() && f.partition.rotated() {
			status, err := disk.Stat(s.locate(position.FirstName(f.partition.id)).Path)
			f.aliased = err == nil && status.Inode == f.inode
		}
	}
	place := func(f *file) (name string, age int64) {
		if f.partition != nil && f.partition.rotated() {
			return position.FirstName(f.partition.id), f.stamp.Modified
		}
		return f.Name, 1<<63 - 1
	}
	slices.SortStableFunc(s.files, func(a, b *file) int {
		aName, aAge := place(a)
		bName, bAge := place(b)
		return cmp.Or(strings.Compare(aName, bName), cmp.Compare(aAge, bAge))
	})
	if s.EmitsChanges() {
		s.sortByAge()
	}
	s.unlisted = s.unlisted[:0]
	for _, f := range s.files {
		if f.unlisted {
			s.unlisted = append(s.unlisted, f)
		}
	}
}

// sortByAge orders files of changes, in which the last event of a key wins.
func (s *source) sortByAge() {
	isListed := func(name string) bool { return s.byPath[s.locate(name).Path] != nil }
	ages := make(map[*file]glob.Age, len(s.files))
	for _, f := range s.files {
		age := glob.AgeOf(f.Name, isListed)
		if !age.IsCopy() && f.partition != nil && f.partition.rotated() {
			age = glob.AgeOf(position.FirstName(f.partition.id), isListed)
		}
		ages[f] = age
	}
	slices.SortStableFunc(s.files, func(a, b *file) int { return ages[a].Compare(ages[b]) })
}

// holdOpen keeps the most recently written files open, since those are the ones that get rotated.
func (s *source) holdOpen() {
	var live []*file
	for _, f := range s.files {
		if !f.unlisted && !f.isArchive() && (f.partition != nil || f.stamp.Size == 0) {
			live = append(live, f)
		} else if !f.unlisted {
			f.held = false
			f.closeIfUnused()
		}
	}
	if len(live) > s.budget {
		slices.SortStableFunc(live, func(a, b *file) int { return cmp.Compare(b.stamp.Modified, a.stamp.Modified) })
	}
	// Files that are unlisted count too, but leave room for their successors.
	room := max(s.budget-len(s.unlisted), s.budget/2)
	s.releaseUnlisted(len(s.unlisted) - s.budget)
	now := s.clock.now()
	for i, f := range live {
		if f.held = i < room; !f.held {
			f.closeIfUnused()
			if f.partition != nil {
				f.partition.recent = recentText{}
			}
		} else if f.descriptor == nil {
			before := f.stamp
			// Any lasting error is reported when the file is read.
			err := f.open(now)
			s.scanSoon = s.scanSoon || errors.Is(err, errMoved) || f.stamp != before
		}
	}
}

// releaseUnlisted lets go of up to n unlisted files that have been read, the quietest first.
func (s *source) releaseUnlisted(n int) {
	if n <= 0 {
		return
	}
	slices.SortFunc(s.unlisted, func(a, b *file) int { return a.changed.Compare(b.changed) })
	for _, f := range s.unlisted {
		if part := f.partition; n > 0 && (part == nil || part.atEnd() || f.stamp.Size == 0) {
			if n--; part != nil {
				part.loss = lossNone
			}
			s.drop(f)
		}
	}
	s.sortFiles()
}
