package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tridentctl/cmd/internal/dump"
	"tridentctl/cmd/internal/terminal"
	"tridentctl/executor"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// stored is what a state command works on.
type stored struct {
	plan *topology.Plan
	dir  string
	args []string // those after FILE
}

func (a *app) stateCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "state",
		Short: "Inspect, check, copy, rebuild or clear the stored state",
		Long:  "Inspect, check, copy, rebuild or clear the stored state. All but rebuild, drop and reset work beside a live run, and see its last commit.",
		Example: `  tridentctl state list topology.yaml
  tridentctl state dump topology.yaml counts`,
	}, a.stateListCommand(), a.stateDumpCommand(), a.stateGetCommand(), a.stateVerifyCommand(), a.stateBackupCommand(), a.stateRebuildCommand(), a.stateDropCommand(), a.stateResetCommand())
}

// onStored completes a command that reads the last commit of the topology in its first argument.
func (a *app) onStored(command *cobra.Command, read func(context.Context, stored) error) *cobra.Command {
	return a.onStateFolder(command, func(ctx context.Context, s stored) error { return a.readStored(ctx, s, read) })
}

// onStateFolder is onStored for a command that deals with --replica itself.
func (a *app) onStateFolder(command *cobra.Command, run func(context.Context, stored) error) *cobra.Command {
	command.Args = expect
	command.ValidArgsFunction = a.completeFile(nil)
	a.addMemoryFlag(command)
	a.addReplicaFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		return a.withStored(args[0], func(plan *topology.Plan, dir string) error {
			return run(command.Context(), stored{plan, dir, args[1:]})
		})
	}
	return command
}

func (a *app) stateListCommand() *cobra.Command {
	output := choice{options: dump.Formats}
	command := a.onStored(&cobra.Command{
		Use:     "list FILE",
		Short:   "List the states with their fields and numbers of keys, and what operations hold",
		Example: "  tridentctl state list topology.yaml",
	}, func(ctx context.Context, s stored) error {
		view, err := a.openView(ctx, s.plan, s.dir)
		if err != nil {
			return err
		}
		states, statesErr := view.ListStates(ctx)
		operators, operatorsErr := view.Operators()
		if err := errors.Join(statesErr, operatorsErr, view.Close()); err != nil {
			return err
		}
		schema, rows := listing(states, operators)
		return dump.Write(a.stdout, a.rowFormat(output), schema, dump.Chunk(rows))
	})
	a.addResultsFlag(command, readsResults)
	addOutputFlag(command, &output, rowFormatUsage)
	return command
}

// listing has the column of bytes only if there are operators, since states leave it empty.
func listing(states []executor.StateInfo, operators []executor.OperatorInfo) (tuple.Schema, *tuple.Chunk) {
	schema := tuple.Schema{
		{Name: "state", Type: tuple.String}, {Name: "keys", Type: tuple.Int},
		{Name: "key", Type: tuple.String}, {Name: "values", Type: tuple.String},
	}
	if len(operators) > 0 {
		schema = append(schema, tuple.Field{Name: "bytes", Type: tuple.Int})
	}
	rows := tuple.NewChunk(schema)
	for _, state := range states {
		rows.Columns[0].AppendText([]byte(state.Name))
		rows.Columns[1].AppendInt(int64(state.Keys))
		rows.Columns[2].AppendText(describeFields(state.Key))
		rows.Columns[3].AppendText(describeFields(state.Values))
		for _, column := range rows.Columns[4:] {
			column.AppendNil()
		}
	}
	for _, operator := range operators {
		rows.Columns[0].AppendText([]byte(operator.Name))
		for _, column := range rows.Columns[1:4] {
			column.AppendNil()
		}
		rows.Columns[4].AppendInt(operator.StoredBytes)
	}
	rows.Len = len(states) + len(operators)
	return schema, rows
}

func describeFields(schema tuple.Schema) []byte {
	var fields []string
	for _, field := range schema {
		fields = append(fields, field.Name+": "+field.Type.String())
	}
	return []byte(strings.Join(fields, ", "))
}

func (a *app) stateDumpCommand() *cobra.Command {
	var options dumpOptions
	command := a.onStored(&cobra.Command{
		Use:   "dump FILE STATE",
		Short: "Print a state's rows: key, then values, sorted by key",
		Example: `  tridentctl state dump topology.yaml counts --sort count --descending --limit 10
  tridentctl state dump topology.yaml counts -o csv > counts.csv`,
	}, func(ctx context.Context, s stored) error {
		if err := options.check(s.plan, s.args[0]); err != nil {
			return err
		}
		view, err := a.openView(ctx, s.plan, s.dir)
		if err != nil {
			return err
		}
		return errors.Join(a.dumpState(ctx, view, s.args[0], options), view.Close())
	})
	command.ValidArgsFunction = a.completeFile(stateNames)
	a.addResultsFlag(command, readsResults)
	options.addFlags(command)
	completeFlag(command, "sort", a.completeFromPlan(func(plan *topology.Plan, args []string) []string { return fieldNames(plan, args[len(args)-1]) }))
	return command
}

