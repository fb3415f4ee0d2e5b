package flink

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

func (o *operation) top(step *topology.Top) relation {
	fields := positions(len(o.in.columns))
	if i := slices.IndexFunc(o.in.columns, func(c column) bool { return c.typ.IsList() }); i >= 0 {
		return o.refuse("make it a string with join, or leave it out", "top breaks ties by every field, and Flink cannot sort the list %q", o.node.Schema[i].Name)
	}
	o.in.clock, o.in.shuffled = "", true
	if o.in = o.keyed(fields); o.in.view != "" && (o.in.updating || step.Rank) {
		var nils []string
		for _, c := range o.in.columns {
			nils = append(nils, cast("NULL", sqlTypes[c.typ]))
		}
		o.in.view = o.helper(o.in.values(fields), o.in.view+withoutAssumptions(nils))
	}

	var order []string
	sorted := slices.Clone(step.Key)
	sortBy := func(field int, direction string) {
		if !slices.Contains(sorted, field) {
			sorted, order = append(sorted, field), append(order, o.in.columns[field].sql+direction+" NULLS LAST")
		}
	}
	for _, by := range step.SortBy {
		sortBy(by.Field, map[bool]string{true: " DESC"}[by.Descending])
	}
	for _, field := range fields {
		sortBy(field, "")
	}
	if len(order) == 0 { // the rows of a group are all alike
		order = o.in.values(step.Key[:1])
	}
	window := "ORDER BY " + strings.Join(order, ", ")
	if len(step.Key) > 0 {
		window = "PARTITION BY " + strings.Join(o.in.values(step.Key), ", ") + " " + window
	}
	taken := o.taken()
	columns, place := o.in.columns, taken.fresh("place")
	if step.Rank {
		columns = with(columns, len(columns), column{sql: place, typ: tuple.Int})
	}
	last := o.lastPlace(step, taken)
	return o.view(columns, fmt.Sprintf("(SELECT *, ROW_NUMBER() OVER (%s) AS %s FROM %s)\nWHERE %[2]s <= %[4]s", window, place, o.in.view, last))
}

// lastPlace writes a top's n. Without mini-batches, Flink 2.2 takes the first row of an append-only input for one
// that is never replaced, and withdraws nothing. A job in event time may have to do without them, so there it is not told that n is 1.
func (o *operation) lastPlace(step *topology.Top, taken names) string {
	switch {
	case step.N > 1 || o.in.updating || o.in.view == "":
	case !slices.ContainsFunc(o.groups, usesTime):
		o.needsMiniBatches = true
	default:
		n := taken.fresh("n")
		o.in.view = o.helper([]string{"*", as("CAST(CASE WHEN RAND() < 0 THEN 0 ELSE 1 END AS BIGINT)", n)}, o.in.view)
		return n
	}
	return strconv.Itoa(step.N)
}

func usesTime(group *topology.BatchGroup) bool {
	return slices.ContainsFunc(group.Nodes, func(node *topology.Node) bool {
		switch step := node.Step.(type) {
		case *topology.Read:
			return step.Spout.Watermark != nil
		case *topology.AssignWatermark, *topology.Window:
			return true
		}
		return false
	})
}
