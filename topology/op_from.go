package topology

import "tridentctl/plugins/config"

var sourceFrom = &source{
	name:   "from",
	doc:    "Reads a spout, or another stream's output.",
	shape:  config.String,
	inputs: func(args config.Value) []config.Value { return []config.Value{args} },
	lower:  func(c *cursor, args config.Value) { *c = *c.input(args) },
}
