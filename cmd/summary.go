package cmd

import (
	"log/slog"
	"strings"
	"time"

	"tridentctl/cmd/internal/terminal"
	"tridentctl/executor"
	"tridentctl/topology"
)

func (r *run) summarise(plan *topology.Plan, status executor.Status, elapsed time.Duration) {
	if !r.chats() {
		r.logSummary(plan, status, elapsed)
		return
	}
	r.stderr.Say("%s %s in %s, %v", r.stderr.Paint(terminal.Bold, terminal.Escape(plan.Name)+":"),
		terminal.Count(status.Rows, "row", "rows"), terminal.Count(status.Batches, "batch", "batches"), elapsed.Round(time.Millisecond))
	r.summariseStates(status.States)
	for _, sink := range plan.Sinks {
		if outcome := describeSink(sink, status); outcome != "" {
			r.stderr.Say("  sink %s: %s", terminal.Escape(sink.Name), terminal.Escape(outcome))
		}
	}
	if status.Skipped > 0 {
		r.stderr.Say("  skipped: %s", terminal.Count(status.Skipped, "row", "rows"))
	}
	if status.DeadLetters > 0 {
		r.stderr.Say("  dead letters: %s", terminal.Count(status.DeadLetters, "row", "rows"))
	}
	if status.Late > 0 {
		r.stderr.Say("  late: %s", terminal.Count(status.Late, "row", "rows"))
	}
	if status.Retries > 0 {
		r.stderr.Say("  retried: %s", terminal.Count(status.Retries, "time", "times"))
	}
	if r.dump == "" {
		r.suggestDump(plan)
	}
}

func (a *app) summariseStates(states []executor.StateStatus) {
	for _, state := range states {
		keys := terminal.Count(state.Keys, "key", "keys")
		if state.Estimated {
			keys = "about " + keys
		}
		a.stderr.Say("  state %s: %s", terminal.Escape(state.Name), keys)
	}
}

// describeSink counts what streams wrote. Dead letters and late rows have lines of their own.
func describeSink(sink *topology.Sink, status executor.Status) string {
	var parts []string
	var rows int64
	for node, emitted := range status.Emitted {
		if write, isWrite := node.Step.(*topology.Write); isWrite && write.Sink == sink {
			rows += emitted
			parts = []string{terminal.Count(rows, "row", "rows")}
		}
	}
	if file, isFile := sink.Plugin.(interface{ Path() string }); isFile {
		parts = append(parts, "see "+file.Path())
	}
	return strings.Join(parts, "; ")
}

func (r *run) logSummary(plan *topology.Plan, status executor.Status, elapsed time.Duration) {
	var keys, estimated []slog.Attr
	for _, state := range status.States {
		keys = append(keys, slog.Int(state.Name, state.Keys))
		if state.Estimated {
			estimated = append(estimated, slog.Bool(state.Name, true))
		}
	}
	r.log.Info("finished", "topology", plan.Name, "rows", status.Rows, "batches", status.Batches, "seconds", elapsed.Round(time.Millisecond).Seconds(),
		"skipped", status.Skipped, "dead_letters", status.DeadLetters, "late", status.Late, "retries", status.Retries,
		slog.GroupAttrs("keys", keys...), slog.GroupAttrs("estimated", estimated...))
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
