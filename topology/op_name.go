package topology

import "tridentctl/plugins/config"

var opName = &operation{
	name: "name", usage: "name: NAME",
	doc:   "Names the nodes that follow, for bolt ids.",
	shape: config.String,
	lower: func(c *cursor, u use) {
		if c.name = u.args.Text(); len(c.name) > maxNameBytes {
			report(u.args, "limit", "", "the name is longer than the limit of 4,096 bytes")
			c.name = ""
		}
	},
}
