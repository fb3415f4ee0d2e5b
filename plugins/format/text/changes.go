package text

import (
	"errors"

	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// ChangeSplitter is a Splitter whose records are changes to a table. In place of Cells,
// it sets the Vector of each column that is read from the record.
type ChangeSplitter interface {
	Splitter
	// EmitChanges gives out some of the rows of the last Split, whose values are in chunk.
	// Describe returns the place and the text of the chunk's row i.
	EmitChanges(rows []uint32, chunk *tuple.Chunk, describe func(i int) *plugins.BadRecord, out plugins.ChangeCollector) error
}

var errNoChanges = errors.New("the records are changes to a table, which this connector cannot take")

// emitChunk gives out the chunk, which holds the given rows.
func (d *Decoder) emitChunk(rows []uint32, describe func(i int) *plugins.BadRecord, out plugins.Collector) error {
	if d.chunk.Len == 0 {
		return nil
	}
	if d.changes == nil {
		return out.Emit(&d.chunk)
	}
	collector, takesChanges := out.(plugins.ChangeCollector)
	if !takesChanges {
		return errNoChanges
	}
	return d.changes.EmitChanges(rows, &d.chunk, describe, collector)
}
