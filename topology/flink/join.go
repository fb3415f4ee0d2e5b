package flink

import (
	"fmt"
	"slices"
	"strings"

	"tridentctl/topology"
)

func (o *operation) join(step *topology.JoinWithin) relation {
	refuseLate(o.args)
	wantIntervals(o.args.Get("within"), step.Low, step.High)
	a, b := o.in, o.relations[o.node.Inputs[1]]
	if a.view == "" || b.view == "" {
		return refused(o.node.Schema)
	}
	first, second := "a."+a.eventTime(step.Times[0], o.key), "b."+b.eventTime(step.Times[1], o.key)
	a, b = a.qualified("a"), b.qualified("b")
	left, right := step.Sides[0], step.Sides[1]

	var columns []column
	var conditions []string
	for i := range left.Key {
		x, y := a.columns[left.Key[i]], b.columns[right.Key[i]]
		if x.eventTime || y.eventTime {
			return o.refuse("take it out of key, and write within: 0s", "on Flink, a join's key cannot hold an event time")
		}
		conditions = append(conditions, x.sql+" = "+y.sql)
		if left.Optional {
			x.sql = "COALESCE(" + x.sql + ", " + y.sql + ")"
		}
		columns = append(columns, x)
	}
	columns = slices.Concat(columns, pick(a.columns, left.Others), pick(b.columns, right.Others))
	kind := joinKind(left, right)
	if kind != "" {
		for i := range columns {
			columns[i] = columns[i].plain()
		}
	}
	o.in.clock, o.in.shuffled = "", true
	return o.view(columns, fmt.Sprintf("%s AS a\n%sJOIN %s AS b ON %s\n  AND %s BETWEEN %s AND %s",
		a.view, kind, b.view, strings.Join(conditions, " AND "), second, shifted(first, step.Low), shifted(first, step.High)))
}
