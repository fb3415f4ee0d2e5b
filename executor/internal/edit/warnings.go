package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/checkpoint"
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
			if warned[t] {
				continue
			}
			warned[t] = true
			c.warnOfEdits(t)
			switch {
			case c.stored[t.Name].InUse:
				c.warnOfWatermarkField(t)
			case !isDerived(t.Node) && !isSharedTable(t) && !c.isUnread(t.Node):
				orphans = c.warnOfMissedInput(t, orphans)
			}
		}
	}
	for _, name := range orphans {
		c.warnf(checkpoint.OwnerOf(name), "%s is no longer in the topology, so %s that it stored are not used; they stay in the store, and come back if the edit is undone; "+
			"to free them, run `tridentctl state drop` with the name %q", name, describe(name).contents, checkpoint.OwnerOf(name).Name)
	}
}

func (c *checker) warnOfWatermarkField(t *catalog.Table) {
	if t.Node.Stored.ID.Operation == "watermark" && c.storedPlace(t.Name) != "" && c.hasMoved(t.Name) {
		c.warnf(ownerOf(t), "%s now follows another field, but goes on from the time that the old one reached, so tuples before that time are late; "+
			"undo the edit, or %s", t.Name, remedyFor(t))
	}
}

// warnOfMissedInput returns the orphans, less one that its warning names as t's old name.
func (c *checker) warnOfMissedInput(t *catalog.Table, orphans []string) []string {
	id, d, remedy := ownerOf(t), describe(t.Name), remedyFor(t)
	if t.Recovered {
		c.warnf(id, "%s has missed the input that was read while the topology did not have it, so %s; accept that, or %s", t.Name, d.effect, remedy)
		return orphans
	}
	isNew := fmt.Sprintf("%s is new, and starts behind the input that earlier runs have read, so %s", t.Name, d.effect)
	old := slices.IndexFunc(orphans, func(name string) bool {
		return c.stored[name].Text == t.Signature && checkpoint.OwnerOf(name).Kind == id.Kind && c.changeOf(checkpoint.OwnerOf(name)).Status == LeftBehind
	})
	if old < 0 {
		c.warnf(id, "%s; accept that, or %s", isNew, remedy)
		return orphans
	}
	c.warnf(id, "%s; if it is %s renamed, give the %s `was: %s` before a batch commits, to get back %s; or %s",
		isNew, orphans[old], id.Kind, checkpoint.OwnerOf(orphans[old]).Name, d.contents, remedy)
	return slices.Delete(orphans, old, old+1)
}

// warnOfNewNames speaks up if a spout has come while another has gone, since it may have been renamed,
// and if a `was` has found nothing.
func (c *checker) warnOfNewNames() {
	for _, d := range c.plan.Declarations {
		if d.Was != "" && c.byID[d.ID].Status == New && len(c.renames.Holders) > 0 {
			c.warnf(d.ID, "%s has `was: %s`, but there is nothing to take over under that name", d.ID, d.Was)
		}
	}
	gone := slices.DeleteFunc(c.log.SpoutsWithPositions(), func(name string) bool { return c.groupOf[checkpoint.SpoutID(name)] != nil })
	for _, g := range c.groups {
		for _, s := range g.Plan.Spouts {
			if len(gone) > 0 && s.Kind != topology.RichSpout && !s.Updating() && c.log.Txid(s.Name) == 0 {
				c.warnf(checkpoint.SpoutID(s.Name), "spout %q is new and reads from the start; if it is %q renamed, rows are repeated, "+
					"so give it `was: %[2]s` before it reads anything, or %s", s.Name, gone[0], ResetAdvice)
				gone = gone[1:]
			}
		}
	}
}

// warnOfEdits reports what an edit does to the values that a state or a report has stored.
func (c *checker) warnOfEdits(t *catalog.Table) {
	id, isState := ownerOf(t), kindOf(t) == "state"
	if conversion := t.Conversion; conversion != nil {
		c.byID[id].Converted = true
		remedy := rebuildAdvice(t.Node.Versions.Stored.ID.Name)
		for _, name := range conversion.Added {
			c.warnf(id, "%q starts empty in %s, and so leaves out the input that earlier runs have read; accept that, or %s", name, id, remedy)
		}
		if len(conversion.Dropped) > 0 {
			c.losesValues = true
			c.warnf(id, "%s loses its stored values of %s, which undoing the edit will not bring back once it has run", id, strings.Join(conversion.Dropped, ", "))
		}
	}
	if isState && t.Recovered && !isDerived(t.Node) && c.byID[id].Edited {
		c.warnf(id, "%s now gets rows from edited operations, and keeps what the old ones gave; accept that, or %s", id, rebuildAdvice(id.Name))
	}
}
