package catalog

import (
	"slices"
	"sync"

	"tridentctl/executor/internal/operator/read"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Group is the tables of one batch group.
type Group struct {
	catalog   *Catalog
	program   *pipeline.Program
	operators map[*state.Descriptor]*Table
	private   []*Table // those of operators, which no query or other group reads
	written   []*Table // its states and reports, in lock order
	accessed  []*Table // those, and the states of other groups that it queries, in lock order

	// isolated is set if the program calls out after it has changed a state or a report.
	// It cannot hold their locks meanwhile, so it changes working copies, and each commit
	// loads its parts into the tables that others read.
	isolated bool

	mu        sync.Mutex // held for a transaction
	working   map[*Table]*state.Keyed
	spilled   bool // its tables have been given their disks
	publisher *shardLoader
	rebuilds  []Rebuild
}

// AddGroup adds the reports and the operator state of a batch group. It comes before recovery.
func (c *Catalog) AddGroup(program *pipeline.Program) *Group {
	g := &Group{catalog: c, program: program, operators: map[*state.Descriptor]*Table{}, publisher: newShardLoader(c.workers)}
	for _, n := range program.Nodes() {
		g.isolated = g.isolated || len(g.written) > 0 && n.CallsOutInApply()
		if n.Descriptor != nil {
			g.operators[n.Descriptor] = c.add(&Table{Node: n.Node, descriptor: n.Descriptor})
			g.private = append(g.private, g.operators[n.Descriptor])
		}
		if t := c.writtenBy(n.Node); t != nil {
			g.written = append(g.written, t)
			t.readInBatches = t.readInBatches || readsWhatItWrites(n)
		}
	}
	g.written = inLockOrder(g.written)
	g.accessed = inLockOrder(slices.Concat(g.written, c.queriedBy(program)))
	for _, t := range c.queriedBy(program) {
		t.readInBatches = true
	}
	c.groups = append(c.groups, g)
	return g
}

// readsWhatItWrites reports whether the writer of a state or a report needs the stored rows of its keys.
func readsWhatItWrites(n *pipeline.Node) bool {
	switch step := n.Step.(type) {
	case *topology.PersistentAggregate:
		return n.IsRead() || step.State.ChangesRead
	case *topology.PartitionPersist:
		return n.Updating || step.State.ChangesRead
	}
	return n.Updating
}

// writtenBy returns the state or report that a node writes, or nil. It adds a report that is new.
func (c *Catalog) writtenBy(node *topology.Node) *Table {
	switch step := node.Step.(type) {
	case *topology.PersistentAggregate:
		return c.states[step.State]
	case *topology.PartitionPersist:
		return c.states[step.State]
	case *topology.Write:
		if _, isReport := step.Sink.Plugin.(plugins.ReportSink); isReport && c.reports[step.Sink] == nil {
			layout, _ := pipeline.ReportLayout(node.Schema, step.Key)
			c.reports[step.Sink] = c.add(&Table{Node: node, layout: layout})
		}
		return c.reports[step.Sink]
	}
	return nil
}

func (c *Catalog) queriedBy(program *pipeline.Program) (tables []*Table) {
	for _, s := range program.Queried() {
		if t := c.states[s]; t != nil {
			tables = append(tables, t)
		}
	}
	return inLockOrder(tables)
}

// Tables returns all that the group's batches change.
func (g *Group) Tables() []*Table { return slices.Concat(g.private, g.written) }

// NeedsParts reports whether the group's runs must give their changes in stored form.
func (g *Group) NeedsParts() bool { return g.IsLogged() || g.isolated }

// IsLogged reports whether a batch that begins now has its changes stored. Once it is true, it stays so.
func (g *Group) IsLogged() bool { return g.catalog.logged.Load() }

// Timers sums up the group's tables: when a batch is next due, or 0, and whether
// progress of the input could release something. It waits for a transaction under way.
func (g *Group) Timers() (due int64, waiting bool) {
	if !g.program.HasTimers() {
		return 0, false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	tx := &Transaction{group: g, readOnly: true}
	defer tx.unlock()
	return g.program.Timers(tx)
}

// Watermarks returns those of the group's spouts. It waits for a transaction under way.
func (g *Group) Watermarks() map[*topology.Spout]read.Watermark {
	g.mu.Lock()
	defer g.mu.Unlock()
	return read.Watermarks(g.program, &Transaction{group: g, readOnly: true})
}
