package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/store"
	"tridentctl/plugins/config"
	"tridentctl/topology"
)

// Comparison is what `state rebuild` and `state drop` need to know of an edit. Unlike a run, they
// go ahead whatever it does to other tables.
type Comparison struct{ c *checker }

// Compare comes after recovery. It fails only if it cannot be told which stored name is whose.
func Compare(plan *topology.Plan, groups []*Group, tables *catalog.Catalog, log *checkpoint.Log) (Comparison, error) {
	for _, d := range plan.Declarations {
		if tables.Renames().Conflicts[d.ID] {
			return Comparison{}, conflictError(d)
		}
	}
	return Comparison{compare(plan, plan.Batch, groups, tables, log)}, nil
}

// IsStale reports whether a table that an updating stream feeds no longer agrees with that stream.
func (m Comparison) IsStale(t *catalog.Table) bool { return len(m.c.staleSides(t)) > 0 }

// IsCurrent reports whether the last run kept a table up, in the form that it has now.
func (m Comparison) IsCurrent(t *catalog.Table) bool {
	followsAnother := t.Node.Stored.ID.Operation == "watermark" && m.c.storedPlace(t.Name) != "" && m.c.hasMoved(t.Name)
	return t.Recovered && m.c.stored[t.Name].InUse && !followsAnother
}

// HasAllRows reports whether the table of a spout that gives changes has all that the spout has read.
func (m Comparison) HasAllRows(t *catalog.Table) bool {
	return t.Mismatch == nil && (m.c.stored[t.Name].Text != "" || m.c.isUnread(t.Node))
}

// HasOtherSettings reports whether such a table has rows that the spout may read differently now.
func (m Comparison) HasOtherSettings(t *catalog.Table) bool {
	stored := m.c.stored[settingsPrefix+t.Name].Text
	return stored != "" && stored != changeSpoutOf(t).RowSettings
}

// Refusal returns what a run would say of a table that has a Mismatch.
func (m Comparison) Refusal(t *catalog.Table) error { return mismatchError(t.Mismatch) }

// Sign returns the signatures of tables that have been worked out again, and of the states and sinks that they belong to.
func (m Comparison) Sign(tables []*catalog.Table, sinks []*topology.Sink) store.Record {
	s := &signer{checker: m.c}
	s.signDefinitions()
	define := func(id topology.ID) { s.add(&s.atOnce, definitionPrefix+id.String(), s.definitions[id], true) }
	for _, sink := range sinks {
		define(checkpoint.SinkID(sink.Name))
	}
	for _, t := range tables {
		s.add(&s.atOnce, t.Name, t.Signature, true)
		if aggregates := s.catalog.Aggregates(t); aggregates != "" || s.stored[catalog.AggregatesPrefix+t.Name].Text != "" {
			s.add(&s.atOnce, catalog.AggregatesPrefix+t.Name, aggregates, true)
		}
		if place, hasPlace := s.places[t.Name]; hasPlace {
			s.add(&s.atOnce, settingsPrefix+t.Name, place, true)
		}
		if isDerived(t.Node) {
			s.add(&s.atOnce, lineagePrefix+t.Name, s.lineageText(t), true)
		}
		if changes := changeSpoutOf(t); changes != nil {
			s.add(&s.atOnce, settingsPrefix+t.Name, changes.RowSettings, true)
		}
		if t.Node.Stored.ID.Operation == "" {
			define(ownerOf(t))
		}
	}
	return s.atOnce
}

// Leftovers is what the store has under some name, and the topology does not use.
type Leftovers struct {
	Owners     []topology.ID // that the topology no longer has
	Tables     []string      // that have been removed from something that it still has
	Signatures []string      // of both
}

// Leftovers fails unless a name has some that can be dropped.
func (m Comparison) Leftovers(name string) (left Leftovers, err error) {
	c := m.c
	var inUse error
	for _, kind := range []string{"spout", "state", "stream", "sink"} {
		id := topology.ID{Kind: kind, Name: name}
		change, signatures := c.byID[id], c.signaturesOf(id)
		switch {
		case slices.ContainsFunc(c.plan.Declarations, func(d topology.Declaration) bool { return d.ID == id }):
			inUse = fmt.Errorf("%s is in use; to drop it, first remove it from the topology", id)
			if change.Status != Refused { // A refusal may rest on what was removed.
				left.addRemovedTables(c, signatures)
			}
		case kind == "sink" && slices.Contains(c.log.SinksWithPending(), name):
			return left, fmt.Errorf("%s has committed output pending, which would be lost\nput it back for one run, which delivers that; or %s", id, ResetAdvice)
		case change != nil || len(signatures) > 0:
			left.Owners, left.Signatures = append(left.Owners, id), append(left.Signatures, signatures...)
		}
	}
	switch renamed := slices.IndexFunc(c.plan.Declarations, func(d topology.Declaration) bool { return d.Was == name }); {
	case len(left.Owners)+len(left.Tables) > 0:
		return left, nil
	case inUse != nil:
		return left, inUse
	case renamed >= 0:
		return left, fmt.Errorf("%q is in use, by %s, which has `was: %[1]s`", name, c.plan.Declarations[renamed].ID)
	}
	return left, fmt.Errorf("nothing is stored under the name %q%s", name, c.suggestLeftover(name))
}

func (c *checker) signaturesOf(id topology.ID) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.stored)), func(name string) bool { return checkpoint.OwnerOf(name) != id })
}

func (left *Leftovers) addRemovedTables(c *checker, signatures []string) {
	for _, table := range signatures {
		if !c.catalog.IsDormant(table) {
			continue
		}
		left.Tables = append(left.Tables, table)
		for _, prefix := range []string{"", settingsPrefix, lineagePrefix, catalog.AggregatesPrefix} {
			left.Signatures = append(left.Signatures, prefix+table)
		}
	}
}

func (c *checker) suggestLeftover(name string) string {
	var names []string
	for _, change := range c.changes {
		if change.Status == LeftBehind {
			names = append(names, change.Name)
		}
	}
	if hint := config.Suggest(name, names); hint != "" || len(names) == 0 {
		return hint
	}
	return "; these are left behind: " + strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}
