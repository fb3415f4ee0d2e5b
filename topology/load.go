// Package topology checks a YAML topology and lays it out as Trident would. It does no I/O.
//
// This package defines the language, with one operation in each op_*.go file, and the Plan
// that Load returns. Reading a file gives a logical plan (internal/logical), which
// internal/trident lays out in bolts.
package topology

import (
	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/topology/internal/trident"
)

// Options says what a topology may refer to.
type Options struct {
	Registry *plugins.Registry
	// Lookup gives the value of ${NAME}. If it is nil, no variable is set.
	Lookup func(name string) (string, bool)
	// ToRun makes an unset variable an error instead of a warning.
	ToRun bool
	// Inspect, if set, sees a plan that has no error. What it reports on the origins'
	// values joins the diagnostics.
	Inspect func(*Plan, *Origins)
}

// Load checks and plans the topology in source, which was read from file. It returns
// every error and warning, sorted by position. The plan is nil if there is an error.
func Load(file string, source []byte, options Options) (*Plan, []config.Diagnostic) {
	if options.Registry == nil {
		options.Registry = plugins.NewRegistry()
	}
	doc := config.Parse(file, source, config.Options{Lookup: options.Lookup, RequireVariables: options.ToRun})
	l, ok := readDefinitions(file, doc, options.Registry)
	if !ok || !l.lowerStreams() {
		return nil, doc.Diagnostics()
	}
	l.checkRenames()
	layout := trident.New(&l.plan)
	l.warnOfUnused(layout)
	if doc.HasErrors() {
		return nil, doc.Diagnostics()
	}
	plan := l.assemble(layout)
	markNeeded(plan)
	setLineages(plan)
	if options.Inspect != nil {
		options.Inspect(plan, l.origins())
	}
	if doc.HasErrors() {
		return nil, doc.Diagnostics()
	}
	return plan, doc.Diagnostics()
}
