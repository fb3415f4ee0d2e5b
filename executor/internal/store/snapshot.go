package store

import (
	"slices"
	"sync"

	"tridentctl/executor/internal/store/sstable"
	"tridentctl/executor/internal/store/vfs"
)

// Snapshot is all tables as of one durable commit. It may be read from many goroutines,
// until it is closed.
type Snapshot struct {
	tables map[string]*TableSnapshot // those that hold something
	sizes  map[string]int64          // of their sorted files
	close  func()
}

// Snapshot returns one that has every commit that was acknowledged before the call. It never waits.
func (s *Store) Snapshot() (*Snapshot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		return nil, ErrClosed
	}
	return newSnapshot(s.tables, s.scratch, s.holdFiles()), nil
}

func newSnapshot(all *tables, scratch *scratch, release func()) *Snapshot {
	s := &Snapshot{tables: map[string]*TableSnapshot{}, sizes: map[string]int64{}}
	for name, t := range all.durable {
		if !t.isEmpty() {
			s.tables[name] = &TableSnapshot{t.durableVersion, 0, t.shards(), t.view(scratch), func() {}}
			s.sizes[name] = sizeOf(t.files)
		}
	}
	s.close = sync.OnceFunc(func() {
		for _, t := range s.tables {
			t.view.close()
		}
		release()
	})
	return s
}

// Has reports whether anything is stored under a name.
func (s *Snapshot) Has(name string) bool { return s.tables[name] != nil }

// StoredBytes returns the size of a table's sorted files and of its parts in the log. It needs no merger.
func (s *Snapshot) StoredBytes(name string) int64 {
	size := s.sizes[name]
	seen := map[part]bool{} // one part may be in several shards
	for _, parts := range s.Table(name).view.tail {
		for _, p := range parts {
			if !seen[p] && p.file.kind != partsFile {
				size, seen[p] = size+p.length, true
			}
		}
	}
	return size
}

// Table returns a table, which is empty if nothing is stored under the name. It lasts as
// long as the Snapshot, and closing it does nothing.
func (s *Snapshot) Table(name string) *TableSnapshot {
	if s.Has(name) {
		return s.tables[name]
	}
	return &TableSnapshot{view: new(tableView), close: func() {}}
}

// Disk returns a table as a Disk that never changes.
func (s *Snapshot) Disk(name string) Disk { return readOnlyDisk{s.Table(name)} }

// Close lets go of the snapshot's files.
func (s *Snapshot) Close() { s.close() }

type readOnlyDisk struct{ table *TableSnapshot }

func (d readOnlyDisk) Versions() Versions {
	folded := d.table.view.folded
	return Versions{Committed: d.table.Version, Sealed: folded, Folded: folded}
}

func (d readOnlyDisk) Runs() *TableSnapshot {
	v := d.table.view
	return (&tableView{merger: v.merger, runs: v.runs}).snapshot(v.folded, func() {})
}

func (d readOnlyDisk) Snapshot() (*TableSnapshot, error) { return d.table, nil }

func (readOnlyDisk) Append([][]byte) error { return ErrReadOnly }

func (d readOnlyDisk) Fold() error {
	if d.table.view.folded == d.table.Version {
		return nil
	}
	return ErrReadOnly
}

// TableSnapshot is a table as of one version: for each shard its runs, and then the parts
// that are not yet folded. It may be read from many goroutines, until it is closed.
type TableSnapshot struct {
	Version uint64

	firstShard, shards int
	view               *tableView
	close              func()
}

// Runs returns a shard's runs, oldest first. The caller must not change the slice.
func (t *TableSnapshot) Runs(shard int) []*sstable.Run {
	return ofShard(t.view.runs, t.firstShard+shard)
}

// Parts visits the parts that follow a shard's runs, in order. They are lent for the call.
// One that is for EveryShard is among those of each.
func (t *TableSnapshot) Parts(shard int, visit func(part []byte) error) (err error) {
	var data []byte
	for _, p := range ofShard(t.view.tail, t.firstShard+shard) {
		data, err = p.appendTo(data[:0])
		if err != nil {
			return err
		}
		if err := visit(data); err != nil {
			return err
		}
	}
	return nil
}

