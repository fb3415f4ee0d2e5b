package topology

import "tridentctl/plugins/config"

var opOver = &operation{
	name: "over", usage: "over: {...}",
	shape: config.String,
	lower: func(c *cursor, u use) {
		report(u.args, "unsupported", "", "over is not built yet")
		c.process(&Over{})
	},
}

// Over is the step of `over`.
type Over struct{}

func (*Over) reads(_ int, _, input []bool) { markAll(input) }
