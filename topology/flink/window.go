package flink

import (
	"fmt"
	"strings"
	"time"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

func (o *operation) window(step *topology.Window) relation {
	const eventTime = "give the spout a watermark, and write a duration with time: FIELD"
	switch step.Measure {
	case topology.ByCount:
		return o.refuse(eventTime, "Flink SQL has no windows that count tuples")
	case topology.ByProcessingTime:
		refuse(o.args.Get("time"), eventTime, "Flink drops a window in processing time that is open when input ends")
		return refused(o.node.Schema)
	}
	if step.Early {
		refuse(o.args.Get("early"), "remove it, to get each result when its window closes", "early results of a window have no translation for Flink")
		return refused(o.node.Schema)
	}
	if step.Calendar != "" {
		refuse(o.args.Get("tumbling"), `group by format_time(t, "%Y-%m", ZONE) or the like, and use persistent_aggregate`, "windows on Flink have a fixed length")
		return refused(o.node.Schema)
	}
	refuseLate(o.args)
	if step.Zone != nil && step.Zone.Location().String() != "UTC" {
		refuse(o.args.Get("zone"), `group by truncate_time(t, "1d", ZONE) and use persistent_aggregate`, "windows on Flink align to UTC")
	}
	size, every := time.Duration(step.Size), time.Duration(step.Every)
	wantIntervals(o.key, size, every)

	calls := o.calls(step.Calls, step.Key)
	// The fields get new names, since they may be called what Flink calls a window's bounds.
	items := []string{as(o.in.eventTime(step.Time, o.args.Get("time")), "`event_time`")}
	var columns []column
	var group []string
	for i, c := range pick(o.in.columns, step.Key) {
		key := name(fmt.Sprintf("key_%d", i+1))
		items, group, columns = append(items, as(c.plain().sql, key)), append(group, key), append(columns, column{sql: key, typ: c.typ})
	}
	columns = append(columns, column{sql: "window_start", typ: tuple.Time}, column{sql: "window_end", typ: tuple.Time})
	for i, c := range calls {
		if value := name(fmt.Sprintf("value_%d", i+1)); c.argument.sql != "" {
			items, c.argument.sql = append(items, as(c.argument.sql, value)), value
		}
		columns = append(columns, column{sql: c.sql(""), typ: c.result})
	}
	if every == 0 && len(group) > 1 { // in a view, Flink loses the brackets round several keys
		var values []string
		for i, c := range pick(o.in.columns, step.Key) {
			values, columns[i].sql = append(values, cast(c.sql, "STRING")), "MIN("+group[i]+")"
			if c.typ.IsList() {
				refuse(o.key, "make it a string with join", "on Flink, a session's group cannot hold a list")
			}
		}
		items, group = append(items, "JSON_ARRAY("+strings.Join(values, ", ")+" NULL ON NULL) AS `key`"), []string{"`key`"}
	}
	input, function, lengths := "TABLE "+o.helper(items, o.in.view), "TUMBLE", interval(size)
	switch {
	case every == 0:
		// Flink joins sessions that only touch.
		function, lengths = "SESSION", interval(size-time.Millisecond)
		columns[len(step.Key)+1].sql = shifted("window_end", time.Millisecond)
		if size <= time.Millisecond {
			refuse(o.args.Get("session"), "make it longer", "a session's gap must pass 1ms on Flink")
		}
		if len(group) > 0 {
			input += " PARTITION BY " + group[0]
		}
	case size%every != 0:
		refuse(o.args.Get("sliding"), "as in sliding: {size: 1m, every: 10s}", "on Flink, size must be a multiple of every")
	case size != every:
		function, lengths = "HOP", interval(every)+", "+interval(size)
	}
	o.in.clock, o.in.shuffled = "", true
	return o.view(columns, fmt.Sprintf("TABLE(%s(%s, DESCRIPTOR(`event_time`), %s))\nGROUP BY %s",
		function, input, lengths, strings.Join(append(group, "window_start", "window_end"), ", ")))
}

// eventTime returns the column that orders an operation, if Flink has a watermark for it too.
func (r relation) eventTime(t topology.EventTime, at config.Value) string {
	c := r.columns[t.Field]
	if !c.eventTime && r.view != "" {
		refuse(at, "use the spout's own time, or write to Kafka and read that in a second topology",
			"on Flink, %s has no watermark after a window or an outer join", strings.ReplaceAll(c.sql, "`", `"`))
	}
	return c.sql
}

func refuseLate(args config.Value) {
	refuseKey(args, "late", "remove late, and make the watermark's delay long enough", "Flink cannot write late tuples to a sink")
}

func wantIntervals(at config.Value, durations ...time.Duration) {
	for _, d := range durations {
		if !isInterval(d) {
			refuse(at, "round it, or shorten it", "a length of time on Flink is whole milliseconds, and at most 999d; %s is not", d)
			return
		}
	}
}
