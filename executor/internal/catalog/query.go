package catalog

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/store"
	"tridentctl/topology"
)

// yieldInterval is how often a scan looks for a commit that is waiting for it.
const yieldInterval = 50 * time.Millisecond

// Querier runs the requests of one DRPC function. Each sees all states as of one moment
// between batches.
//
// A request first reads the tables themselves, under their read locks. It gives those up
// during a call to a function or a remote state, and when its scan keeps a commit waiting.
// If that leaves it without a consistent view, it is run again on copies of the tables.
type Querier struct {
	catalog *Catalog
	tables  []*Table // in lock order
	scans   bool
	static  *StaticReader
}

// NewQuerier returns a querier for the program of a DRPC group.
func (c *Catalog) NewQuerier(program *pipeline.Program) *Querier {
	scans := slices.ContainsFunc(program.Nodes(), func(n *pipeline.Node) bool {
		_, isScan := n.Step.(*topology.Scan)
		return isScan
	})
	return &Querier{catalog: c, tables: c.queriedBy(program), scans: scans, static: c.NewStaticReader(program)}
}

// Run takes a request through a run, and returns once what it saw is durable.
func (q *Querier) Run(run *pipeline.Run, request pipeline.Batch) (err error) {
	request.Tables, err = q.static.Current(request.Context)
	if err != nil {
		return err
	}
	for _, t := range q.tables {
		if err := t.awaitRebuild(request.Context); err != nil {
			return err
		}
	}
	r := &reader{querier: q}
	err = r.run(run, request)
	if r.mustRestart {
		r = &reader{querier: q, copies: map[*Table]*state.Keyed{}}
		err = r.run(run, request)
		for _, snapshot := range r.snapshots {
			snapshot.Close()
		}
	}
	for _, commit := range r.commits {
		if err == nil {
			err = commit.Wait()
		}
	}
	return err
}

// reader is the pipeline.States of one attempt at a request.
type reader struct {
	querier   *Querier
	copies    map[*Table]*state.Keyed // nil if it reads the tables themselves
	snapshots []*store.TableSnapshot  // that some of those read

	mu          sync.Mutex
	locked      bool
	versions    []uint64 // of the tables, when it first locked them
	commits     []*store.Commit
	broken      error
	mustRestart bool
}

func (r *reader) run(run *pipeline.Run, request pipeline.Batch) error {
	if r.copies != nil {
		if err := r.takeCopies(); err != nil {
			return err
		}
	} else if r.querier.scans {
		ctx, cancel := context.WithCancel(request.Context)
		defer cancel()
		request.Context = ctx
		go r.yieldToCommits(ctx, cancel)
	}
	defer r.unlock()
	request.BeforeCall = r.unlock
	err := run.Prepare(request)
	if err == nil {
		err = run.Apply(r)
	}
	return cmp.Or(r.broken, err)
}

// yieldToCommits cancels a scan that a batch is waiting for.
func (r *reader) yieldToCommits(ctx context.Context, cancel func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(yieldInterval):
		}
		r.mu.Lock()
		if r.locked && slices.ContainsFunc(r.querier.tables, func(t *Table) bool { return t.waiting.Load() > 0 }) {
			r.mustRestart = true
			cancel()
		}
		r.mu.Unlock()
	}
}

// takeCopies shares each copy with the other requests that come before the next commit.
func (r *reader) takeCopies() error {
	tables := r.querier.tables
	frozen := make([]func() (*state.Keyed, error), len(tables))
	r.lock()
	for i, t := range tables {
		if t.broken == nil && !t.rows.Resident() {
			frozen[i] = r.snapshotOf(t)
			continue
		}
		t.frozenMu.Lock()
		if t.frozen == nil {
			t.frozen = sync.OnceValues(t.copier(r.querier.catalog.workers))
		}
		frozen[i] = t.frozen
		t.frozenMu.Unlock()
	}
	r.unlock()
	for i, t := range tables {
		rows, err := frozen[i]()
		if err != nil {
			return err
		}
		r.copies[t] = rows
	}
	return nil
}

// snapshotOf stands in for a copy of a table that is not all in memory. It needs the read lock.
func (r *reader) snapshotOf(t *Table) func() (*state.Keyed, error) {
	snapshot, err := t.disk.Snapshot()
	if err != nil {
		return func() (*state.Keyed, error) { return nil, err }
	}
	r.snapshots = append(r.snapshots, snapshot)
	return func() (*state.Keyed, error) { return state.NewKeyedReader(t.layout, snapshot), nil }
}

func (r *reader) lock() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.locked {
		return
	}
	for i, t := range r.querier.tables {
		t.mu.RLock()
		if i == len(r.versions) {
			r.versions, r.commits = append(r.versions, t.version), append(r.commits, t.lastCommit)
		}
		r.mustRestart = r.mustRestart || t.version != r.versions[i]
		r.broken = cmp.Or(r.broken, t.broken)
	}
	r.locked = true
}

func (r *reader) unlock() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.locked {
		for _, t := range r.querier.tables {
			t.mu.RUnlock()
		}
	}
	r.locked = false
}

func (r *reader) State(s *topology.State) *state.Keyed {
	t := r.querier.catalog.states[s]
	if r.copies != nil {
		return r.copies[t]
	}
	r.lock()
	return t.rows
}

// A DRPC group has no reports and no operator state.

func (*reader) Report(*topology.Sink) *state.Keyed          { return nil }
func (*reader) OperatorState(*state.Descriptor) state.Table { return nil }
