package store

import (
	"errors"
	"slices"
	"sync/atomic"

	"tridentctl/executor/internal/store/sstable"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/supervise"
)

// openFile is a file of the store that is open for reading, until no fileSet has it.
type openFile struct {
	entry
	file   vfs.File
	path   string
	sorted *sstable.File // if it is a sorted file
	sets   atomic.Int32
	// releaseCopy is set if the replica was given the file ahead of its listing.
	releaseCopy func()

	merging bool // changed under both of the store's locks
}

func (f *openFile) close() {
	if f.releaseCopy != nil {
		f.releaseCopy()
	}
	if f.sorted != nil {
		_ = f.sorted.Close() // synced, or not wanted
	} else {
		_ = f.file.Close() // only read
	}
}

func sizeOf(files []*openFile) (size int64) {
	for _, f := range files {
		size += f.length
	}
	return size
}

// fileSet keeps files open until all its holders have released it.
type fileSet struct {
	files   []*openFile
	holders atomic.Int32
}

// newFileSet returns a set that the caller holds.
func newFileSet(files []*openFile) *fileSet {
	set := new(fileSet).hold()
	for _, f := range files {
		set.add(f)
	}
	return set
}

func (set *fileSet) add(f *openFile) {
	f.sets.Add(1)
	set.files = append(set.files, f)
}

func (set *fileSet) hold() *fileSet {
	set.holders.Add(1)
	return set
}

// drop gives up one hold, and returns the files that must now be closed.
func (set *fileSet) drop() (unused []*openFile) {
	if set == nil || set.holders.Add(-1) > 0 {
		return nil
	}
	for _, f := range set.files {
		if f.sets.Add(-1) == 0 {
			unused = append(unused, f)
		}
	}
	return unused
}

func (set *fileSet) release() { closeAll(set.drop()) }

func closeAll(files []*openFile) {
	for _, f := range files {
		f.close()
	}
}

// listedFiles returns a new set of the files that snapshots need. The caller holds both locks.
func (s *Store) listedFiles() *fileSet {
	files := slices.Clone(s.logs)
	for _, t := range s.listed {
		files = append(files, t.files...)
	}
	return newFileSet(files)
}

// holdFiles returns the function that releases the current files. The caller holds mu.
//
// Closing a removed file frees its blocks, which takes time in proportion to its size. So
// that is left to another goroutine, and no batch waits for it.
func (s *Store) holdFiles() (release func()) {
	if s.files == nil {
		return func() {}
	}
	set := s.files.hold()
	return func() {
		unused := set.drop()
		if len(unused) == 0 {
			return
		}
		s.mu.Lock()
		isOpen := s.files != nil
		if isOpen {
			s.closers.Go(func() { closeAll(unused) })
		}
		s.mu.Unlock()
		if !isOpen {
			closeAll(unused)
		}
	}
}

// syncStep is how much of a new file is written between syncs, so that neither Close nor
// the log's own sync ever waits behind all of it.
const syncStep = 8 << 20

var errAbandoned = errors.New("the store is closing")

// steppedFile is a new file that is written from start to end. It syncs after every
// syncStep bytes, and gives up once abandon is set.
type steppedFile struct {
	vfs.File
	abandon  *atomic.Bool
	progress func(written int) // or nil
}

func (f steppedFile) WriteAt(data []byte, offset int64) (written int, err error) {
	for written < len(data) && err == nil {
		if f.abandon.Load() {
			return written, errAbandoned
		}
		var n int
		n, err = f.File.WriteAt(data[written:min(len(data), written+int(syncStep-offset%syncStep))], offset)
		written, offset = written+n, offset+int64(n)
		if err == nil && offset%syncStep == 0 {
			err = f.Sync()
		}
		if f.progress != nil {
			f.progress(n)
		}
	}
	return written, err
}

// writeSorted makes a new sorted file and syncs its content, but not its name. It returns
// nil if write adds no run. progress, which may be nil, is told the size of each write.
func (s *Store) writeSorted(kind fileKind, progress func(written int), write func(*sstable.Builder) error) (*openFile, error) {
	e := newEntry(kind, s.lastSorted.Add(1))
	f := &openFile{entry: e, path: s.folder.path(e.name())}
	var err error
	f.file, err = s.folder.fs.Create(f.path)
	if err != nil {
		return nil, err
	}
	builder := sstable.NewBuilder(steppedFile{f.file, &s.closing, progress}, f.path, sstable.Salt(e.salt), s.scratch.cache)
	err = supervise.Guard(func() error { return write(builder) })
	if err == nil {
		f.sorted, err = builder.Finish()
	}
	if err == nil && len(f.sorted.Runs) > 0 {
		f.length, err = f.sorted.Size, f.file.Sync()
		if err == nil {
			err = s.upload(f)
		}
		if err == nil {
			return f, nil
		}
	}
	s.discard(f)
	return nil, err
}

// discard removes new files that no manifest lists.
func (s *Store) discard(files ...*openFile) {
	for _, f := range files {
		f.close()
		_ = s.folder.fs.Remove(f.path) // frees the space early; Open would remove it too
	}
}
