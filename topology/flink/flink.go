// Package flink writes a topology as Flink SQL. It does no I/O of its own.
//
// A spout, a read-only state or a sink becomes a table, and each operation a view on
// the one before. Whatever Flink would do differently is refused at its line.
package flink

import (
	"slices"

	"tridentctl/topology"
	"tridentctl/topology/flink/internal/connector"
	"tridentctl/topology/flink/internal/operation"
	"tridentctl/topology/flink/internal/report"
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
	// Withdraws is set if a key can lose its row in PostgreSQL: in one of those tables, or in a sink's.
	Withdraws bool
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
		report.Warn(origins.Root.Get("streams"), "give it a value with --set", "an unset variable hides part of the topology, so it was not checked for Flink")
		return nil
	}
	inputs := connector.Sources{Files: options.Files, Schemas: options.Schemas}
	if options.Headers != nil {
		inputs.Headers = options.Headers.files
	}
	s, tables := operation.WritePlan(plan, origins, inputs, options.Results)
	execute := s.Execute()
	job := &Job{Name: "tridentctl " + plan.Name, Execute: Statement{SQL: execute, public: execute}, Secrets: s.Secrets, Notes: s.Notes, Results: tables}
	for _, d := range s.Definitions {
		job.Definitions = append(job.Definitions, Statement{d.SQL, d.Public, d.Comment})
	}
	job.Withdraws = s.Withdraws || slices.ContainsFunc(tables, func(t *ResultTable) bool { return t.Withdraws })
	job.Settings = settings(job.Name, s)
	return job
}
