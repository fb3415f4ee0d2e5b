package topology

import "tridentctl/plugins/config"

var opDedupe = &operation{
	name: "dedupe", usage: "dedupe: {...}",
	shape: config.String,
	lower: func(c *cursor, u use) {
		report(u.args, "unsupported", "", "dedupe is not built yet")
		c.process(&Dedupe{})
	},
}

// Dedupe is the step of `dedupe`.
type Dedupe struct{}

func (*Dedupe) reads(_ int, _, input []bool) { markAll(input) }
