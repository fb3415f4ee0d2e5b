package operation

import (
	"slices"
	"strings"

	"tridentctl/topology"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/report"
	"tridentctl/topology/flink/internal/sql"
)

// canBeLate reports whether a watermark is a spout's guess. That of a window, a join or an over is certain.
func canBeLate(t *topology.Timeline) bool {
	return t.Spout != nil || t.Holder == nil && slices.ContainsFunc(t.Inputs, canBeLate)
}

func isHeld(t *topology.Timeline) bool {
	return t.Holder != nil || slices.ContainsFunc(t.Inputs, isHeld)
}

// withoutLate returns a view of an input without the tuples that meet a condition, and writes those to the sink, if there is one.
//
// The condition is tried before tuples are sent to their group's task, where the watermark is never
// further on. So the operation drops none of the rest.
func (o *operation) withoutLate(in relation.Relation, input int, time topology.EventTime, sink *topology.Write, isLate string) string {
	if !canBeLate(time.Timeline) || in.View == "" {
		return in.View
	}
	if sink == nil {
		return o.where(in.View, "("+isLate+") IS NOT TRUE")
	}
	late := &operation{writer: o.writer, node: o.node.Inputs[input], key: o.key, args: o.args.Get("late"), in: in}
	switch {
	case isHeld(time.Timeline):
		report.Refuse(late.args, "remove late, or put it on the steps before the merge", "Flink cannot tell the late tuples of a merge with the output of a window, a join or an over")
	case input == 0:
		report.Note(late.args, "make the watermark's delay long enough that none is",
			"on Flink, which of the tuples further behind than delay are late depends on timing, as here it depends on batches")
	}
	// Two queries see the same watermarks only if the planner gives them one input. So both read
	// every column, in a condition that it cannot take apart.
	texts := []string{"'late'"}
	for _, c := range in.Columns {
		texts = append(texts, sql.Cast(c.SQL, "STRING"))
	}
	length := "CHAR_LENGTH(CASE WHEN " + isLate + " THEN CONCAT_WS('', " + strings.Join(texts, ", ") + ") ELSE '' END)"
	late.in.View, o.ReadsWatermark = o.where(in.View, length+" > 0"), true
	late.sink(sink)
	return o.where(in.View, length+" = 0")
}
