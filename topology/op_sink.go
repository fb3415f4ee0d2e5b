package topology

import "tridentctl/plugins/config"

var opSink = &operation{
	name: "sink", usage: "sink: NAME",
	doc:   "Writes tuples to a sink, and passes them on.",
	shape: config.String,
	lower: lowerSink,
}

func lowerSink(c *cursor, u use) {
	c.detail(u.args.Text())
	step := &Write{}
	if sink := c.spec.sinks.find(c.spec, u.args); sink != nil {
		in := c.scope
		in.owner = "stream \"" + c.stream.key.Text() + "\""
		step = sink.bind(u.args, in)
	}
	c.commit(step, nil)
}

func (*Write) reads(_ int, _, input []bool) { markAll(input) }
