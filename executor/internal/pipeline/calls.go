package pipeline

import (
	"tridentctl/plugins"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/expr"
)

// AggregatesOf returns each call's aggregate.
func AggregatesOf(calls []topology.Call) []plugins.Aggregate {
	aggregates := make([]plugins.Aggregate, len(calls))
	for i, call := range calls {
		aggregates[i] = call.Aggregate
	}
	return aggregates
}

// ArgumentsOf returns the arguments of every call in turn.
func ArgumentsOf(calls []topology.Call) (programs []*expr.Program) {
	for _, call := range calls {
		programs = append(programs, call.Arguments...)
	}
	return programs
}

// ArgumentFields returns the types of each call's arguments.
func ArgumentFields(calls []topology.Call) []tuple.Schema {
	fields := make([]tuple.Schema, len(calls))
	for i, call := range calls {
		for _, argument := range call.Arguments {
			fields[i] = append(fields[i], tuple.Field{Name: argument.String(), Type: argument.Type()})
		}
	}
	return fields
}
