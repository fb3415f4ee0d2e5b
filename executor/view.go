package executor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/edit"
	"tridentctl/executor/internal/memory"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/supervise"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// View reads a topology's states. It only ever shows whole batches that are
// durable. Its methods may be called from any goroutine.
type View struct {
	plan      *topology.Plan
	catalog   *catalog.Catalog
	functions map[string]*function

	ownsCatalog bool // it is no part of an Engine
}

// StateInfo describes a state that a stream writes.
type StateInfo struct {
	Name        string
	Key, Values tuple.Schema
	Keys        int
	// Err is set if the keys on disk could not be counted.
	Err error
}

func newView(plan *topology.Plan, workers int, budget *memory.Budget, log *slog.Logger) *View {
	v := &View{plan: plan, catalog: catalog.New(plan, workers, budget, log), functions: map[string]*function{}}
	for _, group := range plan.Groups {
		if group.Kind == topology.DRPCKind {
			v.functions[group.Spouts[0].Name] = v.newFunction(group, workers, log)
		}
	}
	return v
}

// Inspect returns a view of the last commit in a state folder, which a run may be
// holding. The context lasts until the view is closed. It logs to slog.Default.
func Inspect(ctx context.Context, plan *topology.Plan, stateDir string) (*View, error) {
	return InspectWithin(ctx, plan, stateDir, DefaultMemory())
}

// InspectWithin is Inspect with a memory budget in bytes.
func InspectWithin(ctx context.Context, plan *topology.Plan, stateDir string, budget int64) (*View, error) {
	v := newView(plan, runtime.GOMAXPROCS(0), memory.NewBudget(budget), slog.Default())
	v.ownsCatalog = true
	if err := supervise.Guard(func() error { return v.read(ctx, stateDir) }); err != nil {
		return nil, errors.Join(err, v.Close())
	}
	return v, nil
}

func (v *View) read(ctx context.Context, stateDir string) error {
	if err := v.catalog.Read(ctx, vfs.OS{}, stateDir); err != nil {
		return err
	}
	if err := edit.CheckForReading(v.catalog); err != nil {
		return err
	}
	if err := v.catalog.Restore(); err != nil {
		return err
	}
	return v.openFunctions(ctx)
}

// States describes the states that streams write, in the order of the topology file.
func (v *View) States() []StateInfo {
	var infos []StateInfo
	for _, s := range v.plan.States {
		if table := v.catalog.State(s); table != nil {
			keys, err := table.Len()
			infos = append(infos, StateInfo{s.Name, s.Key, s.Values, keys, err})
		}
	}
	return infos
}

// Rows returns a copy of a state's rows, sorted by key: the key's fields, then the values'.
func (v *View) Rows(name string) (tuple.Schema, *tuple.Chunk, error) {
	i := slices.IndexFunc(v.plan.States, func(s *topology.State) bool { return s.Name == name })
	if i < 0 {
		return nil, nil, fmt.Errorf("there is no state %q", name)
	}
	s := v.plan.States[i]
	rows, err := v.catalog.SortedRows(s)
	return slices.Concat(s.Key, s.Values), rows, err
}
