package record

import (
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// tooFarAhead stands for a time that max_ahead rejects, so that it does not move the watermark.
const tooFarAhead = "TIMESTAMP '1599-01-01 00:00:00.000'"

// AddWatermark makes the event time a column of the table, as Flink needs.
func (in *Input) AddWatermark(w *topology.Watermark, def config.Value, delay time.Duration, severalFiles bool) {
	report.WantIntervals(def.Get("delay"), w.Delay)
	report.WantIntervals(def.Get("max_ahead"), w.MaxAhead)
	value, column := in.Values[w.Field], in.Names.Fresh("event_time")
	if w.MaxAhead > 0 {
		limit := sql.Shifted(sql.CurrentTime, w.MaxAhead)
		value = "CASE WHEN " + value + " > " + limit + " THEN " + tooFarAhead + " ELSE " + value + " END"
	}
	value = in.ifKept(value, sql.MinTimestamp)
	if w.MaxAhead > 0 {
		in.Reject(sql.Cast(column, sql.Types[tuple.Time])+" = "+tooFarAhead, sql.Text("a time is in the future by more than max_ahead: "+def.Get("max_ahead").Text()))
	}
	// Flink's watermark is the last time that is late, not the first that is in time.
	watermark := sql.Shifted(column, -delay-time.Millisecond)
	if severalFiles {
		watermark = sql.MinTimestamp // Flink would not wait for the files that it has yet to read
	}
	in.AddClock(column, value, watermark)
	in.Values[w.Field] = column
}
