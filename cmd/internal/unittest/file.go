// Package unittest runs a topology's unit tests: given batches, and the states, sinks
// and DRPC replies that they should lead to.
package unittest

import (
	"tridentctl/plugins/config"
)

var (
	rowsShape   = config.ListOf(config.Raw)
	rowsByName  = config.MapOf(rowsShape)
	expectShape = config.Object(
		config.Field{Name: "states", Shape: rowsByName, Doc: "All the rows of each state that is named."},
		config.Field{Name: "sinks", Shape: rowsByName, Doc: "All the rows written to each sink that is named."},
		config.Field{Name: "drpc", Doc: "Calls to make after the last batch.", Shape: config.ListOf(config.Object(
			config.Field{Name: "function", Shape: config.String, Required: true, Doc: "The DRPC function to call."},
			config.Field{Name: "args", Shape: config.String, Doc: "Its argument."},
			config.Field{Name: "reply", Shape: rowsShape, Required: true, Doc: "The rows of the reply, as in [[3]]."},
		))},
		config.Field{Name: "error", Shape: config.String, Doc: "Some words of the error that should stop the run."},
	)
	fileShape = config.Object(
		config.Field{Name: "topology", Shape: config.Path, Default: "topology.yaml", Doc: "The topology to test."},
		config.Field{Name: "set", Shape: config.MapOf(config.String), Doc: "Values for the topology's variables."},
		config.Field{Name: "keys", Shape: config.MapOf(config.ListOf(config.String)), Doc: "The primary key of the table that each postgres spout reads."},
		config.Field{Name: "cases", Required: true, Doc: "Each case has a name, batches and expect.", Shape: config.ListOf(config.Object(
			config.Field{Name: "name", Shape: config.String, Doc: "What the case shows."},
			config.Field{Name: "states", Shape: rowsByName, Doc: "Rows that stand in for read-only states."},
			config.Field{Name: "batches", Shape: config.ListOf(config.MapOf(config.OneOf(rowsShape, changesShape))), Doc: "Each batch maps a spout to its rows, or to the changes to its table."},
			config.Field{Name: "expect", Shape: expectShape, Required: true, Doc: "It holds states, sinks, drpc or error."},
		))},
	)
)

// File is a test file whose keys have been checked, but not yet its names and rows.
type File struct {
	doc  *config.Document
	root config.Value
}

// IsTopology reports whether source is a topology rather than its tests.
func IsTopology(source []byte) bool {
	root := config.Parse("", source, config.Options{}).Root()
	return root.Get("streams").IsSet() && !root.Get("cases").IsSet()
}

// Parse reads a test file. Lookup fills the variables in it.
func Parse(path string, source []byte, lookup func(string) (string, bool)) *File {
	doc := config.Parse(path, source, config.Options{Lookup: lookup, RequireVariables: true})
	root := doc.Root().WithoutPrefix("x-").As(fileShape)
	if cases := root.Get("cases"); len(cases.Items()) == 0 {
		cases.Errorf("a test file needs at least one item in \"cases\"")
	}
	return &File{doc: doc, root: root}
}

// Diagnostics returns the mistakes found so far.
func (f *File) Diagnostics() []config.Diagnostic { return f.doc.Diagnostics() }

// Topology returns the path of the topology to test, or "" if the file does not get that far.
func (f *File) Topology() string {
	if v := f.root.Get("topology"); f.root.IsValid() && v.IsValid() {
		return v.Path()
	}
	return ""
}

// RefuseTopology reports that the topology cannot be read.
func (f *File) RefuseTopology(cause error) {
	f.root.Get("topology").Errorf("cannot read the topology %s: %v", f.Topology(), cause)
}

// Variable returns what `set` gives a variable of the topology.
func (f *File) Variable(name string) (string, bool) {
	v := f.root.Get("set").Get(name)
	return v.Text(), v.IsSet()
}
