package executor

import (
	"context"
	"errors"
	"log/slog"

	"tridentctl/executor/internal/catalog"
	"tridentctl/executor/internal/checkpoint"
	"tridentctl/executor/internal/edit"
	"tridentctl/executor/internal/memory"
	"tridentctl/executor/internal/operator"
	"tridentctl/executor/internal/store/vfs"
	"tridentctl/executor/internal/supervise"
	"tridentctl/topology"
)

type (
	// Change compares a spout, state, stream or sink with what the store has of it.
	Change = edit.Change
	// ChangeStatus is what a run makes of one.
	ChangeStatus = edit.Status
)

// The statuses of a Change.
const (
	Kept       = edit.Kept
	Renamed    = edit.Renamed
	New        = edit.New
	LeftBehind = edit.LeftBehind
	Refused    = edit.Refused
)

var errPartial = errors.New("the topology has unset variables")

// Diff says what Open would make of a state folder, which a run may be holding, and changes nothing. It
// connects to no server. If the folder holds nothing, all is new. Budget is in bytes.
func Diff(ctx context.Context, plan *topology.Plan, stateDir string, budget int64) (changes []Change, err error) {
	if plan.Partial {
		return nil, errPartial
	}
	limit := memory.NewBudget(budget)
	tables := catalog.New(plan, 1, limit, slog.Default())
	err = supervise.Guard(func() error {
		groups := compileGroups(plan, tables)
		log, err := tables.Read(ctx, vfs.OS{}, stateDir)
		if errors.Is(err, ErrNoState) {
			log = checkpoint.NewLog(nil, checkpoint.NewMetadata())
		} else if err != nil {
			return err
		}
		changes = edit.Diff(ctx, plan, limit.FitBatches(plan), groups, tables, log)
		return ctx.Err()
	})
	return changes, errors.Join(err, tables.Close(false))
}

// compileGroups compiles every batch group, and adds its tables to a catalog.
func compileGroups(plan *topology.Plan, tables *catalog.Catalog) (groups []*edit.Group) {
	for _, group := range plan.Groups {
		if group.Kind == topology.BatchKind {
			program := operator.NewProgram(group, plan.OnError)
			groups = append(groups, &edit.Group{Plan: group, Program: program, Tables: tables.AddGroup(program)})
		}
	}
	return groups
}
