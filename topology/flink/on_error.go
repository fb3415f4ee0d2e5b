package flink

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"tridentctl/topology"
	"tridentctl/topology/expr"
)

// deadLetters is the query of a dead letter for each row of a view that has a cause.
func deadLetters(cause, place, record, view string) string {
	items := []string{as(cast(cause, "STRING"), "`error`"), as(cast(place, "STRING"), "`where`"), as(record, "`record`")}
	return "SELECT * FROM (" + selectList(items) + "\nFROM " + view + ")\nWHERE `error` IS NOT NULL"
}

// programsOf returns the expressions whose failures are passed over before a step. Those of each are
// passed over one by one, since one may read another. A `delete` that fails ends the job.
func programsOf(step topology.Step) []*expr.Program {
	switch step.(type) {
	case *topology.Each, *topology.PartitionPersist, *topology.Write:
		return nil
	}
	return topology.Expressions(step)
}

// passOver takes out of the input, as on_error asks, the tuples for which an expression would fail.
func (o *operation) passOver(programs ...*expr.Program) {
	if !o.onError.Skip || o.in.view == "" {
		return
	}
	var kept, causes []string
	for _, program := range programs {
		if fails := o.in.fails(program, o.key); fails != "" {
			// A condition for each, since the planner moves each as far as the fields that it reads allow.
			kept, causes = append(kept, unless([]string{fails + " THEN 0"})), append(causes, fails+" THEN "+text("an expression failed: "+program.String()))
		}
	}
	switch {
	case len(kept) == 0:
		return
	case o.in.updating && (o.onError.DeadLetters != nil || aggregatedState(o.node.Inputs[0]) != nil):
		note(o.key, "write it so that it cannot fail", "on Flink, an expression that fails on a row that may yet be replaced fails the job, whatever on_error says")
		return
	case o.onError.DeadLetters != nil:
		o.letters = append(o.letters, deadLetters("CASE WHEN "+strings.Join(causes, " WHEN ")+" END", text(o.node.Where), o.asObject(), o.in.view))
	}
	o.in.view = o.helper([]string{"*"}, o.in.view+"\nWHERE "+strings.Join(kept, " AND "))
}

// asObject is the input's tuple as JSON. JSON_OBJECT would sort its members.
func (o *operation) asObject() string {
	var members []string
	fields := o.node.Inputs[0].Schema
	if len(o.in.columns) > len(fields) {
		fields = o.node.Schema // part of an each has run
	}
	for i, c := range o.in.columns {
		key, _ := json.Marshal(fields[i].Name)
		value, _ := c.plain().written()
		members = append(members, fmt.Sprintf("%s || COALESCE(JSON_STRING(%s), 'null')", text(string(key)+":"), value))
	}
	return "'{' || CONCAT_WS(',', " + strings.Join(members, ", ") + ") || '}'"
}

// writeDeadLetters gives them to their sink.
func (w *writer) writeDeadLetters() {
	if len(w.letters) == 0 {
		return
	}
	at, schema := w.origins.Root.Get("on_error"), topology.DeadLetterSchema
	note(at, "", "on Flink, a dead letter's `error` is in other words, and its `where` has no line number")
	node := &topology.Node{Stream: "on_error", Schema: schema}
	node.Inputs = []*topology.Node{node}
	o := &operation{writer: w, node: node, key: at, args: at, in: refused(schema)}
	o.in.view = w.createView("dead_letters", "on_error", []string{"*"}, "(\n"+strings.Join(w.letters, "\nUNION ALL\n")+")")
	o.in.shuffled = true
	o.sink(w.onError.DeadLetters)
}

// needsTime reports whether all that is done with a spout's tuples needs their event time, and so rejects one with none.
func (w *writer) needsTime(node *topology.Node, time *topology.Timeline) bool {
	return !slices.ContainsFunc(w.readers[node], func(reader *topology.Node) bool {
		switch step := reader.Step.(type) {
		case *topology.Window:
			return step.Time.Timeline != time
		case *topology.Over:
			return step.Time.Timeline != time
		case *topology.JoinWithin:
			return !slices.ContainsFunc(step.Times[:], func(t topology.EventTime) bool { return t.Timeline == time })
		case *topology.Pass, *topology.Repartition, *topology.Project, *topology.Each, *topology.Map, *topology.Filter, *topology.Explode:
			return !w.needsTime(reader, time)
		default:
			return true
		}
	})
}
