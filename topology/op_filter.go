package topology

import (
	"fmt"

	"tridentctl/plugins/config"
	"tridentctl/topology/expr"
)

var opFilter = &operation{
	name: "filter", usage: "filter: EXPRESSION",
	doc:          "Keeps the tuples for which the expression is true.",
	shape:        config.Expression,
	keepsKey:     true,
	takesUpdates: true,
	lower: func(c *cursor, u use) {
		c.detail(u.args.Written())
		c.process(&Filter{Condition: c.Condition(u.args)})
	},
}

// Filter keeps the tuples for which a bool expression is true.
type Filter struct{ Condition *expr.Program }

func (s *Filter) reads(_ int, output, input []bool) {
	markKept(input, output)
	markReads(input, s.Condition)
}

func (s *Filter) definition() string { return fmt.Sprint("filter ", s.Condition) }
