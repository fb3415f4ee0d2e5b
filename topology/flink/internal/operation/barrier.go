package operation

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/topology/expr"
	"tridentctl/topology/flink/internal/expression"
	"tridentctl/topology/flink/internal/relation"
)

// The planner merges views by copying a column's expression to each place that names it, and the code that it
// generates works each copy out again. Most templates name an argument twice or more, so a chain of expressions
// would double in size at each step.

// maxInlined is the most that an expression takes over with the fields that it reads. The time that Flink needs
// to generate code grows with the square of its size.
const maxInlined = 100

// stopInlining has the input's fields worked out once, if some expression would take over too much. It reports whether it did.
func (o *operation) stopInlining(programs ...*expr.Program) bool {
	for _, program := range programs {
		if _, isBare := program.Field(); isBare || o.in.View == "" || expression.Inlined(o.in, program) <= maxInlined {
			continue
		}
		// An array would lose a watermark. All else goes through it, so that later filters keep their order.
		fields := slices.DeleteFunc(relation.Positions(len(o.in.Columns)), func(i int) bool { return o.in.Columns[i].EventTime })
		o.in.View, o.in.Columns = o.barrier(o.in, fields), withoutInlining(o.in.Columns)
		return true
	}
	return false
}

func withoutInlining(columns []relation.Column) []relation.Column {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Inlined = 0
	}
	return columns
}

// barrier writes a view of the same rows, in which some fields come out of an array. The planner
// can neither copy their expressions past it, nor move a filter that reads them before it.
func (o *operation) barrier(r relation.Relation, fields []int) string {
	var items, moved, names []string
	for i, c := range r.Columns {
		if slices.Contains(fields, i) {
			items, moved, names = append(items, "b."+c.SQL), append(moved, "t."+c.SQL), append(names, c.SQL)
		} else {
			items = append(items, "t."+c.SQL)
		}
	}
	if r.Clock != "" {
		items = append(items, r.Clock)
	}
	return o.helper(append(items, r.Closed.Hidden()...),
		fmt.Sprintf("%s AS t\nCROSS JOIN UNNEST(ARRAY[ROW(%s)]) AS b(%s)", r.View, strings.Join(moved, ", "), strings.Join(names, ", ")))
}
