// Package edit compares a topology with the one that wrote its store. It refuses an edit
// that would give wrong results, warns of one that loses something, and stores the
// signatures by which the next run can tell.
package edit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/spout"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins"
	"tridentctl/topology"
)

// ResetAdvice goes after "or", in a message that offers other ways out first.
const ResetAdvice = "start over with `tridentctl state reset`, which loses all stored results whose input can no longer be read"

// settingsPrefix starts the name of a signature that is only a digest, and has no parts.
const settingsPrefix = "settings of "

// Group is a batch group to be checked.
type Group struct {
	Plan    *topology.BatchGroup
	Program *pipeline.Program
	Tables  *catalog.Group
	// Signatures is set by Check, to be stored with the group's first batch. They change
	// which tables are in use, so a run that ends before that batch is warned again.
	Signatures store.Record
}

type checker struct {
	plan    *topology.Plan
	groups  []*Group
	catalog *catalog.Catalog
	log     *checkpoint.Log
	logger  *slog.Logger
	stored  map[string]checkpoint.Signature
	places  map[string]string // of each operator's table, by name; see placeOf
}

// Check comes after recovery, and before the first batch.
func Check(plan *topology.Plan, groups []*Group, tables *catalog.Catalog, log *checkpoint.Log, logger *slog.Logger) error {
	c := &checker{plan: plan, groups: groups, catalog: tables, log: log, logger: logger, stored: log.Signatures(), places: map[string]string{}}
	for _, g := range groups {
		for _, t := range g.Tables.Tables() {
			if t.Node.Stored.ID.Operation != "" {
				c.places[t.Name] = placeOf(g.Plan, t.Node)
			}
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

// Explain adds the ways out to an error of recovery that an edit caused. It drops the file
// and offset from that error, where they would suggest damage.
func Explain(err error) error {
	var changed *catalog.SignatureError
	if !errors.As(err, &changed) {
		return err
	}
	kind, afresh := kindOf(changed.Table), "which then starts empty"
	if kind == "stream" {
		afresh = "whose operations then all start empty"
	}
	return fmt.Errorf("%w\nundo the change; or rename the %s, %s; or %s", changed, kind, afresh, ResetAdvice)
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

// sign stores the signatures that have changed, ahead of any parts. It also drops the
// metadata of batches that were begun under other settings, so that they are read anew.
func (c *checker) sign() {
	var record store.Record
	unused := maps.Clone(c.stored)
	sign := func(name string, s checkpoint.Signature) {
		if c.stored[name] != s {
			record = append(record, checkpoint.SignatureSection(name, s))
		}
		delete(unused, name)
	}
	for _, g := range c.groups {
		for _, t := range g.Tables.Tables() {
			inUse := c.stored[t.Name].InUse
			sign(t.Name, checkpoint.Signature{Text: t.Signature, InUse: inUse})
			if !inUse {
				g.Signatures = append(g.Signatures, checkpoint.SignatureSection(t.Name, checkpoint.Signature{Text: t.Signature, InUse: true}))
			}
			if place, isOperator := c.places[t.Name]; isOperator {
				sign(settingsPrefix+t.Name, checkpoint.Signature{Text: place, InUse: true})
			}
		}
		settings := checkpoint.Signature{Text: c.readSettings(g), InUse: true}
		for _, s := range g.Plan.Spouts {
			if s.Kind != topology.PartitionedSpout {
				continue
			}
			name := settingsPrefix + spout.Label(s.Name)
			if c.stored[name] != settings {
				record = append(record, checkpoint.BatchMetaSection(s.Name, checkpoint.BatchMeta{}))
			}
			sign(name, settings)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		for _, g := range c.groups {
			if unused[name].InUse {
				g.Signatures = append(g.Signatures, checkpoint.SignatureSection(name, checkpoint.Signature{Text: unused[name].Text}))
			}
		}
	}
	if len(record) > 0 {
		c.log.Append(record)
	}
}

// readSettings digests all that decides where a group's batches end and what they hold.
// It covers every spout, so that a txid is either replayed or read anew as a whole.
func (c *checker) readSettings(g *Group) string {
	text := fmt.Sprintln(c.plan.Batch, c.plan.OnError.Skip, c.plan.OnError.DeadLetters != nil)
	for _, s := range g.Plan.Spouts {
		text += fmt.Sprintln(s.Name, s.Settings, s.Plugin.Schema(), g.Program.Needed(s))
	}
	return digest(text)
}

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }
