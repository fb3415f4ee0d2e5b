package topology

import (
	"tridentctl/plugins/config"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/yaml"
)

var opName = &operation{
	name: "name", usage: "name: NAME",
	doc:          "Names the nodes that follow, for bolt ids.",
	shape:        config.String,
	takesUpdates: true,
	lower: func(c *cursor, u use) {
		c.name = u.args.Text()
		if len(c.name) > yaml.MaxNameBytes {
			diag.Errorf(u.args, "limit", "", "the name is longer than the limit of 4,096 bytes")
			c.name = ""
		}
	},
}
