// Package catalog holds the tables of a running topology: its states, its reports and its
// operators' state. It connects them to the store, gives batches transactions on them, lets
// queries read whole and durable batches, and decides when the log is compacted.
//
// Each table has its own lock, and locks are always taken in the catalog's order. No lock
// that a query or another batch group needs is held during a call to a user's function or
// to another process.
package catalog

import (
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/memory"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Catalog is all the tables of a run.
type Catalog struct {
	plan    *topology.Plan
	workers int
	tables  []*Table
	groups  []*Group
	states  map[*topology.State]*Table
	reports map[*topology.Sink]*Table
	static  map[*topology.State]*staticTable
	source  Source // or nil
	budget  *memory.Budget
	logger  *slog.Logger

	sortShare, staticShare *memory.Share

	names   checkpoint.Names
	renames checkpoint.Renames

	readOnly *store.Snapshot // in a catalog that is only for queries
	log      *checkpoint.Log // in that of a run
	logged   atomic.Bool     // the log has a store
	spillMu  sync.Mutex

	storeAccount      *memory.Account
	fixedSegmentBytes int64
	peakTableBytes    atomic.Int64 // since the last compaction, as a table may leave memory before it is folded
	resumed           bool         // a compaction was due at the start
}

// New returns a catalog with the plan's states, all empty.
func New(plan *topology.Plan, workers int, budget *memory.Budget, log *slog.Logger) *Catalog {
	c := &Catalog{
		plan: plan, workers: workers, states: map[*topology.State]*Table{}, reports: map[*topology.Sink]*Table{},
		static: map[*topology.State]*staticTable{}, budget: budget, logger: log, storeAccount: budget.NewAccount(),
		sortShare: budget.NewSortShare(), staticShare: budget.NewStaticShare(),
	}
	for _, s := range plan.States {
		if s.Writer != nil {
			c.states[s] = c.add(&Table{Node: s.Writer, layout: pipeline.StateLayout(s)})
		} else if source, isTable := s.Plugin.(plugins.Table); isTable {
			c.static[s] = c.newStaticTable(s, source, plan.OnError.Skip)
		}
	}
	return c
}

// store returns that of a run, or nil.
func (c *Catalog) store() *store.Store {
	if c.log == nil {
		return nil
	}
	return c.log.Store()
}

// Snapshot returns all tables as of the last durable commit, and the function that lets go of
// them. It never waits. The snapshot is nil in a run that has no state folder, until its
// first Spill, and after that it has only the tables that have a disk.
func (c *Catalog) Snapshot() (snapshot *store.Snapshot, release func(), err error) {
	s := c.store()
	if s == nil {
		return c.readOnly, func() {}, nil
	}
	snapshot, err = s.Snapshot()
	if err != nil {
		return nil, nil, err
	}
	return snapshot, snapshot.Close, nil
}

// State returns the table of a state that a stream writes, or else nil.
func (c *Catalog) State(s *topology.State) *Table { return c.states[s] }

// Report returns the table of a report sink, or else nil.
func (c *Catalog) Report(sink *topology.Sink) *Table { return c.reports[sink] }

// Named returns the table of a name, which the catalog must have.
func (c *Catalog) Named(name string) *Table {
	return c.tables[slices.IndexFunc(c.tables, func(t *Table) bool { return t.Name == name })]
}

// IsDormant reports whether the store has parts under a name that the topology does not have.
func (c *Catalog) IsDormant(name string) bool {
	return c.has(c.names.StoredTable(name)) && !slices.ContainsFunc(c.tables, func(t *Table) bool { return t.Name == name })
}

func (c *Catalog) has(key string) bool {
	if c.readOnly != nil {
		return c.readOnly.Has(key)
	}
	return c.store() != nil && c.store().Has(key)
}

// Renames returns what recovery made of the topology's names.
func (c *Catalog) Renames() checkpoint.Renames { return c.renames }

func (c *Catalog) add(t *Table) *Table {
	t.init(len(c.tables))
	t.account = c.budget.NewAccount()
	c.tables = append(c.tables, t)
	return t
}
