package operation

import (
	"fmt"
	"slices"

	"tridentctl/plugins/config"
	"tridentctl/topology"
	"tridentctl/topology/expr"
	"tridentctl/topology/flink/internal/expression"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// An updating stream is a Flink changelog. So is the output of a persistent_aggregate on an
// append-only stream, which locally has a version of a row for each batch that touches it. Only
// the last version is the same on both engines, so only what depends on no other may follow.

// aggregatedState returns the state whose successive aggregates a node's tuples are, or nil.
func aggregatedState(node *topology.Node) *topology.State {
	if node.Versions == nil {
		return nil
	}
	if step, aggregates := node.Versions.Step.(*topology.PersistentAggregate); aggregates {
		return step.State
	}
	return nil
}

func takeCurrentRows(state *topology.State) string {
	return fmt.Sprintf("to take only the current rows, start a stream with changes: %s", state.Name)
}

func (o *operation) refuseAfterVersions(state *topology.State) relation.Relation {
	instead := "put it before the persistent_aggregate"
	switch o.node.Step.(type) {
	case *topology.Filter, *topology.Explode, *topology.Merge, *topology.PersistentAggregate, *topology.Top, *topology.JoinForever:
		instead = takeCurrentRows(state)
	case *topology.FirstN:
		instead = takeCurrentRows(state) + ", and use top there"
	}
	return o.refuse(instead, "%s would take a row of state %q for each batch that touches its key, and Flink has no batches", o.key.Text(), state.Name)
}

// stateRows returns the current rows of a state that a stream writes: its key, then its values.
func (w *writer) stateRows(state *topology.State) relation.Relation {
	step, upserts := state.Writer.Step.(*topology.PartitionPersist)
	if !upserts {
		return w.relations[state.Writer]
	}
	rows, written := w.states[state]
	if !written {
		rows = w.operationAt(state.Writer).lastOfEachKey(step.Key, step.Delete, fmt.Sprintf("state %q", state.Name), w.origins.Nodes[state.Writer].Value.Get("delete"))
		rows.Columns = relation.Pick(rows.Columns, slices.Concat(step.Key, step.Values))
		w.states[state] = rows
	}
	return rows
}

func (o *operation) changes(step *topology.Changes) relation.Relation {
	o.in = o.stateRows(step.State)
	return o.view(o.in.Columns, o.in.View)
}

// upserts returns the relation that a sink's table takes. If it is updating, the table needs the sink's key as its primary key.
func (o *operation) upserts(step *topology.Write) relation.Relation {
	what := fmt.Sprintf("sink %q", step.Sink.Name)
	switch state := aggregatedState(o.node); {
	case o.in.View == "", !o.in.Updating && step.Delete == nil:
		return o.in
	case len(step.Key) > 0:
		return o.lastOfEachKey(step.Key, step.Delete, what, o.origins.Sinks[step.Sink.Name].Value.Get("delete"))
	case state != nil:
		o.refuseOtherKey(o.node, what)
	default:
		report.Refuse(o.args, "give it a key that tells the rows apart", "%s would get each batch's net changes, and Flink has no batches", what)
	}
	return relation.Refused(o.node.Schema)
}

// refuseOtherKey refuses a state or a sink that takes the output of a persistent_aggregate, and not by its group.
func (o *operation) refuseOtherKey(node *topology.Node, what string) {
	instead := "make the group's fields, unchanged, its key; or " + takeCurrentRows(aggregatedState(node))
	if len(node.Versions.Key.Parts) == 0 {
		instead = `group by a constant, as in each: {all: '"all"'}, and make that the key`
	}
	report.Refuse(o.args, instead, "on Flink, persistent_aggregate replaces a group's row, so %s needs the group as its key", what)
}

// lastOfEachKey returns the rows that a keyed state or sink holds: the last of each key, unless remove holds for it.
func (o *operation) lastOfEachKey(key []int, remove *expr.Program, what string, removeAt config.Value) relation.Relation {
	input, rows := o.node.Inputs[0], o.in
	switch {
	case rows.View == "":
		return rows
	case aggregatedState(input) != nil && !input.Key.Is(key):
		o.refuseOtherKey(input, what)
		return relation.Refused(o.node.Schema)
	case input.Updating && !holdsUniqueKey(input, key):
		report.Note(o.args, "make sure that the key is unique", "if two current rows have one key, Flink gives %s either of them instead of stopping", what)
	case rows.Updating:
	case !rows.KeepsOrder(key) && !rows.TellsApart(key):
		report.Refuse(o.args, "say which row wins, with group_by and top: {n: 1, sort_by: [FIELD desc]}",
			"%s keeps the last tuple of each key, and Flink does not keep the input's order here", what)
		return relation.Refused(o.node.Schema)
	default:
		taken := o.taken()
		arrival, place := taken.Fresh("arrival"), taken.Fresh("place")
		rows = o.keyed(key)
		rows.View = o.helper([]string{"*"}, sql.LastRows(o.withArrival(rows.View, arrival), rows.Values(key), arrival, place))
	}
	if remove != nil {
		rows.View = o.where(rows.View, expression.Evaluate(rows, remove, removeAt).SQL+" IS NOT TRUE")
	}
	rows.Updating, o.Retracts = true, true
	return rows
}

// holdsUniqueKey reports whether no two current rows of a node can agree in some fields.
func holdsUniqueKey(node *topology.Node, fields []int) bool {
	return node.Key != nil && !slices.ContainsFunc(node.Key.Parts, func(copies []int) bool {
		return !slices.ContainsFunc(copies, func(field int) bool { return slices.Contains(fields, field) })
	})
}

// keyed returns the input with no watermark on any field, and with some fields in the form that a key needs.
func (o *operation) keyed(key []int) relation.Relation {
	columns := slices.Clone(o.in.Columns)
	for i, c := range columns {
		if columns[i] = c.Plain(); slices.Contains(key, i) {
			columns[i] = c.AsKey()
		}
	}
	if slices.Equal(columns, o.in.Columns) {
		return o.in
	}
	return o.view(columns, o.in.View)
}
