package executor

import (
	"context"
	"errors"
	"slices"

	"tridentctl/executor/internal/edit"
	"tridentctl/executor/internal/rebuild"
	"tridentctl/executor/internal/supervise"
	"tridentctl/topology"
)

// Drop frees what the spouts, states, streams and sinks of some names have left behind, and returns
// what that was. It drops all or nothing, and nothing that the plan uses.
func Drop(ctx context.Context, plan *topology.Plan, options Options, names ...string) (dropped []string, err error) {
	err = changeStore(ctx, plan, options.withDefaults(), func(e *Engine, stored rebuild.Stored) error {
		var all edit.Leftovers
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			left, err := stored.Edit.Leftovers(name)
			if err != nil {
				return err
			}
			all.Owners, all.Signatures = append(all.Owners, left.Owners...), append(all.Signatures, left.Signatures...)
			for _, id := range left.Owners {
				dropped = append(dropped, id.String())
			}
			dropped = append(dropped, left.Tables...)
		}
		return e.log.Drop(all.Signatures, all.Owners)
	})
	if err != nil {
		return nil, err
	}
	return dropped, nil
}

// changeStore takes a store as a run does, for a command that runs none of the plan. There must be one already.
func changeStore(ctx context.Context, plan *topology.Plan, options Options, change func(*Engine, rebuild.Stored) error) error {
	if plan.Partial {
		return errPartial
	} else if options.StateDir == "" {
		return ErrNoState
	}
	options.needsStore = true
	e := newEngine(ctx, plan, options)
	err := supervise.Guard(func() (err error) {
		stored := rebuild.Stored{Plan: plan, Groups: compileGroups(plan, e.catalog), Catalog: e.catalog}
		if err := e.recoverLog(ctx); err != nil {
			return err
		}
		defer e.stopRetryingWith(ctx)()
		stored.Log = e.log
		if stored.Edit, err = edit.Compare(plan, stored.Groups, e.catalog, e.log); err != nil {
			return err
		}
		return change(e, stored)
	})
	if closeErr := e.Close(); !errors.Is(err, closeErr) {
		return errors.Join(err, closeErr)
	}
	return err
}
