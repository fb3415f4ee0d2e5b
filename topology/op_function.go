package topology

import "tridentctl/plugins/config"

var opFunction = &operation{
	name: "function", usage: "function: {...}",
	shape: config.String,
	lower: func(c *cursor, u use) {
		report(u.args, "unsupported", "", "function is not built yet")
		c.process(&Function{})
	},
}

// Function is the step of `function`.
type Function struct{}

func (*Function) reads(_ int, _, input []bool) { markAll(input) }
