package cmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tridentctl/cmd/internal/terminal"
	"tridentctl/executor"
)

func (a *app) diffCommand() *cobra.Command {
	output := choice{"text", []string{"text", "json"}}
	command := &cobra.Command{
		Use:   "diff FILE",
		Short: "Show what a run of an edited topology would keep, lose or refuse",
		Long: "Compare a topology with the one that wrote its store, and fail if `run` would refuse it. " +
			"This changes nothing, works beside a live run, and connects to no server but that of a replica.",
		Example: `  tridentctl diff topology.yaml
  tridentctl diff topology.yaml --replica s3://backups/orders -o json`,
		Args:              expect,
		ValidArgsFunction: a.completeFile(nil),
		RunE: func(command *cobra.Command, args []string) error {
			changes, err := a.diff(command.Context(), args[0])
			if err != nil {
				return err
			}
			refused := slices.ContainsFunc(changes, func(c executor.Change) bool { return c.Status == executor.Refused })
			if output.value == "json" {
				err = a.printChangesAsJSON(changes, refused)
			} else {
				_, err = fmt.Fprint(a.stdout, a.describeChanges(changes, refused))
			}
			if refused {
				return errReported
			}
			return err
		},
	}
	addOutputFlag(command, &output, "the form of the comparison")
	a.addMemoryFlag(command)
	a.addReplicaFlag(command)
	return command
}

func (a *app) diff(ctx context.Context, path string) (changes []executor.Change, err error) {
	plan, err := a.load(path, true)
	if err != nil {
		return nil, err
	}
	if err := a.limitMemory(executor.LeastViewMemory); err != nil {
		return nil, err
	}
	s := stored{plan: plan, dir: a.stateDirFor(path, plan)}
	compare := func(ctx context.Context, s stored) (err error) {
		changes, err = executor.Diff(ctx, s.plan, s.dir, a.memory.bytes)
		return err
	}
	err = a.readStored(ctx, s, compare)
	if errors.As(err, new(emptyReplicaError)) { // A run would fill it from the folder.
		err = compare(ctx, s)
	}
	if err == nil && !slices.ContainsFunc(changes, func(c executor.Change) bool { return c.Status != executor.New }) {
		a.stderr.Say("Nothing is stored in %s; if the job has run, pass the --state-dir or --replica that it used.", terminal.Escape(s.dir))
	}
	return changes, err
}

func (a *app) printChangesAsJSON(changes []executor.Change, refused bool) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Refused bool              `json:"refused"`
		Changes []executor.Change `json:"changes"`
	}{refused, changes})
}

func (a *app) describeChanges(changes []executor.Change, refused bool) string {
	var text strings.Builder
	counts := map[executor.ChangeStatus]int{}
	for _, c := range changes {
		counts[c.Status]++
		line := fmt.Sprintf("%s %s %q: %s", markOf(c), c.Kind, c.Name, strings.Join(describeChange(c), "; "))
		text.WriteString(terminal.Escape(line) + "\n")
		for _, refusal := range c.Refusals {
			text.WriteString("    " + a.stdout.Paint(terminal.Red, "error:") + " " + strings.ReplaceAll(terminal.EscapeLines(refusal), "\n", "\n    ") + "\n")
		}
		for _, warning := range c.Warnings {
			text.WriteString("    " + a.stdout.Paint(terminal.Yellow, "warning:") + " " + terminal.Escape(warning) + "\n")
		}
	}
	var totals []string
	for _, status := range []executor.ChangeStatus{executor.Kept, executor.Renamed, executor.New, executor.LeftBehind, executor.Refused} {
		if counts[status] > 0 {
			totals = append(totals, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	text.WriteString("\n" + strings.Join(totals, ", ") + ".")
	if refused {
		text.WriteString(" A run would not start.")
	}
	return text.String() + "\n"
}

func markOf(c executor.Change) string {
	switch {
	case c.Status == executor.Refused:
		return "!"
	case c.Status == executor.New:
		return "+"
	case c.Status == executor.LeftBehind:
		return "-"
	case len(describeChange(c)) > 1 || c.Status == executor.Renamed || len(c.Warnings) > 0:
		return "~"
	}
	return " "
}

func describeChange(c executor.Change) []string {
	phrases := []string{string(c.Status)}
	if c.Status == executor.Renamed {
		phrases[0] += fmt.Sprintf(" from %q", c.Was)
	}
	for _, missed := range c.Missed {
		phrases = append(phrases, fmt.Sprintf("has missed %s of spout %q", terminal.Count(int64(missed.Batches), "batch", "batches"), missed.Spout))
	}
	switch {
	case !c.Edited:
	case c.Kind == "spout":
		phrases = append(phrases, "its settings are edited")
	case c.Kind == "stream":
		phrases = append(phrases, "its operations are edited")
	default:
		phrases = append(phrases, "gets rows from edited operations")
	}
	if c.Converted {
		phrases = append(phrases, "its rows are rewritten for other aggregates")
	}
	if c.Recomputed {
		phrases = append(phrases, "is worked out again from the stored rows")
	}
	return phrases
}
