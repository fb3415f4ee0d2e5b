// Package edit compares a topology with the one that wrote its store. It refuses an edit
// that would give wrong results, warns of one that loses something, plans how updating
// streams are worked out again, and stores the signatures by which the next run can tell.
package edit

import (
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

// ResetAdvice goes after "or", in a message that offers other ways out first.
const ResetAdvice = "start over with `tridentctl state reset`, which loses all stored results whose input can no longer be read"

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
	logger  *slog.Logger
	stored  map[string]checkpoint.Signature
	places  map[string]string // of the tables of operators on append-only streams, by name; see placeOf
}

// Check comes after recovery, and before the first batch. It takes the batch settings that
// the run will use, which a memory budget may have made smaller than those of the plan.
func Check(plan *topology.Plan, batches topology.BatchSettings, groups []*Group, tables *catalog.Catalog, log *checkpoint.Log, logger *slog.Logger) error {
	c := &checker{
		plan: plan, batches: batches, groups: groups, catalog: tables,
		log: log, logger: logger, stored: log.Signatures(), places: map[string]string{},
	}
	for _, g := range groups {
		for _, t := range g.Tables.Tables() {
			if t.Node.Stored.ID.Operation != "" && !t.Node.Updating && !isDerived(t.Node) {
				c.places[t.Name] = placeOf(g.Plan, t.Node)
			}
		}
		if err := c.refuseMismatches(g); err != nil {
			return err
		}
		if err := c.planRecompute(g); err != nil {
			return err
		}
	}
	if err := c.refuseRemovedSinks(); err != nil {
		return err
	}
	if err := c.refuseDisplaced(); err != nil {
		return err
	}
	c.warnOfTables()
	c.warnOfRenamedSpouts()
	c.sign()
	return nil
}

// CheckForReading refuses to read tables whose stored parts the topology would misread.
func CheckForReading(tables *catalog.Catalog) error {
	mismatch := tables.Mismatch()
	switch {
	case mismatch == nil:
		return nil
	case isDerived(mismatch.Table.Node):
		return fmt.Errorf("%w\nrun the topology, which works it out again; or undo the change", mismatch)
	}
	return refuse(mismatch)
}

// refuseMismatches refuses the tables that were stored under another signature, and cannot be worked out again.
func (c *checker) refuseMismatches(g *Group) error {
	for _, t := range g.Tables.Tables() {
		isSpoutTable := t.Node.Updating && len(t.Node.Inputs) == 0
		switch {
		case isSharedTable(t), isDerived(t.Node) && !isStreamSink(t.Node):
		case t.Mismatch != nil:
			return refuse(t.Mismatch)
		case isSpoutTable && c.stored[t.Name].Text == "" && !c.isUnread(t.Node):
			return fmt.Errorf("%s would lack the rows that earlier runs read, when the spout did not give changes\n"+
				"undo the change; or rename the spout, which then reads its input from the start; or %s", t.Name, ResetAdvice)
		}
	}
	return nil
}

func refuse(mismatch *catalog.SignatureError) error {
	kind, afresh := kindOf(mismatch.Table), "which then starts empty"
	switch {
	case kind == "stream":
		afresh = "whose operations then all start empty"
	case kind == "spout":
		afresh = "which then reads its input from the start"
	case isStreamSink(mismatch.Table.Node):
		afresh = "and give it an empty destination, which then gets all the current rows"
	}
	return fmt.Errorf("%w\nundo the change; or rename the %s, %s; or %s", mismatch, kind, afresh, ResetAdvice)
}

// kindOf returns what a table is named after: a spout, state, sink or stream.
func kindOf(t *catalog.Table) string { return t.Node.Stored.ID.Kind }

func (c *checker) refuseRemovedSinks() error {
	for _, name := range c.log.SinksWithPending() {
		served := slices.ContainsFunc(c.plan.Sinks, func(sink *topology.Sink) bool {
			_, streams := sink.Plugin.(plugins.StreamSink)
			return streams && sink.Name == name
		})
		if !served {
			return fmt.Errorf("sink %q has committed output pending, but the topology no longer delivers to it\n"+
				"put it back under that name for one run; or drop that output and %s", name, ResetAdvice)
		}
	}
	return nil
}

// hasReadInput reports whether a group has committed a batch in an earlier run.
func (c *checker) hasReadInput(g *Group) bool {
	return slices.ContainsFunc(g.Plan.Spouts, func(s *topology.Spout) bool { return c.log.Txid(s.Name) > 0 })
}
