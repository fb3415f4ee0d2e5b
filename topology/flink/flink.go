// Package flink writes a topology as Flink SQL. It does no I/O of its own.
//
// A spout, a read-only state or a sink becomes a table, and each operation a view on
// the one before. Whatever Flink would do differently is refused at its line.
package flink

import (
	"fmt"
	"strconv"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/topology"
)

// Job is a topology in Flink SQL.
type Job struct {
	Name     string // as Flink lists it
	Settings []Setting
	// Definitions create the tables and views, and Execute starts the job. It is empty if
	// the topology only answers DRPC calls.
	Definitions []Statement
	Execute     Statement
	Secrets     []string // what no output may show
	Notes       []string // what must be done before it starts
	// Results are the tables that must be made anew whenever it starts from nothing.
	Results []*ResultTable
}

// Setting is one of Flink's configuration options.
type Setting struct {
	Key, Value string
	// IsDefault is set if results do not depend on it, so that a cluster's own value may stand.
	IsDefault bool
}

// Statement is one statement, without its semicolon.
type Statement struct {
	SQL     string
	public  string // with a stand-in for each secret
	comment string
}

// Headers returns, by its path, the first line of each file in a folder that matches a glob.
// Without a glob, the first path is the file's own.
type Headers func(path, glob string) (map[string]string, error)

// Options say how a topology is translated.
type Options struct {
	// Files and Schemas say what columns the input has, since Flink must be told. Without them, the job is only checked.
	Files   Files
	Schemas Schemas
	// Headers stands in for Files, for CSV files alone.
	Headers Headers
	// Results is the URL of a PostgreSQL database, in which each state, keyed report and stdout sink gets a table.
	Results string
}

// Translate is TranslateWith for a job without a database of results.
func Translate(plan *topology.Plan, origins *topology.Origins, headers Headers) *Job {
	return TranslateWith(plan, origins, Options{Headers: headers})
}

// TranslateWith reports on the origins what has no faithful translation. The job is of use
// only if it reports no error.
func TranslateWith(plan *topology.Plan, origins *topology.Origins, options Options) *Job {
	if plan.Partial {
		warn(origins.Root.Get("streams"), "give it a value with --set", "an unset variable hides part of the topology, so it was not checked for Flink")
		return nil
	}
	w := &writer{
		origins: origins, onError: plan.OnError, options: options, job: &Job{Name: "tridentctl " + plan.Name}, parallelism: greatestParallelism(plan),
		names: names{}, relations: map[*topology.Node]relation{}, lookups: map[*topology.State]string{},
		readers: map[*topology.Node][]*topology.Node{}, sinks: map[*topology.Sink]*sinkTable{}, states: map[*topology.State]relation{},
	}
	w.tables, w.resultRows = ResultTables(plan, origins), map[*ResultTable][]resultQuery{}
	w.groups = w.planLookups(plan.Groups)
	for _, group := range w.groups {
		w.writeGroup(group)
	}
	w.writeDeadLetters()
	w.writeResults(plan)
	w.checkVisible(plan)
	noteRenames(plan, origins)
	w.execute()
	w.job.Settings = w.settings()
	return w.job
}

func noteRenames(plan *topology.Plan, origins *topology.Origins) {
	for _, d := range plan.Declarations {
		if d.Was != "" {
			note(origins.Was[d.ID], "a job that is submitted again starts from nothing, and its sinks get all their rows again",
				"on Flink, `was` takes nothing over, since a job there has no state folder")
		}
	}
}

// greatestParallelism is the whole job's, since Flink SQL has one for all its steps.
func greatestParallelism(plan *topology.Plan) int {
	greatest := 1
	for _, spout := range plan.Spouts {
		greatest = max(greatest, spout.Parallelism)
	}
	for _, bolt := range plan.Bolts {
		greatest = max(greatest, bolt.Parallelism)
	}
	return greatest
}

func (w *writer) settings() []Setting {
	settings := []Setting{
		{Key: "pipeline.name", Value: w.job.Name},
		{Key: "parallelism.default", Value: strconv.Itoa(w.parallelism)},
		{Key: "execution.runtime-mode", Value: "streaming"},
		{Key: "execution.checkpointing.mode", Value: "EXACTLY_ONCE"},
		{Key: "table.local-time-zone", Value: "UTC"},
		{Key: "table.exec.state.ttl", Value: "0"},
		{"execution.checkpointing.interval", "10s", true},
		{"execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION", true},
		// Flink's default retries a bad record for ever.
		{"restart-strategy.type", "exponential-delay", true},
		{"restart-strategy.exponential-delay.attempts-before-reset-backoff", "8", true},
		{"pipeline.object-reuse", "true", true},
	}
	if w.retracts {
		// Changes to one key can reach a sink by different ways, and Flink then has to put them in order.
		settings = append(settings, Setting{Key: "table.exec.sink.upsert-materialize", Value: "AUTO"}) //nolint:misspell // Flink's name.
	}
	if w.readsWatermark { // mini-batches would put the machine's time in its place
		settings = append(settings, Setting{Key: "table.exec.mini-batch.enabled", Value: "false"})
	} else if w.updates || w.needsMiniBatches {
		settings = append(settings,
			Setting{"table.exec.mini-batch.enabled", "true", !w.needsMiniBatches},
			Setting{"table.exec.mini-batch.allow-latency", "1s", true},
			Setting{"table.exec.mini-batch.size", "200000", true})
	}
	return settings
}

// Script returns the job for Flink's SQL client, without its secrets.
func (j *Job) Script() string {
	if j.Execute.SQL == "" {
		return comment(j.Name + " only answers DRPC calls, so Flink has nothing to run.")
	}
	var script strings.Builder
	script.WriteString(comment(j.Name+", for Flink 2") + comment("Run it with: sql-client.sh -f FILE"))
	if len(j.Secrets) > 0 {
		script.WriteString(comment("First replace each " + hiddenPassword + "."))
	}
	script.WriteString(j.resultsScript() + "\n")
	for _, s := range j.Settings {
		fmt.Fprintf(&script, "SET %s = %s;\n", text(s.Key), text(s.Value))
	}
	for _, s := range append(j.Definitions[:len(j.Definitions):len(j.Definitions)], j.Execute) {
		script.WriteString("\n" + comment(s.comment) + s.public + ";\n")
	}
	return script.String()
}

// refuse reports what cannot run on Flink, and what to write instead.
func refuse(at config.Value, instead, format string, args ...any) {
	at.Report(config.Diagnostic{Rule: "flink", Message: fmt.Sprintf(format, args...), Hint: instead})
}

func warn(at config.Value, hint, format string, args ...any) {
	at.Report(config.Diagnostic{Severity: config.Warning, Rule: "flink", Message: fmt.Sprintf(format, args...), Hint: hint})
}

// note tells of what differs on Flink only in form. It does not fail validate --strict.
func note(at config.Value, hint, format string, args ...any) {
	at.Report(config.Diagnostic{Severity: config.Note, Rule: "flink", Message: fmt.Sprintf(format, args...), Hint: hint})
}

// refuseKey refuses a key of a definition, if the user wrote it.
func refuseKey(def config.Value, key, instead, why string) {
	if v := def.Get(key); v.IsSet() {
		refuse(v, instead, "%s", why)
	}
}
