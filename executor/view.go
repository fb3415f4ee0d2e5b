package executor

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"runtime"
	"sync/atomic"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/edit"
	"tridentctl/executor/internal/memory"
	"tridentctl/executor/internal/store"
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

	source      StateSource // or nil
	ownsCatalog bool        // it is no part of an Engine
	stateDir    string      // empty if the run keeps no state
	budget      *memory.Budget
	isClosed    atomic.Bool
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
	v := &View{plan: plan, budget: budget, catalog: catalog.New(plan, workers, budget, log), functions: map[string]*function{}}
	share := budget.NewQueryShare()
	for _, group := range plan.Groups {
		if group.Kind == topology.DRPCKind {
			v.functions[group.Spouts[0].Name] = v.newFunction(group, workers, share, log)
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
	v.ownsCatalog, v.stateDir = true, stateDir
	if err := supervise.Guard(func() error { return v.read(ctx, stateDir) }); err != nil {
		return nil, errors.Join(err, v.Close())
	}
	return v, nil
}

func (v *View) read(ctx context.Context, stateDir string) error {
	if _, err := v.catalog.Read(ctx, vfs.OS{}, stateDir); err != nil {
		return err
	}
	if err := edit.CheckForReading(v.plan, v.catalog); err != nil {
		return err
	}
	if err := v.catalog.Restore(); err != nil {
		return err
	}
	return v.openFunctions(ctx)
}

// readEvenIfClosed calls read with v. If that has been closed and lacks the rows in memory, it calls
// it again with a new view of the state folder.
func (v *View) readEvenIfClosed(ctx context.Context, read func(*View) error) error {
	err := read(v)
	needsFiles := errors.Is(err, store.ErrClosed) || errors.Is(err, fs.ErrClosed)
	if !needsFiles || !v.isClosed.Load() || v.stateDir == "" {
		return err
	}
	reopened, err := InspectWithin(ctx, v.plan, v.stateDir, v.budget.Total())
	if err != nil {
		return err
	}
	return errors.Join(read(reopened), reopened.Close())
}

// States describes the states that streams write, in the order of the topology file. Counting
// their keys takes a pass over what is on disk.
func (v *View) States() []StateInfo { return v.describeStates(context.Background()) }

// ListStates is States, except that it can be stopped, and fails if a state cannot be counted.
func (v *View) ListStates(ctx context.Context) ([]StateInfo, error) {
	infos := v.describeStates(ctx)
	for _, info := range infos {
		if info.Err != nil {
			return nil, info.Err
		}
	}
	return infos, nil
}

func (v *View) describeStates(ctx context.Context) (infos []StateInfo) {
	for _, s := range v.plan.States {
		if v.source != nil && s.Plugin == nil {
			keys, err := v.source.Count(ctx, s)
			infos = append(infos, StateInfo{s.Name, s.Key, s.Values, keys, err})
		} else if v.catalog.State(s) != nil {
			var keys int
			err := v.readEvenIfClosed(ctx, func(v *View) (err error) {
				keys, err = v.catalog.Count(ctx, v.catalog.State(s))
				return err
			})
			infos = append(infos, StateInfo{s.Name, s.Key, s.Values, keys, err})
		}
	}
	return infos
}

// OperatorInfo describes what an operation such as a window, a join or a dedupe holds from batch to batch.
type OperatorInfo struct {
	Name string // as in `stream "totals", window`
	// StoredBytes includes rows that it has given up, until the store is compacted.
	StoredBytes int64
	MemoryBytes int64 // 0 unless the view is a run's
}

// Operators describes the operations that hold something, in the order of the plan.
func (v *View) Operators() (infos []OperatorInfo, err error) {
	var nodes []*topology.Node
	for _, group := range v.plan.Groups {
		for _, n := range group.Nodes {
			if n.Stored != nil && n.Stored.ID.Kind == "stream" {
				nodes = append(nodes, n)
			}
		}
	}
	if len(nodes) == 0 || v.source != nil {
		return nil, nil
	}
	footprints, err := v.catalog.Footprints(nodes)
	for i, f := range footprints {
		infos = append(infos, OperatorInfo{nodes[i].Stored.ID.String(), f.StoredBytes, f.MemoryBytes})
	}
	return infos, err
}
