package executor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// View reads a topology's states. It only ever shows whole batches that are
// durable. Its methods may be called from any goroutine.
type View struct {
	plan      *topology.Plan
	tables    map[*topology.State]*table
	functions map[string]*function

	// mu is held for writing while a batch changes the contents.
	mu         sync.RWMutex
	contents   *contents
	lastCommit *store.Commit // of the last change
	broken     error         // set if the contents hold a part of a failed batch
}

// StateInfo describes a state that a stream writes.
type StateInfo struct {
	Name        string
	Key, Values tuple.Schema
	Keys        int
}

func newView(plan *topology.Plan, workers int, log *slog.Logger) *View {
	v := &View{plan: plan, contents: newContents(plan), tables: map[*topology.State]*table{}, functions: map[string]*function{}}
	for _, state := range plan.States {
		if source, isTable := state.Plugin.(plugins.Table); isTable {
			v.tables[state] = &table{state: state, source: source, skips: plan.OnError.Skip, log: log}
		}
	}
	for _, group := range plan.Groups {
		if group.Kind == topology.DRPCKind {
			v.functions[group.Spouts[0].Name] = newFunction(group, plan.OnError, workers, log)
		}
	}
	return v
}

// Inspect returns a view of the last commit in a state folder, which a run may be
// holding. The context lasts until the view is closed. It logs to slog.Default.
func Inspect(ctx context.Context, plan *topology.Plan, stateDir string) (*View, error) {
	v := newView(plan, runtime.GOMAXPROCS(0), slog.Default())
	var r *recovery
	start := func() { r = newRecovery(v.contents, runtime.GOMAXPROCS(0), false) }
	err := guard(func() error {
		return store.Read(vfs.OS{}, stateDir, start, func(record store.Record) error { return r.replay(ctx, record) })
	})
	if err != nil {
		return nil, withoutPlace(err)
	}
	if err := v.openFunctions(ctx); err != nil {
		return nil, errors.Join(err, v.Close())
	}
	return v, nil
}

// read calls look between two batches, and returns once what it saw is durable.
func (v *View) read(look func() error) error {
	v.mu.RLock()
	seen, err := v.lastCommit, v.broken
	if err == nil {
		err = guard(look)
	}
	v.mu.RUnlock()
	if err != nil {
		return err
	}
	return seen.Wait()
}

// States describes the states that streams write, in the order of the topology file.
func (v *View) States() []StateInfo {
	v.mu.RLock()
	defer v.mu.RUnlock()
	var infos []StateInfo
	for _, state := range v.plan.States {
		if state.Writer != nil {
			infos = append(infos, StateInfo{state.Name, state.Key, state.Values, v.contents.State(state).Len()})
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
	state := v.plan.States[i]
	schema := slices.Concat(state.Key, state.Values)
	if state.Writer != nil {
		rows, err := v.sortedRows(v.contents.states[state])
		return schema, rows, err
	}
	if v.tables[state] == nil {
		return nil, nil, fmt.Errorf("state %q is kept elsewhere, and cannot be listed", name)
	}
	loaded, err := v.tables[state].current(context.Background())
	if err != nil {
		return nil, nil, err
	}
	rows := tuple.NewChunk(schema)
	err = loaded.Scan(appendTo(rows))
	return schema, sortByKey(rows, schema, len(state.Key)), err
}

func (v *View) sortedRows(h *holder) (*tuple.Chunk, error) {
	rows := tuple.NewChunk(h.layout.Schema())
	if err := v.read(func() error { return h.rows.Scan(appendTo(rows)) }); err != nil {
		return nil, err
	}
	return sortByKey(rows, h.layout.Schema(), len(h.layout.Key)), nil
}

func appendTo(rows *tuple.Chunk) func(*tuple.Chunk) error {
	return func(chunk *tuple.Chunk) error {
		rows.AppendRows(chunk, tuple.Sequence(chunk.Len))
		return nil
	}
}

func sortByKey(rows *tuple.Chunk, schema tuple.Schema, keyWidth int) *tuple.Chunk {
	order := slices.Clone(tuple.Sequence(rows.Len))
	slices.SortFunc(order, func(i, j uint32) int {
		for _, column := range rows.Columns[:keyWidth] {
			if c := tuple.Compare(column, int(i), column, int(j)); c != 0 {
				return c
			}
		}
		return int(i) - int(j)
	})
	sorted := tuple.NewChunk(schema)
	sorted.AppendRows(rows, order)
	return sorted
}
