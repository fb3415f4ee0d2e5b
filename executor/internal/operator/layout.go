package operator

import (
	"slices"

	"tridentctl/executor/internal/keyed"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// StateLayout returns what a state that a stream writes holds for each key.
func StateLayout(state *topology.State) *keyed.Layout {
	if step, aggregates := state.Writer.Step.(*topology.PersistentAggregate); aggregates {
		return &keyed.Layout{Key: state.Key, Values: state.Values, Aggregates: aggregatesOf(step.Calls), TTL: state.TTL}
	}
	layout := upsertLayout(state.Key, state.Values)
	layout.TTL = state.TTL
	return layout
}

// statesAt shows states as they are at one instant, so that no key expires midway
// through a batch.
type statesAt struct {
	States
	now int64
}

func (s statesAt) State(state *topology.State) *keyed.State { return s.States.State(state).At(s.now) }

// ReportLayout returns what is kept of a report with these fields, and the
// positions among them of a kept row's values.
func ReportLayout(fields tuple.Schema, key []int) (layout *keyed.Layout, values []int) {
	for i := range fields {
		if !slices.Contains(key, i) {
			values = append(values, i)
		}
	}
	return upsertLayout(fields.Pick(key), fields.Pick(values)), values
}

func upsertLayout(key, values tuple.Schema) *keyed.Layout {
	layout := &keyed.Layout{Key: key, Values: values}
	for _, field := range values {
		layout.Aggregates = append(layout.Aggregates, aggregate.Latest(field.Type))
	}
	return layout
}
