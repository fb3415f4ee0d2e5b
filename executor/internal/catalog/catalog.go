// Package catalog holds the tables of a running topology: its states, its reports and its
// operators' state. It loads them from the log, gives batches transactions on them, lets
// queries read whole and durable batches, and snapshots them to compact the log.
//
// Each table has its own lock, and locks are always taken in the catalog's order. No lock
// that a query or another batch group needs is held during a call to a user's function or
// to another process.
package catalog

import (
	"log/slog"
	"sync"

	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Catalog is all the tables of a run.
type Catalog struct {
	workers int
	tables  []*Table
	states  map[*topology.State]*Table
	reports map[*topology.Sink]*Table
	static  map[*topology.State]*staticTable
	// dormant has the stored parts of tables that the topology no longer has, so that
	// they are there if it has them again.
	dormant map[string][][]byte

	log    *checkpoint.Log
	logged bool // the log keeps its records, so a failed batch can be rolled back from it
	// commitMu is held while a record with parts is appended, and while the log is compacted.
	commitMu  sync.Mutex
	compactor compactor
}

// New returns a catalog with the plan's states, all empty.
func New(plan *topology.Plan, workers int, log *slog.Logger) *Catalog {
	c := &Catalog{
		workers: workers, states: map[*topology.State]*Table{}, reports: map[*topology.Sink]*Table{},
		static: map[*topology.State]*staticTable{}, dormant: map[string][][]byte{},
	}
	for _, s := range plan.States {
		if s.Writer != nil {
			c.states[s] = c.add(&Table{Node: s.Writer, layout: pipeline.StateLayout(s)})
		} else if source, isTable := s.Plugin.(plugins.Table); isTable {
			c.static[s] = newStaticTable(s, source, plan.OnError.Skip, log)
		}
	}
	return c
}

// Attach gives the catalog the log that it was recovered from. Logged says whether that
// log keeps its records. It is compacted once it is larger than compactionFloor.
func (c *Catalog) Attach(log *checkpoint.Log, logged bool, compactionFloor int64) {
	c.log, c.logged = log, logged
	c.compactor.floor, c.compactor.threshold = compactionFloor, compactionFloor
}

// State returns the table of a state that a stream writes, or else nil.
func (c *Catalog) State(s *topology.State) *Table { return c.states[s] }

// Report returns the table of a report sink, or else nil.
func (c *Catalog) Report(sink *topology.Sink) *Table { return c.reports[sink] }

// IsDormant reports whether the store has parts under a name that the topology does not have.
func (c *Catalog) IsDormant(name string) bool { return c.dormant[name] != nil }

func (c *Catalog) add(t *Table) *Table {
	t.init(len(c.tables))
	c.tables = append(c.tables, t)
	return t
}
