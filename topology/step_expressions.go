package topology

import (
	"slices"

	"tridentctl/topology/expr"
)

// Expressions returns those that a step runs on each tuple of its input.
func Expressions(step Step) (programs []*expr.Program) {
	var calls []Call
	switch step := step.(type) {
	case *Each:
		for _, field := range step.Fields {
			programs = append(programs, field.Value)
		}
	case *Map:
		return step.Fields
	case *Lookup:
		return step.Key
	case *Filter:
		return append(programs, step.Condition)
	case *Explode:
		return append(programs, step.Value)
	case *PartitionPersist:
		programs = append(programs, step.Delete)
	case *Write:
		programs = append(programs, step.Delete)
	case *Aggregate:
		calls = step.Calls
	case *PersistentAggregate:
		calls = step.Calls
	case *Window:
		calls = step.Calls
	case *Over:
		calls = step.Calls
	}
	for _, call := range calls {
		programs = append(programs, call.Arguments...)
	}
	return slices.DeleteFunc(programs, func(p *expr.Program) bool { return p == nil })
}
