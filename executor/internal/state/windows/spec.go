package windows

import (
	"math"

	"tridentctl/executor/internal/eventtime"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// Spec is the shape of a node's windows.
type Spec struct {
	*topology.Window
	Grid       *Grid // of tumbling and sliding time windows
	aggregates []plugins.Aggregate
	slots      paneSlots // if there is a grid
	// Numbered marks the aggregates that take each tuple's number in input order, as
	// they depend on that order and their cells are not merged in it.
	Numbered []bool
	// The times from earliest to latest are in windows whose bounds a tuple can hold.
	Earliest, Latest int64
}

// NewSpec returns the spec of a step.
func NewSpec(step *topology.Window) *Spec {
	spec := &Spec{Window: step, Earliest: math.MinInt64 + step.Size, Latest: eventtime.Max - 1 - step.Size}
	if step.Measure != topology.ByCount && step.Every != 0 {
		spec.Grid = newGrid(step)
		spec.Earliest, spec.Latest = spec.Grid.earliest, spec.Grid.latest
		spec.slots = newPaneSlots(step)
	}
	for _, call := range step.Calls {
		a, numbered := call.Aggregate, false
		if step.Size != step.Every {
			a, numbered = aggregate.Numbered(a, argumentTypes(call))
		}
		spec.aggregates, spec.Numbered = append(spec.aggregates, a), append(spec.Numbered, numbered)
	}
	return spec
}

func argumentTypes(call topology.Call) (types []tuple.Type) {
	for _, argument := range call.Arguments {
		types = append(types, argument.Type())
	}
	return types
}

// NewCells returns an empty set of cells.
func (s *Spec) NewCells() Cells { return Cells{values: newValueSet(s.aggregates)} }

func (s *Spec) isSession() bool { return s.Measure != topology.ByCount && s.Every == 0 }

func (s *Spec) newOpen() openWindows {
	switch {
	case s.Measure == topology.ByCount:
		return newOpenCounts(s)
	case s.Every == 0:
		return newOpenSessions(s)
	}
	return newOpenPanes(s)
}

// Room returns how many tuples fit in a pane after a key's first seen.
func (s *Spec) Room(seen int64) int64 {
	return s.Every - max(seen%s.Every, (seen+s.Size)%s.Every)
}

// Wrapped starts a key's count afresh when nothing is held for it, so it can be forgotten.
func (s *Spec) Wrapped(seen int64) int64 {
	if seen == s.Size && s.Size == s.Every {
		return 0
	}
	return seen
}
