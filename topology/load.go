// Package topology checks a YAML topology and lays it out as Trident would. It does no I/O.
package topology

import (
	"tridentctl/plugins"
	"tridentctl/plugins/config"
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
	s, ok := readSpec(file, doc, options.Registry)
	if !ok {
		return nil, doc.Diagnostics()
	}
	p := &planner{spec: s}
	if !p.lowerStreams() {
		return nil, doc.Diagnostics()
	}
	p.findBatchGroups()
	p.completeDRPC()
	p.refuseGroupCycles()
	p.groupIntoBolts()
	p.addIdentityPartitions()
	p.separateGroupings()
	p.sizeBolts()
	p.warnOfUnused()
	if doc.HasErrors() {
		return nil, doc.Diagnostics()
	}
	plan := p.assemble()
	markNeeded(plan)
	if options.Inspect != nil {
		if options.Inspect(plan, p.origins()); doc.HasErrors() {
			return nil, doc.Diagnostics()
		}
	}
	return plan, doc.Diagnostics()
}
