package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tridentctl/executor/internal/catalog"
	"tridentctl/topology"
)

// description has the words with which messages speak of a kind of table.
type description struct {
	contents string // what it stores
	effect   string // of its having missed some input
}

// descriptions goes by the operation in a table's name. States and reports have none.
var descriptions = map[string]description{
	"":          {"the rows", "its rows leave that input out"},
	"watermark": {"the event times", "tuples that would have been late may count"},
	"dedupe":    {"the keys", "it passes on repeats of that input"},
	"window":    {"the open windows", "its results leave that input out"},
	"over":      {"the running values and waiting tuples", "its results leave that input out"},
	"join":      {"the waiting tuples", "it finds no matches in that input"},
}

func describe(table string) description {
	operation := strings.TrimPrefix(withoutOrdinal(table[strings.LastIndex(table, `"`)+1:]), ", ")
	if d, known := descriptions[operation]; known {
		return d
	}
	return descriptions[""]
}

func (c *checker) warnf(format string, arguments ...any) {
	c.logger.Warn(fmt.Sprintf(format, arguments...))
}

// warnOfTables reports the stored tables that nothing uses any more, and those that start
// without the input that earlier runs have read.
func (c *checker) warnOfTables() {
	orphans := slices.DeleteFunc(slices.Sorted(maps.Keys(c.stored)), func(name string) bool {
		// What an updating stream stored would be worked out again, so its loss is no loss.
		wasDerived := c.stored[lineagePrefix+name].InUse && strings.HasPrefix(name, "stream")
		return !c.stored[name].InUse || !c.catalog.IsDormant(name) || wasDerived
	})
	warned := map[*catalog.Table]bool{} // several groups may write one report
	for _, g := range c.groups {
		for _, t := range g.Tables.Tables() {
			switch {
			case c.stored[t.Name].InUse:
				c.warnOfWatermarkField(t)
			case !isDerived(t.Node) && !isSharedTable(t) && !c.isUnread(t.Node) && !warned[t]:
				warned[t] = true
				orphans = c.warnOfMissedInput(t, orphans)
			}
		}
	}
	for _, name := range orphans {
		c.warnf("%s is no longer in the topology, so %s that it stored are not used; they stay in the store, and come back if the edit is undone",
			name, describe(name).contents)
	}
}

func (c *checker) warnOfWatermarkField(t *catalog.Table) {
	if t.Node.Stored.ID.Operation == "watermark" && c.storedPlace(t.Name) != "" && c.hasMoved(t.Name) {
		c.warnf("%s now follows another field, but goes on from the time that the old one reached, so tuples before that time are late; "+
			"undo the edit, or %s", t.Name, ResetAdvice)
	}
}

// warnOfMissedInput returns the orphans, less one that its warning names as t's old name.
func (c *checker) warnOfMissedInput(t *catalog.Table, orphans []string) []string {
	d := describe(t.Name)
	if t.Recovered {
		c.warnf("%s has missed the input that was read while the topology did not have it, so %s; accept that, or %s", t.Name, d.effect, ResetAdvice)
		return orphans
	}
	isNew := fmt.Sprintf("%s is new, and starts behind the input that earlier runs have read, so %s", t.Name, d.effect)
	old := slices.IndexFunc(orphans, func(name string) bool {
		return c.stored[name].Text == t.Signature && strings.HasPrefix(name, kindOf(t))
	})
	if old < 0 {
		c.warnf("%s; accept that, or %s", isNew, ResetAdvice)
		return orphans
	}
	c.warnf("%s; if it is %s renamed, stop the run and give the %s its old name to get back %s, less what is read meanwhile; or %s",
		isNew, orphans[old], kindOf(t), d.contents, ResetAdvice)
	return slices.Delete(orphans, old, old+1)
}

// warnOfRenamedSpouts speaks up if a spout has come while another has gone, since
// states and sinks would then get the same rows twice.
func (c *checker) warnOfRenamedSpouts() {
	gone := c.log.SpoutsWithPositions()
	var added []string
	for _, g := range c.groups {
		for _, s := range g.Plan.Spouts {
			gone = slices.DeleteFunc(gone, func(name string) bool { return name == s.Name })
			if s.Kind != topology.RichSpout && !s.Updating() && c.log.Txid(s.Name) == 0 {
				added = append(added, s.Name)
			}
		}
	}
	if len(added) > 0 && len(gone) > 0 {
		c.warnf("spout %q is new and reads from the start; if it is %q renamed, rows are repeated, so stop the run and give it its old name, or %s",
			added[0], gone[0], ResetAdvice)
	}
}
