package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tridentctl/cmd/internal/monitor"
	"tridentctl/cmd/internal/terminal"
	"tridentctl/executor"
	"tridentctl/topology"
)

func (a *app) stateRebuildCommand() *cobra.Command {
	var partial bool
	command := &cobra.Command{
		Use:   "rebuild FILE STATE...",
		Short: "Work states out again from the input that has been read",
		Long: "Work these states, and whatever they feed, out again under the topology as it is now, from the start of the input up to " +
			"the committed positions. Windows, joins and dedupes on the way are worked out again too. Other states stay as they are, " +
			"appending sinks get nothing twice, and keyed sinks are brought in line.\n\n" +
			"Stop the run first. The rebuild takes effect whole or not at all.",
		Example: `  tridentctl state rebuild topology.yaml counts
  tridentctl state rebuild topology.yaml hourly daily --partial`,
		Args: expect,
		RunE: func(command *cobra.Command, args []string) error {
			plan, err := a.load(args[0], true) // It reads input, so it needs every variable.
			if err != nil {
				return err
			}
			dir := a.stateDirFor(args[0], plan)
			return explainNoState(a.rebuildStates(command.Context(), stored{plan, dir, args[1:]}, partial), dir)
		},
	}
	a.addMemoryFlag(command)
	a.addReplicaFlag(command)
	command.Flags().BoolVar(&partial, "partial", false, "go on without input that is gone, and so lose what it gave")
	command.ValidArgsFunction = a.completeFile(stateNames)
	return command
}

func (a *app) rebuildStates(ctx context.Context, s stored, partial bool) error {
	start := time.Now()
	for _, name := range s.args {
		if names := stateNames(s.plan); !slices.Contains(names, name) {
			return unknownName("state", name, names)
		}
	}
	if err := a.limitMemory(executor.LeastMemory(s.plan)); err != nil {
		return err
	}
	ctx, stop := untilSignal(ctx, a.log)
	defer stop()
	options, err := a.optionsToChange(s)
	if err != nil {
		return err
	}
	done, err := executor.Rebuild(ctx, s.plan, options, executor.RebuildOptions{States: s.args, Partial: partial, Watch: func(engine *executor.Engine) func() {
		progress := monitor.New(s.plan, time.Minute)
		progress.Watch(engine)
		return a.showProgress(ctx, progress)
	}})
	if errors.Is(err, context.Canceled) && len(done.States) == 0 {
		return errors.New("the rebuild was stopped, and has changed nothing")
	} else if err != nil {
		return err
	}
	a.summariseRebuild(s.plan, done, time.Since(start))
	return nil
}

// optionsToChange refuses to change a state folder behind the back of its replica.
func (a *app) optionsToChange(s stored) (executor.Options, error) {
	options := executor.Options{StateDir: s.dir, Replica: a.replica.url, Memory: a.memory.bytes, Stdout: a.stdout, Log: a.log}
	if a.replica.url != "" {
		return options, nil
	}
	url, err := executor.ReplicaOf(s.dir)
	if url != "" {
		return options, fmt.Errorf("%s has a replica, which must change with it; add --replica %s", s.dir, terminal.ShellWord(url))
	}
	return options, err
}

func (a *app) summariseRebuild(plan *topology.Plan, done executor.Rebuilt, elapsed time.Duration) {
	if !a.chats() {
		var states []string
		for _, state := range done.States {
			states = append(states, state.Name)
		}
		a.log.Info("rebuilt", "topology", plan.Name, "states", strings.Join(states, ","), "sinks", strings.Join(done.Sinks, ","), "rows", done.Rows,
			"seconds", elapsed.Round(time.Millisecond).Seconds(), "skipped", done.Skipped+done.DeadLetters, "late", done.Late)
		return
	}
	a.stderr.Say("%s rebuilt from %s, %v", a.stderr.Paint(terminal.Bold, terminal.Escape(plan.Name)+":"),
		terminal.Count(done.Rows, "row", "rows"), elapsed.Round(time.Millisecond))
	a.summariseStates(done.States)
	for _, name := range done.Operators {
		a.stderr.Say("  %s: worked out again", terminal.Escape(name))
	}
	for _, name := range done.Sinks {
		a.stderr.Say("  sink %s: brought in line", terminal.Escape(name))
	}
	if bad := done.Skipped + done.DeadLetters; bad > 0 {
		a.stderr.Say("  skipped: %s", terminal.Count(bad, "row", "rows"))
	}
	if done.Late > 0 {
		a.stderr.Say("  late: %s", terminal.Count(done.Late, "row", "rows"))
	}
}

func (a *app) stateDropCommand() *cobra.Command {
	return a.onStateFolder(&cobra.Command{
		Use:   "drop FILE NAME...",
		Short: "Free what a removed spout, state, stream or sink left behind",
		Long: "Free what a removed spout, state, stream or sink left behind, or an operation that was removed from a stream. " +
			"`tridentctl diff` lists them. It cannot be undone: a spout that comes back then reads its input from the start. " +
			"Nothing in another system is touched, such as a replication slot.",
		Example: "  tridentctl state drop topology.yaml old_counts",
	}, func(ctx context.Context, s stored) error {
		options, err := a.optionsToChange(s)
		if err != nil {
			return err
		}
		dropped, err := executor.Drop(ctx, s.plan, options, s.args...)
		for _, name := range dropped {
			a.stderr.Say("Dropped %s.", terminal.Escape(name))
		}
		return err
	})
}
