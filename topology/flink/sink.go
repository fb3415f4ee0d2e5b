package flink

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// sinkTable is a sink's table, and the queries that fill it.
type sinkTable struct {
	name    string // quoted
	schema  tuple.Schema
	queries []string
	// updating is set if its writer is.
	updating bool
	// next is for the same sink, but for tuples with other fields.
	next *sinkTable
}

func (o *operation) sink(step *topology.Write) relation {
	if o.resultSink(step) {
		return o.in
	}
	def := o.origins.Sinks[step.Sink.Name].Value
	passed := o.in
	o.in = o.upserts(step)
	t := &table{}
	var values []string
	switch kind := def.Get("type").Text(); kind {
	case "file":
		values = o.fileSink(t, def)
	case "kafka":
		values = o.kafkaSink(t, step, def)
	case "postgres":
		values = o.postgresSink(t, step, def)
	default:
		refuse(o.args, "write to a file, kafka or postgres sink", "Flink has no %s sink", kind)
	}
	if values == nil || o.in.view == "" {
		return passed
	}
	first := o.sinks[step.Sink]
	if first != nil && (first.updating || o.in.updating || len(step.Key) > 0 && !slices.Equal(first.schema, o.node.Schema)) {
		refuse(o.args, "declare a sink for each stream", "on Flink, streams share a sink only if they only add rows, and a sink with a key only if they have the same fields")
	}
	sink, others := first, 0
	for ; sink != nil && !slices.Equal(sink.schema, o.node.Schema); sink = sink.next {
		others++
	}
	if sink == nil {
		t.keepTransactionsApart(others)
		sink = &sinkTable{name: o.createTable(step.Sink.Name+"_sink", "sink "+step.Sink.Name, t), schema: o.node.Schema, updating: o.in.updating, next: first}
		o.sinks[step.Sink], o.sinkOrder = sink, append(o.sinkOrder, sink)
	}
	sink.queries = append(sink.queries, selectList(values)+"\nFROM "+o.in.view)
	return passed
}

// keepTransactionsApart gives a sink's table transactions of its own, if the sink has other tables.
func (t *table) keepTransactionsApart(others int) {
	for i, o := range t.options {
		if o.key == "sink.transactional-id-prefix" && others > 0 {
			prefix := fmt.Sprintf("%s%d", o.value, others+1)
			t.options[i] = option{o.key, prefix, prefix}
		}
	}
}

// execute writes the one statement that starts the job. A sink has one INSERT, since two
// would share its transactions.
func (w *writer) execute() {
	if len(w.sinkOrder) == 0 {
		return
	}
	var sql strings.Builder
	sql.WriteString("EXECUTE STATEMENT SET BEGIN\n")
	for _, sink := range w.sinkOrder {
		fmt.Fprintf(&sql, "\nINSERT INTO %s\n%s;\n", sink.name, strings.Join(sink.queries, "\nUNION ALL\n"))
	}
	sql.WriteString("\nEND")
	w.job.Execute = Statement{SQL: sql.String(), public: sql.String()}
}

// written returns a column's value as a sink takes it, and that value's type.
func (c column) written() (value, typ string) {
	switch {
	case c.isText:
		return c.sql, "STRING"
	case c.typ == tuple.Time:
		return writeTime(c.sql), "STRING"
	}
	return c.sql, sqlTypes[c.typ]
}

// asText returns a scalar column as plain text.
func (c column) asText() string {
	value, typ := c.written()
	switch typ {
	case "STRING":
		return value
	case "BOOLEAN":
		return "LOWER(" + cast(value, "STRING") + ")"
	}
	return cast(value, "STRING")
}
