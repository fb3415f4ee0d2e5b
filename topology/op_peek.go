package topology

import "tridentctl/plugins/config"

var opPeek = &operation{
	name: "peek", usage: "peek: LABEL",
	doc:   "Logs tuples to standard error, and passes them on.",
	shape: config.String,
	lower: func(c *cursor, u use) {
		c.detail(u.args.Written())
		c.process(&Peek{Label: u.args.Text()})
		c.stream.hasEffect = true
	},
}

func (*Peek) reads(_ int, _, input []bool) { markAll(input) }
