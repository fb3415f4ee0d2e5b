package layers

import (
	"tridentctl/executor/internal/store/sstable"
	"tridentctl/internal/wire"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
)

// Earlier describes runs that were written before aggregates were added, removed or reordered.
type Earlier struct {
	Aggregates []plugins.Aggregate // of those runs
	Sources    []Source            // for each aggregate that there is now
}

// Source says where an aggregate's values come from.
type Source struct {
	Place int // among the earlier aggregates, or -1 if it is new
	// Initial is nil, or has one row that a new aggregate is given for each entry.
	Initial *tuple.Vector
}

// decodeEarlier is decodeValues for such runs.
func (e *Entries) decodeEarlier(in *wire.Reader, start, n int, run *sstable.Run) error {
	if e.stored == nil {
		e.stored = Shape{Aggregates: e.earlier.Aggregates}.NewEntries()
	}
	e.stored.Reset()
	if err := e.stored.decodeValues(in, 0, n, run); err != nil {
		return err
	}
	groups := make([]uint32, n)
	for i := range groups {
		groups[i] = uint32(start + i)
	}
	for i, source := range e.earlier.Sources {
		e.Values[i].Grow(start + n)
		if source.Place >= 0 {
			e.Values[i].Merge(groups, e.stored.Values[source.Place], tuple.Sequence(n))
		} else if source.Initial != nil {
			rows := tuple.NewVector(source.Initial.Type)
			rows.AppendRows(source.Initial, make([]uint32, n))
			e.Values[i].Update(groups, []*tuple.Vector{rows})
		}
	}
	for i, mark := range e.stored.marks {
		mark.Replaces = e.earlier.renumber(mark.Replaces)
		e.SetMark(start+i, mark)
	}
	return nil
}

func (e *Earlier) renumber(stored Mask) (mask Mask) {
	if stored == 0 || stored == All {
		return stored
	}
	for i, source := range e.Sources {
		if source.Place >= 0 && stored.Has(source.Place) {
			mask |= MaskOf(i)
		}
	}
	return mask
}
