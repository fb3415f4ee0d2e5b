package catalog

import (
	"tridentctl/executor/internal/state"
	"tridentctl/executor/internal/store"
)

// StoredRows returns a state or a report as a snapshot has it, and changes nothing. If its aggregates
// have been edited, the rows are as a run would convert them, or with a Mismatch as they were. It is nil
// if they cannot be read at all, as under another key.
func (c *Catalog) StoredRows(t *Table, snapshot *store.Snapshot) *state.Keyed {
	layout := t.layout
	if t.Conversion != nil {
		layout = layout.Reading(t.Conversion.earlier, t.Conversion.sources)
	} else if t.Mismatch != nil {
		layout, _ = c.earlierLayout(t, t.Mismatch.Stored)
	}
	if layout == nil {
		return nil
	}
	return state.NewKeyedReader(layout, snapshot.Table(t.Key))
}
