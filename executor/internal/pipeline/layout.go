package pipeline

import (
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/aggregate/updating"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// StateLayout returns what a state that a stream writes holds for each key.
func StateLayout(stored *topology.State) *state.Layout {
	layout := upsertLayout(stored.Key, stored.Values)
	layout.TTL, layout.ExpiresInBatches = stored.TTL, stored.ChangesRead
	step, aggregates := stored.Writer.Step.(*topology.PersistentAggregate)
	if !aggregates {
		return layout
	}
	layout.Aggregates = AggregatesOf(step.Calls)
	layout.Counted = stored.Writer.Updating
	if layout.Counted {
		for i := range layout.Aggregates {
			layout.Aggregates[i].New = layout.Aggregates[i].Updating
		}
		layout.Aggregates = append(layout.Aggregates, plugins.Aggregate{Result: tuple.Int, New: updating.Count})
	}
	layout.AllowLargeValues()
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
