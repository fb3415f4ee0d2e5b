package catalog

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins/tuple"
)

const (
	// A table's snapshot is a copy if it takes at most mostCopiedBytes of memory, and one part
	// in copyShare of the budget. The store's would cost more, since a small table may have a long log.
	mostCopiedBytes = 32 << 20
	copyShare       = 32
	// fewKeys is the most that are looked up under the lock of a table that is partly on disk.
	fewKeys = 16
)

// errChanged ends a reading that has no snapshot, once a commit has changed one of its tables.
var errChanged = errors.New("a state changed while it was read")

// reading sees some tables as of one moment between batches. It reads each table itself, under
// a lock that it holds for a chunk of keys or for one shard, and turns to a snapshot once a
// commit has changed the table. Its methods may be called at the same time.
type reading struct {
	catalog *Catalog
	tables  []*Table // in lock order
	// insists is set if every table must have a snapshot, even one that takes a large copy.
	insists bool

	mu      sync.Mutex
	views   map[*Table]*tableView // nil until the moment is fixed
	changed bool                  // it has returned errChanged
}

// tableView is a table as of a reading's moment.
type tableView struct {
	version  uint64
	commit   *store.Commit
	snapshot func() (*state.Keyed, error) // or nil
	isPast   bool                         // the table itself is of no more use
	files    *store.TableSnapshot         // that the snapshot reads, if it is no copy
}

// read calls attempt with a reading of some tables, and returns once what it saw is durable.
// A reading that is expected to be short starts without snapshots. If a commit then gets in
// its way, attempt is called once more.
func (c *Catalog) read(ctx context.Context, tables []*Table, isShort bool, attempt func(*reading) error) error {
	r := &reading{catalog: c, tables: tables}
	err := r.run(isShort, attempt)
	if r.changed && ctx.Err() == nil {
		r = &reading{catalog: c, tables: tables, insists: true}
		err = r.run(false, attempt)
	}
	for _, view := range r.views {
		if err == nil {
			err = view.commit.WaitContext(ctx)
		}
	}
	return cmp.Or(ctx.Err(), err)
}

func (r *reading) run(isShort bool, attempt func(*reading) error) error {
	defer r.close()
	if !isShort {
		if err := r.fixMoment(r.takeSnapshot); err != nil {
			return err
		}
	}
	return attempt(r)
}

func (r *reading) close() {
	for _, view := range r.views {
		if view.files != nil {
			view.files.Close()
		}
	}
}

// fixMoment takes the read locks of all the tables at once, and calls locked with each.
func (r *reading) fixMoment(locked func(*Table) error) error {
	r.views = map[*Table]*tableView{}
	for _, t := range r.tables {
		t.mu.RLock()
		defer t.mu.RUnlock()
		r.views[t] = &tableView{version: t.version, commit: t.lastCommit}
	}
	for _, t := range r.tables {
		if err := locked(t); err != nil {
			return err
		}
	}
	return nil
}

// takeSnapshot needs the read lock, and a table that has not changed. Unless the reading insists,
// it passes over a large table that has no disk.
func (r *reading) takeSnapshot(t *Table) error {
	view := r.views[t]
	isSmall := t.rows.Resident() && t.account.Bytes() <= min(mostCopiedBytes, r.catalog.budget.Total()/copyShare)
	switch {
	case t.broken != nil:
		return t.broken
	case isSmall, t.disk == nil && r.insists:
		view.snapshot, view.isPast = t.sharedCopy(r.catalog.workers), true
	case t.disk != nil:
		files, err := t.disk.Snapshot()
		if errors.Is(err, store.ErrClosed) && t.rows.Resident() {
			return nil // it will never change again
		} else if err != nil {
			return err
		}
		rows := state.NewKeyedReader(t.layout, files)
		view.files, view.snapshot = files, func() (*state.Keyed, error) { return rows, nil }
	}
	return nil
}

// access calls exactly one of two functions: locked with the table itself, or unlocked with
// its snapshot. The work is brief if it may be done under the lock although it reads the disk.
func (r *reading) access(t *Table, isBrief bool, locked, unlocked func(*state.Keyed) error) error {
	snapshot, err := r.tryLocked(t, isBrief, locked)
	if snapshot == nil || err != nil {
		return err
	}
	rows, err := snapshot()
	if err != nil {
		return err
	}
	return unlocked(rows)
}

// tryLocked calls work with the table itself, or else returns the snapshot to use.
func (r *reading) tryLocked(t *Table, isBrief bool, work func(*state.Keyed) error) (snapshot func() (*state.Keyed, error), err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	try := func(locked *Table) (err error) {
		if locked == t {
			snapshot, err = r.workOn(t, isBrief, work)
		}
		return err
	}
	switch {
	case r.views == nil:
		err = r.fixMoment(try)
	case r.views[t].isPast:
		snapshot = r.views[t].snapshot
	default:
		t.mu.RLock()
		defer t.mu.RUnlock()
		err = try(t)
	}
	return snapshot, err
}

// workOn is tryLocked under the table's read lock.
func (r *reading) workOn(t *Table, isBrief bool, work func(*state.Keyed) error) (snapshot func() (*state.Keyed, error), err error) {
	view := r.views[t]
	isCurrent := t.version == view.version
	switch {
	case t.broken != nil:
		return nil, t.broken
	case isCurrent && (isBrief || t.rows.Resident()):
		return nil, work(t.rows)
	case view.snapshot != nil:
	case isCurrent:
		err = r.takeSnapshot(t)
	default:
		r.changed, err = true, errChanged
	}
	view.isPast = err == nil
	return view.snapshot, err
}

// lookUp lends find a table's rows, to look so many keys up in.
func (r *reading) lookUp(t *Table, now int64, keys int, find func(*state.Keyed) error) error {
	findAt := func(rows *state.Keyed) error { return find(rows.At(now)) }
	return r.access(t, keys <= fewKeys, findAt, findAt)
}

// scan lends visit every row of a table, a chunk at a time. It holds no lock meanwhile.
func (r *reading) scan(ctx context.Context, t *Table, now int64, visit func(*tuple.Chunk) error) error {
	visitUnlessDone := func(rows *tuple.Chunk) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return visit(rows)
	}
	buffer, copies := tuple.NewChunk(t.layout.Schema()), chunkList{schema: t.layout.Schema()}
	for shard := range state.Shards {
		scanWith := func(visit func(*tuple.Chunk) error) func(*state.Keyed) error {
			return func(rows *state.Keyed) error { return rows.At(now).ScanShard(shard, buffer, visit) }
		}
		if err := r.access(t, false, scanWith(copies.add), scanWith(visitUnlessDone)); err != nil {
			return err
		}
		if err := copies.drain(visitUnlessDone); err != nil {
			return err
		}
	}
	return nil
}

// chunkList holds copies of chunks, and reuses their memory.
type chunkList struct {
	schema tuple.Schema
	chunks []*tuple.Chunk
	used   int
}

func (l *chunkList) add(rows *tuple.Chunk) error {
	if l.used == len(l.chunks) {
		l.chunks = append(l.chunks, tuple.NewChunk(l.schema))
	}
	l.chunks[l.used].Reset()
	l.chunks[l.used].AppendRows(rows, tuple.Sequence(rows.Len))
	l.used++
	return nil
}

func (l *chunkList) drain(visit func(*tuple.Chunk) error) error {
	chunks := l.chunks[:l.used]
	l.used = 0
	for _, rows := range chunks {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return nil
}
