package kv

import (
	"math"
	"slices"
	"sync/atomic"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/executor/internal/store/vfs"
)

const (
	// foldBytes bounds the parts that are sorted at once.
	foldBytes = 1 << 20
	// tierRuns runs of like size in a memtable are merged into one.
	tierRuns = 4
	// runOverhead is about the memory of a run that holds nothing.
	runOverhead = 512

	// mostKeptBytes is about the length of log from which the store folds it.
	mostKeptBytes = 64 << 20

	// lookupBytes is about how much can be loaded in the time of one lookup.
	lookupBytes = 128
	// freeLoadBytes is the size up to which a table is loaded at the start, whatever the budget.
	freeLoadBytes = 256 << 10
	// loadedRatio is about the most memory that a loaded table takes, for each byte on the disk.
	loadedRatio = 6
)

// Stored reads a table that is not in memory. Different shards may be worked on at the same time.
//
// What the store has not yet folded is in a memtable for each shard, as runs that are kept in memory.
type Stored struct {
	disk    store.Disk
	merger  Merger
	shards  []memtable
	lookups atomic.Int64
}

type memtable struct {
	// isLoaded is set if runs and then pending are all that follows a version of the store's runs.
	// A shard that is only written is never loaded.
	isLoaded bool
	version  uint64
	runs     []*sstable.Run
	pending  [][]byte
	bytes    int64 // of pending

	uncommitted [][]byte // the parts of the batch under way
}

// NewStored returns a reader of all that has been committed to a disk.
func NewStored(disk store.Disk, merger Merger) *Stored {
	return &Stored{disk: disk, merger: merger, shards: make([]memtable, merger.ShardCount)}
}

// Add shows later reads a part that the batch under way will commit. It is lent until EndBatch.
func (s *Stored) Add(shard int, part []byte) {
	m := &s.shards[shard]
	m.uncommitted = append(m.uncommitted, part)
	if m.isLoaded {
		m.pending, m.bytes = append(m.pending, slices.Clone(part)), m.bytes+int64(len(part))
	}
}

// KeepFirstParts keeps the added parts in memory if they are all that the table has, and few enough that they
// may stay long in the log. Or else the first lookup in each shard would read them back one by one. They must never change.
func (s *Stored) KeepFirstParts() error {
	folded := s.disk.Versions().Folded
	if size, err := s.size(); size > 0 || err != nil {
		return err
	}
	kept, total := make([]memtable, len(s.shards)), int64(0)
	for i, m := range s.shards {
		kept[i] = memtable{isLoaded: true, version: folded, pending: slices.Clone(m.uncommitted), uncommitted: m.uncommitted}
		for _, part := range m.uncommitted {
			kept[i].bytes += int64(len(part))
		}
		total += kept[i].bytes
	}
	if total <= mostKeptBytes {
		s.shards = kept
	}
	return nil
}

// EndBatch says that the added parts will be committed before the next read.
func (s *Stored) EndBatch() {
	folded := s.disk.Versions().Folded
	for i := range s.shards {
		m := &s.shards[i]
		m.uncommitted = nil
		if m.version != folded {
			*m = memtable{}
		}
	}
}

// Read calls read with runs that stand for a whole shard, oldest first. They last for the call.
// Lookups is how many keys it will look for.
func (s *Stored) Read(shard, lookups int, read func([]*sstable.Run) error) error {
	s.lookups.Add(int64(lookups))
	m, folded := &s.shards[shard], s.disk.Runs()
	defer func() { folded.Close() }()
	for !m.isLoaded || m.version != folded.Version {
		if err := s.load(shard, folded.Version); err != nil {
			return err
		}
		// A fold that ended meanwhile may have taken parts from the tail.
		folded.Close()
		folded = s.disk.Runs()
	}
	if err := s.foldPending(shard); err != nil {
		return err
	}
	if len(m.runs) > 0 && m.runs[0].Base {
		return read(slices.Clone(m.runs))
	}
	return read(slices.Concat(folded.Runs(shard), m.runs))
}