// AllRuns returns runs that stand for the whole shard. It folds the parts into temporary
// runs, which last until the snapshot is closed.
func (t *TableSnapshot) AllRuns(shard int) ([]*sstable.Run, error) {
	return t.view.allRuns(t.firstShard + shard)
}

// Bytes returns the stored size of all runs and parts.
func (t *TableSnapshot) Bytes() (size int64) {
	for shard := range t.shards {
		size += bytesOf(t.Runs(shard))
		for _, p := range ofShard(t.view.tail, t.firstShard+shard) {
			size += p.length
		}
	}
	return size
}

// Slice returns the same snapshot with only some of the shards, which it numbers from 0.
// Closing either closes both.
func (t *TableSnapshot) Slice(firstShard, shards int) *TableSnapshot {
	return &TableSnapshot{t.Version, t.firstShard + firstShard, shards, t.view, t.close}
}

// Close lets go of the snapshot's files.
func (t *TableSnapshot) Close() { t.close() }

// ofShard allows for a list that stays nil until a shard has something.
func ofShard[T any](byShard [][]T, shard int) []T {
	if shard >= len(byShard) {
		return nil
	}
	return byShard[shard]
}

func bytesOf(runs []*sstable.Run) (size int64) {
	for _, run := range runs {
		size += run.Bytes
	}
	return size
}

// tableView is the contents of a table at one moment.
type tableView struct {
	merger  Merger
	runs    [][]*sstable.Run
	tail    [][]part
	folded  uint64 // the version of the runs
	scratch *scratch

	mu        sync.Mutex
	whole     map[int]func() ([]*sstable.Run, error) // by shard
	temporary []*sstable.File
}

func (t *table) view(scratch *scratch) *tableView {
	return &tableView{merger: t.merger, runs: t.runs, tail: slices.Clone(t.tail), folded: t.versions.Folded, scratch: scratch}
}

func (v *tableView) snapshot(version uint64, release func()) *TableSnapshot {
	return &TableSnapshot{version, 0, max(len(v.runs), len(v.tail)), v, sync.OnceFunc(func() {
		v.close()
		release()
	})}
}

func (v *tableView) allRuns(shard int) ([]*sstable.Run, error) {
	if len(ofShard(v.tail, shard)) == 0 {
		return ofShard(v.runs, shard), nil
	}
	v.mu.Lock()
	if v.whole == nil {
		v.whole = map[int]func() ([]*sstable.Run, error){}
	}
	if v.whole[shard] == nil {
		v.whole[shard] = sync.OnceValues(func() ([]*sstable.Run, error) { return v.foldTemporarily(shard) })
	}
	whole := v.whole[shard]
	v.mu.Unlock()
	return whole()
}

func (v *tableView) foldTemporarily(shard int) ([]*sstable.Run, error) {
	file := v.scratch.temp.Unnamed()
	builder := sstable.NewBuilder(file, "a temporary file", sstable.Salt{}, v.scratch.cache)
	f := shardFolder{merger: v.merger, builder: builder, limit: v.scratch.foldBytes}
	runs, err := f.foldLogged(shard, ofShard(v.runs, shard), v.tail[shard])
	var sorted *sstable.File
	if err == nil {
		sorted, err = builder.Finish()
	}
	if err != nil {
		_ = file.Close() // not wanted
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.temporary = append(v.temporary, sorted)
	return runs, nil
}

func (v *tableView) close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, f := range v.temporary {
		_ = f.Close() // not wanted
	}
	v.temporary = nil
}

// scratch is the memory that a store and its snapshots share.
type scratch struct {
	cache     *sstable.Cache
	temp      *vfs.Temp
	foldBytes int64
}

// foldCopies is about how many times FoldBytes a fold and the merges beside it take.
const foldCopies = 8

func newScratch(options Options) *scratch {
	return &scratch{sstable.NewCache(options.CacheBytes), vfs.NewTemp(4 * options.FoldBytes), options.FoldBytes}
}
