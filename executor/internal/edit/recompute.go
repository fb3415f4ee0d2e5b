package edit

import (
	"fmt"
	"slices"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state/windows"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Recompute is the batch that works a group's stale tables out again. The nearest nodes
// upstream that store their rows give all of them out as additions.
type Recompute struct {
	// Only is nil if the batch is the group's first with input, in which every node runs.
	Only       *pipeline.Subgraph
	Stale      map[*topology.Node]bool
	Recomputed map[*topology.Node]bool
}

// Configure makes a batch the one that recomputes.
func (r *Recompute) Configure(b *pipeline.Batch) {
	b.Recomputed, b.Only = r.Recomputed, r.Only
	if r.Only != nil {
		b.Stale = r.Stale
	}
}

// recomputation plans the Recompute of one group.
type recomputation struct {
	*checker
	Recompute
	group *Group
	// withInput is set if a spout is about to load its whole table again. Recomputing ahead of
	// that would show an empty table, so all updating streams are recomputed with the load.
	withInput bool
	subgraph  pipeline.Subgraph
	tables    map[*topology.Node]*catalog.Table
	rebuilds  []catalog.Rebuild
}

// planRecompute sets the group's Recompute if it needs one, or refuses the edit.
func (c *checker) planRecompute(g *Group) {
	tables := g.Tables.Tables()
	hasHistory := c.hasReadInput(g) || slices.ContainsFunc(tables, isStored)
	if !hasHistory || !slices.ContainsFunc(tables, func(t *catalog.Table) bool { return len(c.staleSides(t)) > 0 || reloads(t) }) {
		return
	}
	r := c.newRecomputation(g, slices.ContainsFunc(tables, func(t *catalog.Table) bool {
		return reloads(t) || isSharedTable(t) && c.isUnread(t.Node)
	}))
	failed, err := r.plan()
	if err != nil && r.withInput {
		r = c.newRecomputation(g, false)
		failed, err = r.plan()
	}
	if err != nil {
		c.refuse(ownerOf(failed), err)
		return
	}
	for _, rebuild := range r.rebuilds {
		c.changeOf(ownerOf(rebuild.Table)).noteRecomputed()
	}
	if !r.withInput {
		r.Only = &r.subgraph
	}
	g.Recompute, g.rebuilds = &r.Recompute, r.rebuilds
	g.Tables.AwaitRebuild(r.rebuilds)
}

func (c *checker) newRecomputation(g *Group, withInput bool) *recomputation {
	type nodes = map[*topology.Node]bool
	r := &recomputation{
		checker: c, group: g, withInput: withInput, tables: map[*topology.Node]*catalog.Table{},
		Recompute: Recompute{Stale: nodes{}, Recomputed: nodes{}},
		subgraph:  pipeline.Subgraph{Active: nodes{}, Inputs: map[pipeline.Input]bool{}, Quiet: nodes{}},
	}
	for _, t := range g.Tables.Tables() {
		r.tables[t.Node] = t
	}
	return r
}

func (r *recomputation) plan() (failed *catalog.Table, err error) {
	stale := map[*catalog.Table][]int{}
	for _, t := range r.group.Tables.Tables() {
		sides := r.staleSides(t)
		for side, in := range t.Node.Inputs {
			if r.withInput && in.Updating && !slices.Contains(sides, side) {
				sides = append(sides, side)
			}
		}
		if len(sides) > 0 || reloads(t) {
			stale[t] = sides
			r.addStale(t, sides)
		}
	}
	for _, t := range r.group.Tables.Tables() {
		for _, side := range stale[t] {
			if err := r.feed(t.Node, side); err != nil {
				return t, fmt.Errorf("%s is new or edited, or was left out for a while, and cannot be worked out again: %w\n"+
					"undo the edit; or feed it from `changes` of a state that has the rows; or %s", t.Name, err, remediesFor(t))
			}
		}
	}
	known := r.knownLineages()
	for n := range r.subgraph.Active {
		r.subgraph.Quiet[n] = known[r.lineages[n]] && !isWriter(n)
	}
	return nil, nil
}

func (r *recomputation) addStale(t *catalog.Table, sides []int) {
	n, rebuild := t.Node, catalog.Rebuild{Table: t}
	switch {
	case isStreamSink(n): // It compares the new rows with those that it has stored.
	case len(sides) < len(n.Inputs):
		rebuild.Sides = sides
	default:
		rebuild.Empty = true
	}
	r.rebuilds, r.Stale[n] = append(r.rebuilds, rebuild), true
	_, isWindow := n.Step.(*topology.Window) // A stale one has no input yet, and so nothing to do.
	r.subgraph.Active[n], r.Recomputed[n] = !isWindow, isWriter(n)
}

// feed arranges for all the current rows to reach one input of a node.
func (r *recomputation) feed(n *topology.Node, side int) error {
	input, from := pipeline.Input{Node: n, Side: side}, n.Inputs[side]
	if r.subgraph.Inputs[input] || !from.Updating && r.isUnread(from) {
		return nil
	}
	r.subgraph.Inputs[input] = true
	stores, err := r.storesItsRows(from)
	switch {
	case err != nil:
		return err
	case stores:
		r.Recomputed[from] = true
		r.subgraph.Active[from] = r.subgraph.Active[from] || !r.Stale[from]
		return nil
	case !from.Updating && !isStateless(from):
		return fmt.Errorf("it needs earlier tuples of %s, which are append-only and not stored", sourceOf(from))
	case !isWriter(from): // A writer that is not stale has the rows already.
		r.subgraph.Active[from] = true
	}
	for side := range from.Inputs {
		if err := r.feed(from, side); err != nil {
			return err
		}
	}
	return nil
}

// storesItsRows reports whether a node can give out all the rows of its output.
func (r *recomputation) storesItsRows(n *topology.Node) (bool, error) {
	switch step := n.Step.(type) {
	case *topology.Read, *topology.Changes, *topology.PersistentAggregate, *topology.Top:
		return n.Updating, nil
	case *topology.JoinForever:
		return n.Updating || !r.withInput, nil // append-only readers would get its rows twice
	case *topology.Window:
		if !step.Early || r.Stale[n] {
			return step.Early, nil
		}
		table, err := r.catalog.Operator(r.tables[n])
		if err != nil {
			return false, err
		}
		if table.(*windows.Table).HasClosed() {
			return false, fmt.Errorf("it needs the rows of %s, whose closed windows are no longer stored", r.tables[n].Name)
		}
		return true, nil
	}
	return false, nil
}

func sourceOf(n *topology.Node) string {
	if read, isSpout := n.Step.(*topology.Read); isSpout {
		return fmt.Sprintf("spout %q", read.Spout.Name)
	}
	return n.Where
}

// isStateless reports whether a node's output depends on each tuple alone.
func isStateless(n *topology.Node) bool {
	switch n.Step.(type) {
	case *topology.Pass, *topology.Repartition, *topology.Each, *topology.Map, *topology.Project,
		*topology.Filter, *topology.Explode, *topology.Merge, *topology.Peek:
		return true
	}
	return false
}

// isWriter reports whether a node stores or sends the tuples that it passes on.
func isWriter(n *topology.Node) bool {
	switch n.Step.(type) {
	case *topology.Write, *topology.PartitionPersist:
		return true
	}
	return false
}

func isStreamSink(n *topology.Node) bool {
	write, writes := n.Step.(*topology.Write)
	if !writes {
		return false
	}
	_, streams := write.Sink.Plugin.(plugins.StreamSink)
	return streams
}

func isStored(t *catalog.Table) bool { return t.Recovered || t.Mismatch != nil }

// isSharedTable reports whether a table holds the rows of a spout that can load them again.
func isSharedTable(t *catalog.Table) bool {
	read, isSpout := t.Node.Step.(*topology.Read)
	if !isSpout {
		return false
	}
	_, shared := read.Spout.Plugin.(plugins.SharedSpout)
	return shared && t.Node.Updating
}

// reloads reports whether a spout will load its table again, since its fields have changed.
func reloads(t *catalog.Table) bool { return isSharedTable(t) && t.Mismatch != nil }
