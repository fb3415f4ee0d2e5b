// Package edit compares a topology with the one that wrote its store. It refuses an edit
// that would give wrong results, warns of one that loses something, plans how updating
// streams are worked out again, and stores the signatures by which the next run can tell.
package edit

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// Group is a batch group to be checked.
type Group struct {
	Plan    *topology.BatchGroup
	Program *pipeline.Program
	Tables  *catalog.Group
	// Signatures is set by Check, to be stored with the group's first batch. They change
	// which tables are in use, so a run that ends before that batch is warned again.
	Signatures store.Record
	// Recompute is set by Check if the group has stale tables.
	Recompute *Recompute
	rebuilds  []catalog.Rebuild
}

type checker struct {
	plan    *topology.Plan
	batches topology.BatchSettings
	groups  []*Group
	catalog *catalog.Catalog
	log     *checkpoint.Log
	stored  map[string]checkpoint.Signature
	renames checkpoint.Renames

	// These digests have stored names in them, so a rename leaves them as they are.
	lineages    map[*topology.Node]string
	definitions map[topology.ID]string
	places      map[string]string // of the tables of operators on append-only streams, by name; see placeOf

	changes  []*Change
	byID     map[topology.ID]*Change
	nodes    map[topology.ID][]*topology.Node // of each declaration, in groups that commit
	groupOf  map[topology.ID]*Group
	refusals []error

	losesValues bool // a conversion drops some
}

// Check comes after recovery, and before the first batch. It takes the batch settings that
// the run will use, which a memory budget may have made smaller than those of the plan.
func Check(ctx context.Context, plan *topology.Plan, batches topology.BatchSettings, groups []*Group, tables *catalog.Catalog, log *checkpoint.Log, logger *slog.Logger) error {
	c := compare(plan, batches, groups, tables, log)
	if c.losesValues { // Undoing the edit would not bring them back, so this cannot wait for the spouts to be opened.
		c.askSpouts(ctx)
	}
	if len(c.refusals) > 0 {
		return c.refusals[0]
	}
	for _, change := range c.changes {
		if change.Status == Renamed {
			logger.Info(fmt.Sprintf("%s takes over from %q", change.id(), change.Was))
		}
		for _, warning := range change.Warnings {
			logger.Warn(warning)
		}
	}
	c.sign()
	return nil
}

// Diff returns what Check would find, and stores nothing.
func Diff(ctx context.Context, plan *topology.Plan, batches topology.BatchSettings, groups []*Group, tables *catalog.Catalog, log *checkpoint.Log) (changes []Change) {
	c := compare(plan, batches, groups, tables, log)
	c.askSpouts(ctx)
	for _, change := range c.changes {
		changes = append(changes, *change)
	}
	return changes
}

func compare(plan *topology.Plan, batches topology.BatchSettings, groups []*Group, tables *catalog.Catalog, log *checkpoint.Log) *checker {
	c := &checker{
		plan: plan, batches: batches, groups: groups, catalog: tables, log: log, stored: log.Signatures(), renames: tables.Renames(),
		lineages: plan.Lineages(log.StoredName), definitions: plan.Definitions(log.StoredName), places: map[string]string{},
	}
	c.listChanges()
	for _, g := range groups {
		for _, t := range g.Tables.Tables() {
			if t.Node.Stored.ID.Operation != "" && !t.Node.Updating && !isDerived(t.Node) {
				c.places[t.Name] = c.placeOf(g.Plan, t.Node)
			}
		}
		earlier := len(c.refusals)
		if c.refuseMismatches(g); len(c.refusals) == earlier {
			c.planRecompute(g)
		}
	}
	c.refuseRemovedSinks()
	c.refuseDisplaced()
	c.askSinks()
	c.warnOfTables()
	c.warnOfNewNames()
	return c
}

// CheckForReading refuses to read tables whose stored parts the topology would misread.
func CheckForReading(plan *topology.Plan, tables *catalog.Catalog) error {
	for _, d := range plan.Declarations {
		if d.ID.Kind == "state" && tables.Renames().Conflicts[d.ID] {
			return conflictError(d)
		}
	}
	mismatch := tables.Mismatch()
	switch {
	case mismatch == nil:
		return nil
	case isDerived(mismatch.Table.Node):
		return fmt.Errorf("%w\nrun the topology, which works it out again; or undo the change", mismatch)
	}
	return mismatchError(mismatch)
}

func conflictError(d topology.Declaration) error {
	return fmt.Errorf("%s cannot take over from %q, since a run has stored something under each name\n"+
		"remove `was`, to go on with what it has; or give it a third name with `was: %[2]s`, to go on with what %[2]q has, less the input that was read since", d.ID, d.Was)
}

// refuseMismatches refuses the tables that were stored under another signature, and cannot be worked out again.
func (c *checker) refuseMismatches(g *Group) {
	for _, t := range g.Tables.Tables() {
		isSpoutTable := t.Node.Updating && len(t.Node.Inputs) == 0
		switch {
		case isSharedTable(t), isDerived(t.Node) && !isStreamSink(t.Node):
		case t.Mismatch != nil:
			c.refuse(ownerOf(t), mismatchError(t.Mismatch))
		case isSpoutTable && c.stored[t.Name].Text == "" && !c.isUnread(t.Node):
			c.refuse(ownerOf(t), fmt.Errorf("%s would lack the rows that earlier runs read, when the spout did not give changes\n"+
				"undo the change; or rename the spout without `was`, which then reads its input from the start; or %s", t.Name, remediesFor(t)))
		}
	}
}

func mismatchError(mismatch *catalog.SignatureError) error {
	kind, afresh := kindOf(mismatch.Table), "which then starts empty"
	switch {
	case kind == "stream":
		afresh = "whose operations then all start empty"
	case kind == "spout":
		afresh = "which then reads its input from the start"
	case isStreamSink(mismatch.Table.Node):
		afresh = "and give it an empty destination, which then gets all the current rows"
	}
	return fmt.Errorf("%w\nundo the change; or rename the %s without `was`, %s; or %s", mismatch, kind, afresh, remediesFor(mismatch.Table))
}

// kindOf returns what a table is named after: a spout, state, sink or stream.
func kindOf(t *catalog.Table) string { return t.Node.Stored.ID.Kind }

func ownerOf(t *catalog.Table) topology.ID { return checkpoint.OwnerOf(t.Name) }

func (c *checker) refuseRemovedSinks() {
	for _, name := range c.log.SinksWithPending() {
		served := slices.ContainsFunc(c.plan.Sinks, func(sink *topology.Sink) bool {
			_, streams := sink.Plugin.(plugins.StreamSink)
			return streams && sink.Name == name
		})
		if !served {
			c.refuse(checkpoint.SinkID(name), fmt.Errorf("sink %q has committed output pending, but the topology no longer delivers to it\n"+
				"if it is renamed, give it `was: %[1]s`; or put it back for one run; or drop that output and %s", name, ResetAdvice))
		}
	}
}

// hasReadInput reports whether a group has committed a batch in an earlier run.
func (c *checker) hasReadInput(g *Group) bool {
	return slices.ContainsFunc(g.Plan.Spouts, func(s *topology.Spout) bool { return c.log.Txid(s.Name) > 0 })
}
