package operation

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"tridentctl/topology"
	"tridentctl/topology/expr"
	"tridentctl/topology/flink/internal/expression"
	"tridentctl/topology/flink/internal/record"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// programsOf returns the expressions that a step runs on its input. Those of each are left out, and
// taken one by one, since one may read another. A `delete` that fails ends the job.
func programsOf(step topology.Step) []*expr.Program {
	switch step.(type) {
	case *topology.Each, *topology.PartitionPersist, *topology.Write:
		return nil
	}
	return topology.Expressions(step)
}

// passOver takes out of the input, as on_error asks, the tuples for which an expression would fail.
func (o *operation) passOver(programs ...*expr.Program) {
	if !o.onError.Skip || o.in.View == "" {
		return
	}
	var kept, causes []string
	for _, program := range programs {
		if fails := expression.Fails(o.in, program, o.key); fails != "" {
			// A condition for each, since the planner moves each as far as the fields that it reads allow.
			kept, causes = append(kept, sql.Unless([]string{fails + " THEN 0"})), append(causes, fails+" THEN "+sql.Text("an expression failed: "+program.String()))
		}
	}
	switch {
	case len(kept) == 0:
		return
	case o.in.Updating && (o.onError.DeadLetters != nil || aggregatedState(o.node.Inputs[0]) != nil):
		report.Note(o.key, "write it so that it cannot fail", "on Flink, an expression that fails on a row that may yet be replaced fails the job, whatever on_error says")
		return
	case o.onError.DeadLetters != nil:
		o.letters = append(o.letters, record.DeadLetters("CASE WHEN "+strings.Join(causes, " WHEN ")+" END", sql.Text(o.node.Where), o.asObject(), o.in.View))
	}
	o.in.View = o.where(o.in.View, strings.Join(kept, " AND "))
}

// asObject is the input's tuple as JSON. JSON_OBJECT would sort its members.
func (o *operation) asObject() string {
	var members []string
	fields := o.node.Inputs[0].Schema
	if len(o.in.Columns) > len(fields) {
		fields = o.node.Schema // part of an each has run
	}
	for i, c := range o.in.Columns {
		key, _ := json.Marshal(fields[i].Name)
		value, _ := c.Plain().Written()
		members = append(members, fmt.Sprintf("%s || COALESCE(JSON_STRING(%s), 'null')", sql.Text(string(key)+":"), value))
	}
	return "'{' || CONCAT_WS(',', " + strings.Join(members, ", ") + ") || '}'"
}

// writeDeadLetters gives them to their sink.
func (w *writer) writeDeadLetters() {
	if len(w.letters) == 0 {
		return
	}
	at, schema := w.origins.Root.Get("on_error"), topology.DeadLetterSchema
	report.Note(at, "", "on Flink, a dead letter's `error` is in other words, and its `where` has no line number")
	node := &topology.Node{Stream: "on_error", Schema: schema}
	node.Inputs = []*topology.Node{node}
	o := &operation{writer: w, node: node, key: at, args: at, in: relation.Refused(schema)}
	o.in.View = w.CreateView("dead_letters", "on_error", []string{"*"}, "(\n"+strings.Join(w.letters, sql.UnionAll)+")")
	o.in.Shuffled = true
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
