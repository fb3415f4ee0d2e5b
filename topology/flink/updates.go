package flink

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/topology"
	"tridentctl/topology/expr"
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

func (o *operation) refuseAfterVersions(state *topology.State) relation {
	instead := "put it before the persistent_aggregate"
	switch o.node.Step.(type) {
	case *topology.Filter, *topology.Explode, *topology.Merge, *topology.PersistentAggregate, *topology.Top, *topology.JoinForever:
		instead = takeCurrentRows(state)
	case *topology.FirstN:
		instead = takeCurrentRows(state) + ", and use top there"
	}
	return o.refuse(instead, "%s would take a row of state %q for each batch that touches its key, and Flink has no batches", o.key.Text(), state.Name)
}

// operationAt returns the operation of a node whose inputs have been written.
func (w *writer) operationAt(node *topology.Node) *operation {
	origin := w.origins.Nodes[node]
	o := &operation{writer: w, node: node, key: origin.Key, args: origin.Value}
	if len(node.Inputs) > 0 {
		o.in = w.relations[node.Inputs[0]]
	}
	return o
}

// stateRows returns the current rows of a state that a stream writes: its key, then its values.
func (w *writer) stateRows(state *topology.State) relation {
	step, upserts := state.Writer.Step.(*topology.PartitionPersist)
	if !upserts {
		return w.relations[state.Writer]
	}
	rows, written := w.states[state]
	if !written {
		rows = w.operationAt(state.Writer).lastOfEachKey(step.Key, step.Delete, fmt.Sprintf("state %q", state.Name), w.origins.Nodes[state.Writer].Value.Get("delete"))
		rows.columns = pick(rows.columns, slices.Concat(step.Key, step.Values))
		w.states[state] = rows
	}
	return rows
}

func (o *operation) changes(step *topology.Changes) relation {
	o.in = o.stateRows(step.State)
	return o.view(o.in.columns, o.in.view)
}

// upserts returns the relation that a sink's table takes. If it is updating, the table needs the sink's key as its primary key.
func (o *operation) upserts(step *topology.Write) relation {
	what := fmt.Sprintf("sink %q", step.Sink.Name)
	switch state := aggregatedState(o.node); {
	case o.in.view == "", !o.in.updating && step.Delete == nil:
		return o.in
	case len(step.Key) > 0:
		return o.lastOfEachKey(step.Key, step.Delete, what, o.origins.Sinks[step.Sink.Name].Value.Get("delete"))
	case state != nil:
		refuse(o.args, groupAsKey(o.node), "on Flink, persistent_aggregate replaces a group's row, so %s needs the group as its key", what)
	default:
		refuse(o.args, "give it a key that tells the rows apart", "%s would get each batch's net changes, and Flink has no batches", what)
	}
	return refused(o.node.Schema)
}

func groupAsKey(node *topology.Node) string {
	if len(node.Versions.Key.Parts) == 0 {
		return `group by a constant, as in each: {all: '"all"'}, and make that the key`
	}
	return "make the group's fields, unchanged, its key; or " + takeCurrentRows(aggregatedState(node))
}

// lastOfEachKey returns the rows that a keyed state or sink holds: the last of each key, unless remove holds for it.
func (o *operation) lastOfEachKey(key []int, remove *expr.Program, what string, removeAt config.Value) relation {
	input, rows := o.node.Inputs[0], o.in
	switch {
	case rows.view == "":
		return rows
	case aggregatedState(input) != nil && !input.Key.Is(key):
		refuse(o.args, groupAsKey(input), "on Flink, persistent_aggregate replaces a group's row, so %s needs the group as its key", what)
		return refused(o.node.Schema)
	case input.Updating && !holdsUniqueKey(input, key):
		note(o.args, "make sure that the key is unique", "if two current rows have one key, Flink gives %s either of them instead of stopping", what)
	case rows.updating:
	case !rows.keepsOrder(key) && !rows.tellsApart(key):
		refuse(o.args, "say which row wins, with group_by and top: {n: 1, sort_by: [FIELD desc]}",
			"%s keeps the last tuple of each key, and Flink does not keep the input's order here", what)
		return refused(o.node.Schema)
	default:
		taken := o.taken()
		arrival, place := taken.fresh("arrival"), taken.fresh("place")
		rows = o.keyed(key)
		rows.view = o.helper([]string{"*"}, fmt.Sprintf("(SELECT *, ROW_NUMBER() OVER (PARTITION BY %s ORDER BY %s DESC) AS %s FROM %s)\nWHERE %[3]s = 1",
			strings.Join(rows.values(key), ", "), arrival, place, o.helper([]string{"*", as("PROCTIME()", arrival)}, rows.view)))
	}
	if remove != nil {
		rows.view = o.helper([]string{"*"}, rows.view+"\nWHERE "+rows.evaluate(remove, removeAt).sql+" IS NOT TRUE")
	}
	rows.updating, o.retracts = true, true
	return rows
}

// holdsUniqueKey reports whether no two current rows of a node can agree in some fields.
func holdsUniqueKey(node *topology.Node, fields []int) bool {
	return node.Key != nil && !slices.ContainsFunc(node.Key.Parts, func(copies []int) bool {
		return !slices.ContainsFunc(copies, func(field int) bool { return slices.Contains(fields, field) })
	})
}

func positions(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	return all
}

// withoutAssumptions adds no rows to a query with so many nils, but stops the planner from working out which of its fields
// are unique or only grow. It gets that wrong after an outer join, a filter or a rank, and would then leave withdrawals out.
func withoutAssumptions(nils []string) string {
	var unknown []string // or else a later filter could show the planner that there are no rows
	for _, value := range nils {
		unknown = append(unknown, "ARRAY["+value+"][RAND_INTEGER(2)]")
	}
	return "\nUNION ALL\n" + selectList(unknown) + "\nFROM (VALUES (0)) WHERE RAND() < 0"
}

// keyed returns the input with no watermark on any field, and with some fields in the form that a key needs.
func (o *operation) keyed(key []int) relation {
	columns := slices.Clone(o.in.columns)
	for i, c := range columns {
		if columns[i] = c.plain(); slices.Contains(key, i) {
			columns[i] = c.asKey()
		}
	}
	if slices.Equal(columns, o.in.columns) {
		return o.in
	}
	return o.view(columns, o.in.view)
}
