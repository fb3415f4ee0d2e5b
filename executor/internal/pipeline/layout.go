package pipeline

import (
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// StateLayout returns what a state that a stream writes holds for each key.
func StateLayout(stored *topology.State) *state.Layout {
	if step, aggregates := stored.Writer.Step.(*topology.PersistentAggregate); aggregates {
		return &state.Layout{Key: stored.Key, Values: stored.Values, Aggregates: AggregatesOf(step.Calls), TTL: stored.TTL}
	}
	layout := upsertLayout(stored.Key, stored.Values)
	layout.TTL = stored.TTL
	return layout
}

// ReportLayout returns what is kept of a report with these fields, and the
// positions among them of a kept row's values.
func ReportLayout(fields tuple.Schema, key []int) (layout *state.Layout, values []int) {
	for i := range fields {
		if !slices.Contains(key, i) {
			values = append(values, i)
		}
	}
	return upsertLayout(fields.Pick(key), fields.Pick(values)), values
}

func upsertLayout(key, values tuple.Schema) *state.Layout {
	layout := &state.Layout{Key: key, Values: values}
	for _, field := range values {
		layout.Aggregates = append(layout.Aggregates, aggregate.Latest(field.Type))
	}
	return layout
}
