package flink

import (
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

func (o *operation) read(spout *topology.Spout) relation {
	origin := o.origins.Spouts[spout.Name]
	def, schema := origin.Value, o.node.Schema
	var in *input
	var several bool
	kind := def.Get("type").Text()
	switch kind {
	case "file":
		in, several = o.fileSpout(def, schema)
	case "kafka":
		in = o.kafkaSpout(spout, def)
	case "postgres":
		refuse(def.Get("type"), "have Debezium send the table's changes to Kafka, and read them with a kafka spout and envelope: debezium",
			"a postgres spout is not translated to Flink CDC")
		return refused(schema)
	default:
		refuse(def.Get("type"), "read the same rows with a file or kafka spout", "Flink has no %s spout", kind)
		return refused(schema)
	}
	out := relation{}
	for _, f := range schema {
		checkName(origin.Key, f.Name)
		out.columns = append(out.columns, column{sql: name(f.Name), typ: f.Type})
	}
	if w := spout.Watermark; w != nil {
		if in.skipsBad && o.needsTime(o.node, w.Timeline) {
			in.reject(in.values[w.Field]+" IS NULL", "'the event time is nil'")
		}
		delay := w.Delay
		if o.leadsTo(isSession) {
			delay += sessionSlack
		}
		in.addWatermark(w, def.Get("watermark"), delay, several)
		out.columns[w.Field].eventTime = true
	}
	var items []string
	for i, c := range out.columns {
		items = append(items, as(in.values[i], c.sql))
	}
	if o.stopped[o.node] {
		out.clock = in.stopClock()
		items = append(items, out.clock)
	} else if spout.Watermark == nil && kind == "file" && (o.reaches(o.node, o.looksUpInFile) || o.leadsTo(assignsWatermark)) {
		out.clock = name(clockName)
		in.columns = append(in.columns, out.clock+" AS "+cast("CURRENT_ROW_TIMESTAMP()", sqlTypes[tuple.Time]), "WATERMARK FOR "+out.clock+" AS "+out.clock)
		items = append(items, out.clock)
	}
	about := "spout " + spout.Name
	records := o.createRecords(spout.Name+"_records", about, in)
	if letters := in.badRecords(records); letters != "" && o.onError.DeadLetters != nil {
		o.letters = append(o.letters, letters)
	}
	if in.changes != nil {
		out.view = o.currentRows(spout.Name, about, in, records, items)
	} else {
		out.view = o.createView(spout.Name, about, items, records+in.where(in.checks))
	}
	return out
}

// tooFarAhead stands for a time that max_ahead rejects, so that it does not move the watermark.
const tooFarAhead = "TIMESTAMP '1599-01-01 00:00:00.000'"

// addWatermark makes the event time a column of the table, as Flink needs.
func (in *input) addWatermark(w *topology.Watermark, def config.Value, delay time.Duration, severalFiles bool) {
	wantIntervals(def.Get("delay"), w.Delay)
	wantIntervals(def.Get("max_ahead"), w.MaxAhead)
	value, column := in.values[w.Field], in.names.fresh("event_time")
	if w.MaxAhead > 0 {
		limit := shifted(cast("CURRENT_ROW_TIMESTAMP()", sqlTypes[tuple.Time]), w.MaxAhead)
		value = "CASE WHEN " + value + " > " + limit + " THEN " + tooFarAhead + " ELSE " + value + " END"
	}
	value = in.ifKept(value, minTimestamp)
	if w.MaxAhead > 0 {
		in.reject(cast(column, sqlTypes[tuple.Time])+" = "+tooFarAhead, text("a time is in the future by more than max_ahead: "+def.Get("max_ahead").Text()))
	}
	// Flink's watermark is the last time that is late, not the first that is in time.
	watermark := shifted(column, -delay-time.Millisecond)
	if severalFiles {
		watermark = minTimestamp // Flink would not wait for the files that it has yet to read
	}
	in.columns = append(in.columns, column+" AS "+value, "WATERMARK FOR "+column+" AS "+watermark)
	in.values[w.Field] = column
}
