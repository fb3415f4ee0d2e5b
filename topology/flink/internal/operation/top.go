package operation

import (
	"slices"
	"strconv"
	"strings"

	"tridentctl/plugins/tuple"
	"tridentctl/topology"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/sql"
)

func (o *operation) top(step *topology.Top) relation.Relation {
	fields := relation.Positions(len(o.in.Columns))
	if i := slices.IndexFunc(o.in.Columns, func(c relation.Column) bool { return c.Type.IsList() }); i >= 0 {
		return o.refuse("make it a string with join, or leave it out", "top breaks ties by every field, and Flink cannot sort the list %q", o.node.Schema[i].Name)
	}
	o.in.Clock, o.in.Shuffled = "", true
	if o.in = o.keyed(fields); o.in.View != "" && (o.in.Updating || step.Rank) {
		var nils []string
		for _, c := range o.in.Columns {
			nils = append(nils, sql.Null(c.Type))
		}
		o.in.View = o.helper(o.in.Values(fields), o.in.View+sql.WithoutAssumptions(nils))
	}

	var order []string
	sorted := slices.Clone(step.Key)
	sortBy := func(field int, direction string) {
		if !slices.Contains(sorted, field) {
			sorted, order = append(sorted, field), append(order, o.in.Columns[field].SQL+direction+" NULLS LAST")
		}
	}
	for _, by := range step.SortBy {
		sortBy(by.Field, map[bool]string{true: " DESC"}[by.Descending])
	}
	for _, field := range fields {
		sortBy(field, "")
	}
	if len(order) == 0 { // the rows of a group are all alike
		order = o.in.Values(step.Key[:1])
	}
	taken := o.taken()
	columns, place := o.in.Columns, taken.Fresh("place")
	if step.Rank {
		columns = relation.With(columns, len(columns), relation.Column{SQL: place, Type: tuple.Int})
	}
	last := o.lastPlace(step, taken)
	return o.view(columns, sql.Numbered(o.in.View, o.in.Values(step.Key), strings.Join(order, ", "), place)+"\nWHERE "+place+" <= "+last)
}

// lastPlace writes a top's n. Without mini-batches, Flink 2.2 takes the first row of an append-only input for one
// that is never replaced, and withdraws nothing. A job in event time may have to do without them, so there it is not told that n is 1.
func (o *operation) lastPlace(step *topology.Top, taken sql.Names) string {
	switch {
	case step.N > 1 || o.in.Updating || o.in.View == "":
	case !slices.ContainsFunc(o.groups, usesTime):
		o.NeedsMiniBatches = true
	default:
		n := taken.Fresh("n")
		o.in.View = o.helper([]string{"*", sql.As("CAST(CASE WHEN RAND() < 0 THEN 0 ELSE 1 END AS BIGINT)", n)}, o.in.View)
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
