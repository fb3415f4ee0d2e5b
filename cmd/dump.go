package cmd

import (
	"context"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"tridentctl/cmd/internal/dump"
	"tridentctl/executor"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

const rowFormatUsage = "how rows are printed (default table on a terminal, else jsonl)"

// dumpOptions are the flags that `state dump` and `run --dump` share.
type dumpOptions struct {
	output     choice
	sort       string
	descending bool
	limit      number
}

func (o *dumpOptions) addFlags(command *cobra.Command) {
	o.output.options = dump.Formats
	o.limit = number{value: math.MaxInt, most: math.MaxInt}
	addOutputFlag(command, &o.output, rowFormatUsage)
	command.Flags().StringVar(&o.sort, "sort", "", "sort rows by this `FIELD`, and equal ones by key")
	command.Flags().BoolVar(&o.descending, "descending", false, "print the greatest rows first")
	command.Flags().Var(&o.limit, "limit", "print at most N rows")
}

// check finds a wrong name before any work is done.
func (o *dumpOptions) check(plan *topology.Plan, name string) error {
	if names := stateNames(plan); !slices.Contains(names, name) {
		return unknownName("state", name, names)
	}
	if fields := fieldNames(plan, name); o.sort != "" && !slices.Contains(fields, o.sort) {
		return unknownName("--sort field", o.sort, fields)
	}
	return nil
}

func (a *app) rowFormat(output choice) string {
	switch {
	case output.value != "":
		return output.value
	case a.stdout.IsTerminal:
		return dump.Table
	default:
		return dump.JSONL
	}
}

func (a *app) dumpState(ctx context.Context, view *executor.View, name string, options dumpOptions) error {
	rows, err := view.Select(ctx, name, executor.Selection{SortBy: options.sort, Descending: options.descending, Limit: options.limit.value})
	if err != nil {
		return err
	}
	defer rows.Close()
	return dump.Write(a.stdout, a.rowFormat(options.output), rows.Schema, func(visit func(*tuple.Chunk) error) error { return rows.Each(ctx, visit) })
}
