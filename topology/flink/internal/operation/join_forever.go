package operation

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/topology"
	"tridentctl/topology/flink/internal/relation"
)

// joinForever is Flink's regular join, which keeps the current rows of both inputs.
func (o *operation) joinForever(step *topology.JoinForever) relation.Relation {
	a, b := o.in.Qualified("a"), o.relations[o.node.Inputs[1]].Qualified("b")
	if a.View == "" || b.View == "" {
		return relation.Refused(o.node.Schema)
	}
	left, right := step.Sides[0], step.Sides[1]
	var columns []relation.Column
	var conditions []string
	for i := range left.Key {
		x, y := a.Columns[left.Key[i]].AsKey(), b.Columns[right.Key[i]].AsKey()
		if x.Type.IsList() {
			return o.refuse("make it a string with join", "on Flink, a join's key cannot hold a list")
		}
		conditions = append(conditions, x.SQL+" = "+y.SQL)
		switch {
		case left.Optional && right.Optional:
			x.SQL = "COALESCE(" + x.SQL + ", " + y.SQL + ")"
		case left.Optional:
			x = y
		}
		columns = append(columns, x)
	}
	for _, c := range slices.Concat(relation.Pick(a.Columns, left.Others), relation.Pick(b.Columns, right.Others)) {
		columns = append(columns, c.Plain())
	}
	o.in.Clock, o.in.Shuffled = "", true
	return o.view(columns, fmt.Sprintf("%s AS a\n%sJOIN %s AS b ON %s", a.View, joinKind(left, right), b.View, strings.Join(conditions, " AND ")))
}

func joinKind(left, right topology.JoinSide) string {
	return map[[2]bool]string{{false, true}: "LEFT ", {true, false}: "RIGHT ", {true, true}: "FULL "}[[2]bool{left.Optional, right.Optional}]
}