func (a *app) stateGetCommand() *cobra.Command {
	output := choice{options: dump.Formats}
	command := a.onStored(&cobra.Command{
		Use:   "get FILE STATE [KEY]...",
		Short: "Print one key's row, or fail if the state has none",
		Long: "Print one key's row, or fail if the state has none. Give one KEY for each field of the key, " +
			"as `state dump -o csv` writes it, less any quotes. An empty one also finds nil.",
		Example: `  tridentctl state get topology.yaml counts cow
  tridentctl state get topology.yaml hourly /index.html 2026-03-05T14:00:00Z
  tridentctl state get topology.yaml balances -- -42`,
	}, func(ctx context.Context, s stored) error {
		if names := stateNames(s.plan); !slices.Contains(names, s.args[0]) {
			return unknownName("state", s.args[0], names)
		}
		view, err := a.openView(ctx, s.plan, s.dir)
		if err != nil {
			return err
		}
		schema, rows, err := view.Get(ctx, s.args[0], s.args[1:])
		if errors.Is(err, executor.ErrBadKey) {
			err = usageError{err}
		}
		if err := errors.Join(err, view.Close()); err != nil {
			return err
		}
		return dump.Write(a.stdout, a.rowFormat(output), schema, dump.Chunk(rows))
	})
	command.ValidArgsFunction = a.completeFile(stateNames)
	a.addResultsFlag(command, readsResults)
	addOutputFlag(command, &output, rowFormatUsage)
	return command
}

func (a *app) stateVerifyCommand() *cobra.Command {
	verify := func(_ context.Context, s stored) error {
		report, err := executor.Verify(s.dir)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(a.stdout, strings.TrimSpace(report.String()))
		return err
	}
	return a.onStateFolder(&cobra.Command{
		Use:     "verify FILE",
		Short:   "Check every stored byte against its checksum",
		Example: "  tridentctl state verify topology.yaml",
	}, func(ctx context.Context, s stored) error {
		if a.replica.url != "" {
			s.dir = "" // It is the replica's bytes that are in question.
		}
		return a.readStored(ctx, s, verify)
	})
}

func (a *app) stateBackupCommand() *cobra.Command {
	command := a.onStored(&cobra.Command{
		Use:   "backup FILE DIR",
		Short: "Copy the last commit to a new state folder",
		Example: `  tridentctl state backup topology.yaml backups/monday
  tridentctl state dump topology.yaml counts --state-dir backups/monday`,
	}, func(_ context.Context, s stored) error {
		if s.args[0] == "" {
			return usagef("DIR is empty")
		}
		if err := executor.Backup(s.dir, s.args[0]); err != nil {
			return err
		}
		a.stderr.Say("Backed up %s; open the copy with --state-dir %s", terminal.Escape(cmp.Or(a.replica.url, s.dir)), terminal.ShellWord(s.args[0]))
		return nil
	})
	command.ValidArgsFunction = nil // both arguments are paths
	return command
}

func (a *app) stateResetCommand() *cobra.Command {
	return a.onStateFolder(&cobra.Command{
		Use:   "reset FILE",
		Short: "Forget all state and positions, so the next run starts over",
		Long: "Forget all state and positions, so the next run starts over. What sinks have written is left alone. A replication slot that a run created is dropped.\n\n" +
			"Results whose input can no longer be read are lost for good, as with deleted files, expired Kafka records, " +
			"stdin and HTTP requests. So is output that a sink has not yet taken. Use `state backup` first if in doubt.",
		Example: "  tridentctl state reset topology.yaml",
	}, a.resetState)
}

func (a *app) resetState(ctx context.Context, s stored) error {
	const outcome = "the next run reads its input from the start, as far as that input still exists."
	if a.replica.url != "" {
		if err := executor.ResetWithReplica(ctx, s.plan, executor.Options{StateDir: s.dir, Replica: a.replica.url, Log: a.log}); err != nil {
			return err
		}
		a.stderr.Say("Reset %s and its replica %s; %s", terminal.Escape(s.dir), terminal.Escape(a.replica.url), outcome)
		return nil
	}
	if _, err := os.Stat(s.dir); errors.Is(err, fs.ErrNotExist) {
		a.stderr.Say("Nothing is stored in %s, so there is nothing to reset.", terminal.Escape(s.dir))
		return nil
	}
	if url, _ := executor.ReplicaOf(s.dir); url != "" { // A damaged link must not keep a folder from being reset.
		return fmt.Errorf("the next run would restore %s from its replica; to reset both, add --replica %s", s.dir, terminal.ShellWord(url))
	}
	if err := executor.ResetWithSpouts(ctx, s.plan, s.dir, a.log); err != nil {
		return err
	}
	a.stderr.Say("Reset %s; %s", terminal.Escape(s.dir), outcome)
	return nil
}
