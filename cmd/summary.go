package cmd

import (
	"log/slog"
	"strings"
	"time"

	"tridentctl/cmd/internal/terminal"
	"tridentctl/executor"
	"tridentctl/topology"
)

func (r *run) summarise(plan *topology.Plan, summary executor.Summary, states []executor.StateInfo, elapsed time.Duration) {
	if !r.chats() {
		r.logSummary(plan, summary, states, elapsed)
		return
	}
	r.stderr.Say("%s %s in %s, %v", r.stderr.Paint(terminal.Bold, terminal.Escape(plan.Name)+":"),
		terminal.Count(summary.Rows, "row", "rows"), terminal.Count(summary.Batches, "batch", "batches"), elapsed.Round(time.Millisecond))
	for _, state := range states {
		r.stderr.Say("  state %s: %s", terminal.Escape(state.Name), terminal.Count(state.Keys, "key", "keys"))
	}
	if summary.Skipped > 0 {
		r.stderr.Say("  skipped: %s", terminal.Count(summary.Skipped, "row", "rows"))
	}
	if summary.DeadLetters > 0 {
		r.stderr.Say("  dead letters: %s", terminal.Count(summary.DeadLetters, "row", "rows"))
	}
	if summary.Late > 0 {
		r.stderr.Say("  late: %s", terminal.Count(summary.Late, "row", "rows"))
	}
	if summary.Retries > 0 {
		r.stderr.Say("  retried: %s", terminal.Count(summary.Retries, "time", "times"))
	}
	if r.dump == "" {
		r.suggestDump(plan)
	}
}

func (r *run) logSummary(plan *topology.Plan, summary executor.Summary, states []executor.StateInfo, elapsed time.Duration) {
	var keys []slog.Attr
	for _, state := range states {
		keys = append(keys, slog.Int(state.Name, state.Keys))
	}
	r.log.Info("finished", "topology", plan.Name, "rows", summary.Rows, "batches", summary.Batches, "seconds", elapsed.Round(time.Millisecond).Seconds(),
		"skipped", summary.Skipped, "dead_letters", summary.DeadLetters, "late", summary.Late, "retries", summary.Retries, slog.GroupAttrs("keys", keys...))
}

func (r *run) suggestDump(plan *topology.Plan) {
	for _, state := range plan.States {
		if state.Writer == nil {
			continue
		}
		if r.ephemeral {
			r.stderr.Say("No state was kept. To see the results, add --dump %s", terminal.ShellWord(state.Name))
			return
		}
		words := []string{"tridentctl state dump", terminal.ShellWord(r.path), terminal.ShellWord(state.Name)}
		if r.stateDir != "" {
			words = append(words, "--state-dir", terminal.ShellWord(r.stateDir))
		}
		lead := "See the results with:"
		if len(r.assignments) > 0 { // not repeated, since they may be passwords
			lead = "See the results, given the same --set, with:"
		}
		r.stderr.Say("%s %s", lead, strings.Join(words, " "))
		return
	}
}
