package flink

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/topology"
)

// joinForever is Flink's regular join, which keeps the current rows of both inputs.
func (o *operation) joinForever(step *topology.JoinForever) relation {
	a, b := o.in.qualified("a"), o.relations[o.node.Inputs[1]].qualified("b")
	if a.view == "" || b.view == "" {
		return refused(o.node.Schema)
	}
	left, right := step.Sides[0], step.Sides[1]
	var columns []column
	var conditions []string
	for i := range left.Key {
		x, y := a.columns[left.Key[i]].asKey(), b.columns[right.Key[i]].asKey()
		if x.typ.IsList() {
			return o.refuse("make it a string with join", "on Flink, a join's key cannot hold a list")
		}
		conditions = append(conditions, x.sql+" = "+y.sql)
		switch {
		case left.Optional && right.Optional:
			x.sql = "COALESCE(" + x.sql + ", " + y.sql + ")"
		case left.Optional:
			x = y
		}
		columns = append(columns, x)
	}
	for _, c := range slices.Concat(pick(a.columns, left.Others), pick(b.columns, right.Others)) {
		columns = append(columns, c.plain())
	}
	o.in.clock, o.in.shuffled = "", true
	return o.view(columns, fmt.Sprintf("%s AS a\n%sJOIN %s AS b ON %s", a.view, joinKind(left, right), b.view, strings.Join(conditions, " AND ")))
}

func joinKind(left, right topology.JoinSide) string {
	return map[[2]bool]string{{false, true}: "LEFT ", {true, false}: "RIGHT ", {true, true}: "FULL "}[[2]bool{left.Optional, right.Optional}]
}
