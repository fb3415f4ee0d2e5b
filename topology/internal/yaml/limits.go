package yaml

import (
	"tridentctl/plugins/config"
	"tridentctl/topology/expr"
	"tridentctl/topology/internal/diag"
)

// These keep a file that is within its 4 MiB from taking minutes or gigabytes to check.
const (
	maxOperations   = 2000
	maxDefinitions  = 10_000 // in each of spouts, states, sinks and streams
	maxInputs       = 10_000 // of all merges and joins
	maxFields       = 4096
	MaxCells        = 10_000_000 // fields, counted at each input of each node
	maxProgramBytes = 192 << 20  // of all compiled expressions
	MaxParallelism  = 1024
	// MaxNameBytes bounds a name, which each merge or join of named streams can double.
	MaxNameBytes = 4096
)

// WithinLimits checks what can be counted before any definition is read.
func WithinLimits(root config.Value) bool {
	for _, section := range []string{"spouts", "states", "sinks", "streams"} {
		for i, e := range root.Get(section).Entries() {
			switch {
			case i == maxDefinitions:
				diag.Errorf(e.Key, "limit", "", "there are more %s than the limit of 10,000", section)
			case len(e.Key.Text()) > MaxNameBytes:
				diag.Errorf(e.Key, "limit", "", "the name is longer than the limit of 4,096 bytes")
			case len(e.Value.Get("fields").Entries()) > maxFields:
				reportTooWide(e.Key)
			default:
				continue
			}
			return false
		}
	}
	operations, inputs := maxOperations, maxInputs
	for _, stream := range root.Get("streams").Entries() {
		const tooManyInputs = "merges and joins have more inputs than the limit of 10,000"
		def := stream.Value
		if !take(&operations, def.Get("operations"), "the topology has more operations than the limit of 2,000") ||
			!take(&inputs, def.Get("merge"), tooManyInputs) || !take(&inputs, def.Get("join").Get("streams"), tooManyInputs) {
			return false
		}
	}
	return true
}

// take counts a list's items against what is left of a limit.
func take(left *int, list config.Value, message string) bool {
	items := list.Items()
	if len(items) > *left {
		list.Report(config.Diagnostic{Rule: "limit", Position: items[*left].Pos(), Message: message, Hint: "split it into several topologies"})
		return false
	}
	*left -= len(items)
	return true
}

func (f *File) hasRoomForPrograms() bool { return f.programBytes <= maxProgramBytes }

// keep counts a compiled expression against the limit on all of them.
func (f *File) keep(at config.Value, programs ...*expr.Program) {
	for _, p := range programs {
		f.programBytes += p.Size()
	}
	if !f.hasRoomForPrograms() {
		diag.Errorf(at, "limit", "keep large constants in a table state", "the expressions, once compiled, are larger than the limit of 192 MiB")
	}
}
