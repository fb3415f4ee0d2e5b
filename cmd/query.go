package cmd

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"tridentctl/cmd/internal/terminal"
	"tridentctl/executor"
	"tridentctl/topology"
)

func (a *app) queryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "query FILE FUNCTION [ARGS]",
		Short: "Answer a DRPC call from the stored state",
		Long:  "Answer a DRPC call from the stored state. Beside a live run, it sees the last commit.",
		Example: `  tridentctl query topology.yaml words "the cow"
  tridentctl query topology.yaml balance -- -42`,
		Args:              expect,
		ValidArgsFunction: a.completeFile(functionNames),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withStored(args[0], func(plan *topology.Plan, stateDir string) error {
				return a.readStored(command.Context(), stored{plan: plan, dir: stateDir}, func(ctx context.Context, s stored) error {
					return a.query(ctx, plan, s.dir, args[1], strings.Join(args[2:], ""))
				})
			})
		},
	}
	a.addMemoryFlag(command)
	a.addReplicaFlag(command)
	a.addResultsFlag(command, readsResults)
	return command
}

func (a *app) query(ctx context.Context, plan *topology.Plan, stateDir, function, args string) error {
	if known := functionNames(plan); !slices.Contains(known, function) {
		return unknownName("DRPC function", function, known)
	}
	if !utf8.ValidString(args) {
		return usagef("ARGS is not UTF-8")
	}
	view, release, err := a.viewFor(ctx, plan, stateDir)
	if err != nil {
		return err
	}
	reply, err := view.Call(ctx, function, args)
	if err := errors.Join(err, release()); err != nil {
		return err
	}
	if reply.Skipped > 0 {
		first := reply.BadRows[0]
		a.log.Warn(fmt.Sprintf("on_error skipped %s, such as %s: %s", terminal.Count(reply.Skipped, "tuple", "tuples"), first.Where, first.Cause))
	}
	_, err = fmt.Fprintf(a.stdout, "%s\n", reply.Tuples)
	return err
}

// viewFor needs no earlier run for a topology that has nothing to commit.
func (a *app) viewFor(ctx context.Context, plan *topology.Plan, stateDir string) (view *executor.View, release func() error, err error) {
	if slices.ContainsFunc(plan.Groups, func(g *topology.BatchGroup) bool { return g.Kind == topology.BatchKind }) || len(plan.Sinks) > 0 {
		view, err = a.openView(ctx, plan, stateDir)
		if err != nil {
			return nil, nil, err
		}
		return view, view.Close, nil
	}
	engine, err := executor.Open(ctx, plan, executor.Options{Workers: runtime.GOMAXPROCS(0), Memory: a.memory.bytes, Log: a.log})
	if err != nil {
		return nil, nil, err
	}
	return engine.View, engine.Close, nil
}
