package topology

import "tridentctl/plugins/config"

var opFilter = &operation{
	name: "filter", usage: "filter: EXPRESSION",
	doc:   "Keeps the tuples for which the expression is true.",
	shape: config.Expression,
	lower: func(c *cursor, u use) {
		c.detail(u.args.Written())
		c.process(&Filter{Condition: c.condition(u.args)})
	},
}

func (s *Filter) reads(_ int, output, input []bool) {
	markKept(input, output)
	markReads(input, s.Condition)
}