// load fills a memtable from the tail of the log.
func (s *Stored) load(shard int, version uint64) error {
	snapshot, err := s.disk.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	m := &s.shards[shard]
	*m = memtable{version: version, uncommitted: m.uncommitted}
	err = snapshot.Parts(shard, func(part []byte) error {
		m.pending, m.bytes = append(m.pending, slices.Clone(part)), m.bytes+int64(len(part))
		if m.bytes < foldBytes {
			return nil
		}
		return s.foldPending(shard)
	})
	for _, part := range m.uncommitted {
		m.pending = append(m.pending, slices.Clone(part))
	}
	m.isLoaded = err == nil
	return err
}

func (s *Stored) foldPending(shard int) error {
	m := &s.shards[shard]
	for len(m.pending) > 0 {
		n := 0
		for size := 0; n < len(m.pending) && size < foldBytes; n++ {
			size += len(m.pending[n])
		}
		parts := m.pending[:n]
		m.pending = m.pending[n:]
		if err := m.addRun(func(out *sstable.Writer) error { return s.merger.fold(parts, false, out) }); err != nil {
			return err
		}
		if err := s.mergeTiers(shard); err != nil {
			return err
		}
	}
	m.pending, m.bytes = nil, 0
	return nil
}

func (s *Stored) mergeTiers(shard int) error {
	m := &s.shards[shard]
	for len(m.runs) >= tierRuns {
		start := len(m.runs) - tierRuns
		tier := slices.Clone(m.runs[start:])
		if tier[0].Bytes > sizeOf(tier[1:]) {
			break
		}
		m.runs = slices.Delete(m.runs, start, len(m.runs))
		err := m.addRun(func(out *sstable.Writer) error {
			if tier[0].Base {
				out.SetBase()
			}
			return s.merger.Merge(shard, tier, tier[0].Base, out)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// addRun writes a run to a file that is only in memory, and so needs no closing.
func (m *memtable) addRun(write func(*sstable.Writer) error) error {
	builder := sstable.NewBuilder(vfs.NewTemp(math.MaxInt64).Unnamed(), "the memtable", sstable.Salt{}, nil)
	run, err := builder.AddRun(0, write)
	if err == nil {
		_, err = builder.Finish()
	}
	switch {
	case run == nil:
	case run.Base:
		m.runs = []*sstable.Run{run}
	default:
		m.runs = append(m.runs, run)
	}
	return err
}

func sizeOf(runs []*sstable.Run) (size int64) {
	for _, run := range runs {
		size += run.Bytes + runOverhead
	}
	return size
}

func (s *Stored) memoryBytes() (size int64) {
	for i := range s.shards {
		size += s.shards[i].bytes + sizeOf(s.shards[i].runs)
	}
	return size
}

func (s *Stored) isSmall() (bool, error) {
	size, err := s.size()
	return size <= freeLoadBytes, err
}

func (s *Stored) isWorthLoading(spare int64) (bool, error) {
	folded := s.disk.Runs()
	size := folded.Bytes() + s.memoryBytes()
	folded.Close()
	isWorth := func() bool { return s.lookups.Load()*lookupBytes > size && 2*loadedRatio*size < spare }
	if !isWorth() {
		return false, nil
	}
	size, err := s.size() // this counts the whole tail, but waits for the last commit
	if !isWorth() {
		s.lookups.Store(0)
	}
	return isWorth(), err
}

func (s *Stored) size() (int64, error) {
	snapshot, err := s.disk.Snapshot()
	if err != nil {
		return 0, err
	}
	defer snapshot.Close()
	return snapshot.Bytes(), nil
}

// Scan visits every key of a shard.
func (s *Stored) Scan(shard int, visit Visit) error {
	return s.Read(shard, 0, func(runs []*sstable.Run) error { return Scan(runs, visit) })
}
