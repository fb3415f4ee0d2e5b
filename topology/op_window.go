package topology

import "tridentctl/plugins/config"

var opWindow = &operation{
	name: "window", usage: "window: {...}",
	shape: config.String,
	lower: func(c *cursor, u use) {
		report(u.args, "unsupported", "", "window is not built yet")
		c.process(&Window{})
	},
}

// Window is the step of `window`.
type Window struct{}

func (*Window) reads(_ int, _, input []bool) { markAll(input) }
