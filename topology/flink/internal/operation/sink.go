package operation

import (
	"slices"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/connector"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/script"
)

// sinkTable is a sink's table for tuples with some fields.
type sinkTable struct {
	*script.Insert
	schema   tuple.Schema
	updating bool // its writer is
}

func (o *operation) sink(step *topology.Write) relation.Relation {
	if o.resultSink(step) {
		return o.in
	}
	rows, schema, tables, def := o.upserts(step), o.node.Schema, o.sinks[step.Sink], o.origins.Sinks[step.Sink.Name].Value
	t, values := connector.Output{At: o.args, Schema: schema, Rows: rows, Others: len(tables)}.Table(step, def)
	if values == nil || rows.View == "" {
		return o.in
	}
	if def.Get("type").Text() == "postgres" && (o.node.Updating || step.Delete != nil) {
		o.Withdraws = true
		report.Note(o.args, "a kafka sink is exactly once", "on Flink, a restart may leave sink %q with a row too many or too few, since its rows can be withdrawn", step.Sink.Name)
	}
	i := slices.IndexFunc(tables, func(other sinkTable) bool { return slices.Equal(other.schema, schema) })
	if len(tables) > 0 && (tables[0].updating || rows.Updating || len(step.Key) > 0 && i < 0) {
		report.Refuse(o.args, "declare a sink for each stream", "on Flink, streams share a sink only if they only add rows, and a sink with a key only if they have the same fields")
	}
	if i < 0 {
		added := o.InsertInto(o.CreateTable(step.Sink.Name+"_sink", "sink "+step.Sink.Name, t))
		i, o.sinks[step.Sink] = len(tables), append(tables, sinkTable{added, schema, rows.Updating})
	}
	o.sinks[step.Sink][i].AddQuery(values, rows.View)
	return o.in
}
