package executor

import (
	"context"
	"errors"
	"log/slog"
	"runtime"

	"tridentctl/executor/internal/memory"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// StateSource has the rows of states that another engine writes. Its methods may be called from any goroutine.
type StateSource interface {
	// Read lends visit a state's rows, with their key first, a chunk at a time. If keys is
	// not nil, it may leave out the rows of other keys.
	Read(ctx context.Context, s *topology.State, keys *tuple.Chunk, visit func(*tuple.Chunk) error) error
	// Count returns a state's number of rows.
	Count(ctx context.Context, s *topology.State) (int, error)
}

// InspectSource returns a view that asks a source for each state that has no plugin, whenever it is read.
// So it is not tied to one moment. The context lasts until the view is closed, and the budget is in bytes.
func InspectSource(ctx context.Context, plan *topology.Plan, source StateSource, budget int64, log *slog.Logger) (*View, error) {
	v := newView(plan, runtime.GOMAXPROCS(0), memory.NewBudget(budget), log)
	v.source = source
	v.catalog.ReadFrom(source.Read)
	if err := v.openFunctions(ctx); err != nil {
		return nil, errors.Join(err, v.Close())
	}
	return v, nil
}
